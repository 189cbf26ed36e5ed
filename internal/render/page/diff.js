// What changed between two reports, regressions first.

function showDiff(diff) {
  const changed = (direction) => diff.changed.filter((change) => change.direction === direction);
  const added = diff.added.map(({ id, status, regressed }) => ({ id, to: status, regressed }));
  const removed = diff.removed.map(({ id, status, regressed }) => ({ id, from: status, regressed }));
  const lost = removed.filter((c) => c.regressed).map((c) => ({ ...c, detail: "It is not in the later report." }));
  const columns = [
    { title: "Before", cell: (c) => c.from && badge(c.from) },
    { title: "After", cell: (c) => c.to && badge(c.to) },
    { title: "Check", class: "wide", cell: (c) => [el("span", { class: "name" }, c.id), c.detail && hint(c.detail)] },
  ];
  const kinds = [
    ["Regressed", [...changed("regressed"), ...added.filter((c) => c.regressed), ...lost]],
    ["Coverage lost", changed("coveragelost")],
    ["Removed", removed.filter((c) => !c.regressed)],
    ["Improved", changed("improved")],
    ["Coverage gained", changed("coveragegained")],
    ["Added", added.filter((c) => !c.regressed)],
  ].filter(([, checks]) => checks.length > 0);
  const arrow = (from, to) => `${from ?? "none"} → ${to ?? "none"}`;
  const image = (name, id) => (id ? `${name} (${id})` : name);
  const setUp = [
    ...(diff.clients ?? []).map((pair) => ["client", arrow(...pair)]),
    ...(diff.config_hash ? [["config", arrow(...diff.config_hash)]] : []),
    ...diff.images.map((i) => [i.role, arrow(image(i.from_name, i.from_id), image(i.to_name, i.to_id))]),
  ];
  show(
    kinds.map(([title, checks]) => section(title, hint(count(checks.length, "check")), table(columns, checks))),
    kinds.length === 0 && section("Checks", hint("Each has the same result in both reports.")),
    setUp.length > 0 && section("Set-up", facts(setUp)),
  );
}
