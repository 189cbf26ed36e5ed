// A pbs report: its verdict, its checks and their evidence.

function pbsView({ report, headline, reason, pipeline }, scenario) {
  const { observation_window: window, provenance, scenario: outcome } = report;
  const death = ({ service, cause, root_cause: root }) => [
    `${service}: ${cause}`,
    root?.log_tail && logBlock(root.log_tail.split("\n")),
  ];
  const { troubled = [], calm = [] } = Object.groupBy(report.checks, ({ result }) =>
    result === "FAIL" || result === "WARN" ? "troubled" : "calm",
  );
  return [
    section(
      "Verdict",
      (outcome || reason) &&
        el("p", { class: `callout ${report.result}` }, el("strong", {}, headline), reason && `. ${reason}`),
      errorsOf(report),
      callout("FAIL", "Dead services", (report.dead_services ?? []).map(death)),
      facts([
        ["Scenario", scenario],
        [
          "Outcome",
          outcome && [
            badge(outcome.result),
            ` ${outcome.expected} was expected`,
            outcome.reason && `: ${outcome.reason}`,
          ],
        ],
        ["Name", report.enclave],
        ...(pipeline?.programs ?? []).map(({ role, name }) => [role, name]),
        ["Started", utc(report.timestamp)],
        ["Window", window && `slots ${window.start_slot} to ${window.end_slot}`],
        ["Gate", report.gate],
        ["Config", [provenance?.config_path, provenance?.config_hash].filter(Boolean).join(", ")],
        ["Images", lines((provenance?.images ?? []).map(({ role, name }) => `${role}: ${name}`))],
      ]),
      !pipeline && hint("There are no plots: this report's evidence bundle was not beside it."),
    ),
    troubled.length > 0 && checkSection("Findings", troubled),
    proposalSection(report.checks),
    pipeline && [slotSection(pipeline), bidSection(pipeline), latencySection(pipeline)],
    checkSection(troubled.length > 0 ? "Other checks" : "Checks", calm),
  ];
}

function checkSection(title, checks) {
  const urgency = (check) =>
    check.anomaly || check.inconclusive ? 0.5 : ["FAIL", "WARN", "PASS", "SKIP"].indexOf(check.result);
  const row = (check) =>
    fold(
      [
        badge(check.result),
        el("span", { class: "tier hint" }, `tier ${check.tier}`),
        el("span", { class: "check name" }, check.id),
        el(
          "span",
          {},
          el("strong", {}, check.anomaly && "anomaly: ", check.inconclusive && "inconclusive: "),
          check.detail,
        ),
      ],
      () =>
        Object.keys(check.data ?? {}).length > 0
          ? evidenceTree(check.data)
          : hint("This check stores no further evidence."),
    );
  const ordered = checks.toSorted((a, b) => urgency(a) - urgency(b) || a.tier - b.tier);
  return (
    checks.length > 0 &&
    section(
      title,
      hint("Only tier 1 gates. Open a check for its evidence."),
      el("div", { class: "card" }, ordered.map(row)),
    )
  );
}

// evidenceTree shows any JSON: objects as facts, and lists of them as tables.
function evidenceTree(value) {
  const isObject = (item) => item !== null && typeof item === "object" && !Array.isArray(item);
  if (isObject(value) && Object.keys(value).length > 0)
    return facts(Object.entries(value).map(([name, item]) => [name, evidenceTree(item)]));
  if (value !== null && typeof value !== "object") return el("code", {}, String(value));
  if (!value?.length) return el("span", { class: "hint" }, "none");
  if (!value.every(isObject)) return list(value, (item) => el("div", {}, evidenceTree(item)), 10);
  const names = [...new Set(value.flatMap(Object.keys))];
  return table(
    names.map((name) => ({ title: name, cell: (item) => evidenceTree(item[name] ?? null) })),
    value,
    10,
  );
}
