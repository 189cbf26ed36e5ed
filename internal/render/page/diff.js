// What changed between two reports, regressions first.

function showDiff({ changes: diff, earlier, later }) {
  const changed = (direction) => diff.changed.filter((change) => change.direction === direction);
  const added = diff.added.map(({ status, ...check }) => ({ ...check, to: status }));
  const removed = diff.removed.map(({ status, ...check }) => ({ ...check, from: status }));
  const lost = removed
    .filter((c) => c.regressed)
    .map((c) => ({ ...c, detail: "It passed before, and the later run did not test it." }));
  const result = (value) => (value ? badge(value) : el("span", { class: "hint" }, "absent"));
  const columns = [
    { title: "Earlier", cell: (c) => result(c.from) },
    { title: "Later", cell: (c) => result(c.to) },
    { title: "Check", class: "wide", cell: (c) => [el("span", { class: "name" }, c.id), c.detail && hint(c.detail)] },
  ];
  const kinds = [
    ["Got worse", [...changed("regressed"), ...added.filter((c) => c.regressed), ...lost]],
    ["No longer checked", changed("coveragelost")],
    ["Only in the earlier run", removed.filter((c) => !c.regressed)],
    ["Got better", changed("improved")],
    ["No longer skipped", changed("coveragegained")],
    ["Only in the later run", added.filter((c) => !c.regressed)],
  ].filter(([, checks]) => checks.length > 0);
  show(
    errorsCallout(later.errors, "Errors kept a part of the later run from happening"),
    sidesSection(diff, earlier, later),
    kinds.map(([title, checks], i) =>
      section(title, hint(count(checks.length, "check")), table(columns, checks, i === 0 ? 50 : 10)),
    ),
    kinds.length === 0 && section("Checks", el("p", {}, "Every check has the same result in both runs.")),
    measurementChanges(earlier.measurements, later.measurements),
  );
}

function sidesSection(diff, earlier, later) {
  const side = (title, { path, started, programs }, result) =>
    el(
      "div",
      { class: "card" },
      el("strong", {}, title, " ", badge(result)),
      facts([
        ["Report", path],
        ["Started", utc(started)],
        ...programs.map(({ role, name }) => [role, name || "version unknown"]),
      ]),
    );
  const change = (what, from, to) => `${what} was ${from ?? "absent"}, and is now ${to ?? "absent"}.`;
  // The names are shown above. An image can also change under one name.
  const rebuilt = diff.images.filter((image) => image.from_name === image.to_name);
  return section(
    "The two runs",
    el("div", { class: "sides" }, side("Earlier", earlier, diff.from_overall), side("Later", later, diff.to_overall)),
    [
      ...(diff.clients ?? []).map(([from, to]) => `${from} is compared with ${to}.`),
      diff.config_hash && change("The config's hash", ...diff.config_hash),
      ...rebuilt.map((image) => change(`The image of ${image.role}`, image.from_id, image.to_id)),
      diff.not_picked && `Not compared: ${count(diff.not_picked, "check")} that --quick left out of the later run.`,
    ].map((sentence) => sentence && hint(sentence)),
  );
}

function measurementChanges(earlier, later) {
  const valueOf = (measurements, wanted) => measurements.find(({ name }) => name === wanted)?.value;
  const share = new Intl.NumberFormat("en", { style: "percent", signDisplay: "exceptZero" });
  const change = (name) => {
    const growth = valueOf(later, name) / valueOf(earlier, name) - 1;
    return Number.isFinite(growth) && share.format(growth);
  };
  return (
    earlier.length + later.length > 0 &&
    section(
      "Measurements",
      hint("These figures never change the result. Any two runs differ by about a tenth, and more on a busy machine."),
      measurementTable(
        [...earlier, ...later],
        [
          { title: "Earlier", class: "number", cell: (name) => lines(measured(earlier, name)) },
          { title: "Later", class: "number", cell: (name) => lines(measured(later, name)) },
          { title: "Change", class: "number", cell: change },
        ],
      ),
    )
  );
}
