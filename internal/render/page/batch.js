// The runs of a batch, with one of them shown in full.

function showBatch(batch, runs, stale) {
  const all = batch.results.map((outcome, i) => ({ ...outcome, run: runs[i] }));
  const skipped = (batch.skipped_scenarios ?? []).map(({ config, reason }) => `${config}: ${reason}`);
  function choose({ enclave }) {
    // What else the address holds is about the run that is left.
    address.push(new URLSearchParams({ run: enclave }));
    document.querySelector("[aria-current]").focus();
  }
  const title = ({ config, enclave }) => (config === enclave ? config : `${config} (${enclave})`);
  address.watch(["run"], (wanted) => {
    const linked = all.find(({ enclave }) => enclave === wanted);
    const chosen = linked ?? all.find(({ result }) => result !== "PASS") ?? all[0];
    const name = (one) => action(title(one), () => choose(one), { "aria-current": one === chosen });
    const columns = [
      { title: "Result", class: "bare", cell: (one) => badge(one.result) },
      { title: "Scenario", class: "wide", cell: (one) => [name(one), hint(one.run.heading.headline)] },
      { title: "Time", class: "number", cell: (one) => one.duration_secs > 0 && duration(one.duration_secs * 1000) },
    ];
    show(
      wanted && !linked && callout("WARN", "This report has no such run. The link asks for:", [wanted]),
      staleCallout(stale),
      section(
        "Runs",
        hint("Click a run to see its checks and slots below."),
        table(columns, all, all.length),
        callout("SKIP", "These scenarios were skipped", skipped),
      ),
      el(
        "div",
        { class: "chosen" },
        el("strong", {}, `The rest of this page is about ${title(chosen)}.`),
        hint(chosen.run.heading.summary),
      ),
      pbsView(chosen.run),
    );
  });
}
