// The scenarios of assay run, with one of them shown in full.

function showBatch(batch, runs) {
  const scenarios = batch.results.map((outcome, i) => ({ ...outcome, run: runs[i] }));
  function choose(chosen) {
    const name = (scenario) =>
      action(scenario.config, () => choose(scenario).focus(), { "aria-current": scenario === chosen });
    const columns = [
      { title: "Outcome", cell: (s) => badge(s.result) },
      { title: "Scenario", class: "wide", cell: (s) => [name(s), s.reason && hint(s.reason)] },
      { title: "Name", class: "whole", cell: (s) => s.enclave },
      { title: "Expected", cell: (s) => s.expected },
      { title: "Verdict", cell: (s) => s.verdict },
      ...[
        ["Passed", "passed"],
        ["Warned", "warnings"],
        ["Failed", "failed"],
        ["Skipped", "skipped"],
      ].map(([title, key]) => ({ title, class: "number", cell: (s) => s[key] })),
      { title: "Time", class: "number", cell: (s) => s.duration_secs > 0 && duration(s.duration_secs * 1000) },
    ];
    show(section("Scenarios", table(columns, scenarios, scenarios.length)), pbsView(chosen.run, chosen.config));
    return document.querySelector("[aria-current]");
  }
  choose(scenarios.find((scenario) => scenario.result !== "PASS") ?? scenarios[0]);
}
