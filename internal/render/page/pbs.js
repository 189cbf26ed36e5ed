// A pbs report: its checks and their evidence.

function pbsView({ report, gating, pipeline }) {
  const failing = new Set(gating);
  const checks = report.checks.map((check) => ({ ...check, outcome: outcomeOf(check, failing) }));
  const cases = checks.filter((check) => check.data?.case);
  const linkToCase = cases.length > 0 && caseViewer(cases);
  const listed = (title, intro, members) => checkSection(title, intro, members, linkToCase);
  const having = (outcome) => checks.filter((check) => check.outcome === outcome);
  const death = ({ service, cause, root_cause: root }) => [
    `${service}: ${cause}`,
    root?.log_tail && logBlock(root.log_tail.split("\n")),
  ];
  const isControl = report.scenario?.expected === "FAIL";
  return [
    errorsCallout(report.errors),
    callout("FAIL", "These services were down at the end", (report.dead_services ?? []).map(death)),
    listed(
      "Failures",
      isControl && "This scenario is a control: it is built to fail, and passes only if it fails in the intended way.",
      having("FAIL"),
    ),
    listed("Warnings", "These do not fail the run.", having("WARN")),
    listed(
      "Known failures",
      "These failed, but they are listed in the --expect file, so they do not fail the run.",
      having("KNOWN"),
    ),
    proposalSection(checks),
    measurementSection(report.measurements),
    cases.length > 0 && caseSection(cases, linkToCase),
    pipeline && [slotSection(pipeline, checks), bidSection(pipeline), latencySection(pipeline)],
    listed(
      checks.some(isTroubled) || cases.length > 0 ? "Other checks" : "Checks",
      "Open a check to see its evidence.",
      checks.filter((check) => !isTroubled(check) && !check.data?.case),
    ),
    setUpSection(report, pipeline),
  ];
}

// A check's outcome is what it means for the run: an anomaly can fail it, and a FAIL of tier 2 cannot.
function outcomeOf({ id, result, expected }, failing) {
  if (failing.has(id)) return "FAIL";
  if (expected) return "KNOWN";
  return result === "FAIL" ? "WARN" : result;
}

function isTroubled({ outcome }) {
  return outcome !== "PASS" && outcome !== "SKIP";
}

function setUpSection({ enclave, timestamp, observation_window: window, provenance = {}, gate }, pipeline) {
  const programs = pipeline?.programs ?? [];
  const images = (provenance.images ?? []).filter(({ name }) => !programs.some((program) => program.name === name));
  return section(
    "Set-up",
    facts([
      ["Name", enclave],
      ["Scenario or config", [provenance.config_path, provenance.config_hash].filter(Boolean).join(", ")],
      ...[...programs, ...images].map(({ role, name }) => [role, name]),
      ["Started", utc(timestamp)],
      ["Checked", window && slotRange(window.start_slot, window.end_slot)],
      ["Gate", gate === "tier1" && "--gate tier1: only a FAIL of tier 1 fails the run"],
    ]),
    !pipeline && hint("There are no plots, because the evidence bundle of this run was not found beside its report."),
  );
}

// A longer one lists several findings, which read better on lines of their own.
const longDetail = 200;

function checkSection(title, intro, checks, linkToCase) {
  const sentence = ({ inconclusive, expected, detail }) =>
    el(
      "span",
      { class: "detail" },
      el("strong", {}, inconclusive && "Inconclusive: "),
      detail.length > longDetail ? lines(detail.split(/(?<=;) /)) : detail,
      expected && hint(`The reason in that file: ${expected}`),
    );
  const line = (check, name) => [
    outcomeBadge(check.outcome),
    el("span", { class: "check name" }, name),
    sentence(check),
  ];
  const evidence = ({ result, anomaly, tier, data }) => [
    hint(
      `In the JSON report this check is a ${result} of tier ${tier}. Only checks of tier 1 can fail a run.`,
      anomaly && " It is marked as an anomaly, which is a warning that proves misbehaviour.",
    ),
    Object.keys(data ?? {}).length > 0 && evidenceTree(data),
  ];
  const row = (check) =>
    check.data?.case
      ? el("div", { class: "line" }, line(check, linkToCase(check)))
      : fold(line(check, check.id), () => evidence(check));
  const { skipped = [], ran = [] } = Object.groupBy(checks, ({ outcome }) => (outcome === "SKIP" ? "skipped" : "ran"));
  const skips = fold(
    [badge("SKIP"), `${count(skipped.length, "check")} did not apply, or had nothing to measure`],
    () => list(skipped, row),
  );
  return (
    checks.length > 0 &&
    section(title, intro && hint(intro), el("div", { class: "card list" }, ran.map(row), skipped.length > 0 && skips))
  );
}

// The fields of a check's data that are in wei.
const amountFields = [
  "value",
  "promised",
  "paid",
  "delivered",
  "shortfall",
  "best",
  "best_bid",
  "best_offered_bid",
  "min_bid",
  "min_bid_wei",
];

// evidenceTree shows any JSON: objects as facts, and lists of them as tables.
function evidenceTree(value, field) {
  const isObject = (item) => item !== null && typeof item === "object" && !Array.isArray(item);
  const label = (name) => name.replace(/_wei$/, "").replaceAll("_", " ");
  if (isObject(value) && Object.keys(value).length > 0)
    return facts(Object.entries(value).map(([name, item]) => [label(name), evidenceTree(item, name)]));
  if (amountFields.includes(field) && typeof value === "string" && /^\d+$/.test(value)) return ether(value);
  if (typeof value === "number" && !Number.isInteger(value)) return el("code", {}, short(value));
  if (value !== null && typeof value !== "object") return el("code", {}, String(value));
  if (!value?.length) return el("span", { class: "hint" }, "none");
  if (!value.every(isObject)) return list(value, (item) => el("div", {}, evidenceTree(item)), 10);
  const names = [...new Set(value.flatMap(Object.keys))];
  return table(
    names.map((name) => ({ title: label(name), cell: (item) => evidenceTree(item[name] ?? null, name) })),
    value,
    10,
  );
}
