// A sidecar's cases: by fork, one in full, and what they measured.

// A variant's name starts with its fork, as in "fulu, JSON proposer, SSZ relays".
function variantsOf({ data, outcome }) {
  return Object.entries(data.variants ?? {}).map(([name, result]) => ({
    name,
    fork: name.split(",", 1)[0],
    outcome: result === "FAIL" ? outcome : result,
  }));
}

function caseSection(checks, link) {
  const cases = checks.map((check) => ({ ...check, group: check.id.split(".", 1)[0], variants: variantsOf(check) }));
  const forks = inForkOrder(distinct(cases.flatMap(({ variants }) => variants.map(({ fork }) => fork))));
  const groups = [...Map.groupBy(cases, ({ group }) => group)];
  const inFork = ({ variants }, fork) => {
    const [worst] = presentOutcomes(variants.filter((variant) => variant.fork === fork));
    return worst && outcomeBadge(worst);
  };
  const name = (item) => [link(item), hint(item.data.rule), item.outcome === "SKIP" && hint(`Skipped: ${item.detail}`)];
  const search = searchSection({
    title: "Cases by fork",
    intro:
      "A case can run in JSON and in SSZ, and the table shows the worse result on each fork. An empty cell means that it did not run on that fork.",
    noun: "case",
    items: cases,
    choices: { outcome: presentOutcomes(cases), group: groups.map(([group]) => group) },
    columns: [
      { title: "Case", class: "wide", cell: name },
      ...forks.map((fork) => ({ title: fork, cell: (item) => inFork(item, fork) })),
    ],
    textOf: ({ id, data, detail }) => `${id} ${data.rule} ${detail}`,
  });
  const tile = ([group, members]) =>
    el(
      "div",
      {},
      el("strong", {}, group),
      tally(members, (outcome) => search.showOnly({ group, outcome })),
    );
  search.section.firstChild.after(
    hint("The cases are counted by group, which is the first part of their id. Click a count to list its cases."),
    el("div", { class: "tiles" }, groups.map(tile)),
  );
  return search.section;
}

// caseViewer gives the function that makes a link to a case.
function caseViewer(cases) {
  function describe(check) {
    const { id, outcome, detail, expected, data } = check;
    const variants = variantsOf(check).map((variant) => [outcomeBadge(variant.outcome), " ", variant.name]);
    const content = [
      detail !== data.rule && el("div", { class: `callout ${outcome}` }, detail),
      facts([
        ["Known failure", expected],
        ["Rule", data.rule],
        ["Why it matters", data.why],
        ["Results", lines(variants)],
      ]),
      part("Run this case again", data.reproduce && command(data.reproduce)),
      part("Messages", data.transcript && caseSequence(data.transcript, isTroubled(check) && detail)),
      part("Sidecar log while this case ran (some lines may be about other cases)", data.client_log && logBlock(data.client_log)),
    ];
    return { badge: outcomeBadge(outcome), title: id, content };
  }
  const linkTo = itemViewer("case", (id) => findLinked(cases, id, (check) => [check.id]), describe);
  return ({ id }) => linkTo(id, id);
}

// An event reads "sidecar -> relay-0: GET ...".
function caseSequence(events, failure) {
  const routed = events.map(({ ms, text }) => {
    const [, from, to, said = text] = text.match(/^(\S+) -> (\S+): (.*)/s) ?? [];
    return { ms, from, to, text: said };
  });
  const relays = distinct(routed.flatMap(({ from, to }) => [from, to])).filter(
    (name) => name && name !== "proposer" && name !== "sidecar",
  );
  const parties = [
    { name: "proposer", at: 0 },
    { name: "sidecar", at: 40 },
    ...relays.map((name, i) => ({ name, at: 100 - (relays.length - 1 - i) * Math.min(12, 30 / relays.length) })),
  ];
  const named = (name) => parties.find((party) => party.name === name);
  const steps = routed.map(({ ms, from, to, text }) => {
    if (text.startsWith("no request arrived; ")) return { ms, text: `No request from the sidecar reached ${to}; ${cut(text, "; ")[1]}` };
    if (text.startsWith("no answer")) return { ms, text: `${from} gave ${text}` };
    return { ms, from: named(from), to: named(to), text, isReply: to === "proposer" || relays.includes(from) };
  });
  return [
    hint("assay plays the proposer and the relays. Times count from the proposer's request."),
    sequence(parties, failure ? [...steps, { text: `What went wrong: ${failure}`, bad: true }] : steps),
  ];
}

const measurementNames = {
  "get_header.added_median": "Time added to getHeader, median",
  "get_header.added_p99": "Time added to getHeader, 99th percentile",
  "blinded_block.added_median": "Time added to submitBlindedBlock, median",
  "blinded_block.added_p99": "Time added to submitBlindedBlock, 99th percentile",
  memory: "Memory after the last auction",
  descriptors: "File descriptors after the last auction",
  connections: "Connections to relays after the last auction",
  "connections.dialed": "New connections to relays",
};

// measurementTable has a row for each name, and the given columns after it.
function measurementTable(measurements, columns) {
  const names = inOrder(distinct(measurements.map(({ name }) => name)), Object.keys(measurementNames));
  const nameColumn = { title: "Measurement", class: "wide", cell: (name) => measurementNames[name] ?? name };
  return table([nameColumn, ...columns], names);
}

function measured(measurements, wanted) {
  return measurements.filter(({ name }) => name === wanted).map(({ value, unit }) => `${short(value)} ${unit}`);
}

function measurementSection(measurements) {
  return (
    measurements &&
    section(
      "Measurements",
      hint("“Time added” is how much longer a call takes through the sidecar than when it goes straight to the relay."),
      measurementTable(measurements, [
        { title: "Value", class: "number bare", cell: (name) => measured(measurements, name) },
      ]),
    )
  );
}
