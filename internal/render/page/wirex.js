// A wirex report: the run as a whole.

// What the client does in each mode.
const modes = {
  full: "full-syncs the test's blocks from a peer",
  engine: "is sent each block by newPayload, and has no peer",
  serve: "syncs, and then answers other peers' requests",
  faulty: "syncs while some of its peers misbehave",
  snap: "snap-syncs the state after the test's blocks",
  reorg: "is told to switch between branches of the chain",
  restart: "is stopped, killed and started again",
};

function idOf(test) {
  return `${test.name}-${test.client}${test.suffix}`;
}

// From Amsterdam on, a test runs twice in the full mode, and its suffix tells the two apart.
function modeOf({ mode, suffix }) {
  return suffix === "" || suffix === `-${mode}` ? mode : `${mode} (${suffix.slice(1)})`;
}

function showWirex({ report, tests: stored }, stale) {
  // A wirex WARN is a failure that a list of known ones excuses.
  const kinds = stored.kinds.map((kind) => ({ ...kind, outcome: kind.result.replace("WARN", "KNOWN"), size: 0 }));
  const tests = stored.names.map((name, index) => {
    const kind = kinds[stored.kind_of[index]];
    const { client, fork, mode, suffix, outcome, cause } = kind;
    const explanation = stored.explanations[index];
    kind.size++;
    return { index, name, client, fork, mode, suffix, outcome, cause, ms: stored.ms[index], explanation };
  });
  const valuesOf = (key) => distinct(kinds.map((kind) => kind[key]).filter(Boolean));
  const choices = {
    outcome: presentOutcomes(kinds),
    client: valuesOf("client"),
    mode: inOrder(valuesOf("mode"), Object.keys(modes)),
    fork: inForkOrder(valuesOf("fork")),
    cause: valuesOf("cause"),
  };
  const link = testViewer(stored, tests);
  const columns = testColumns(link);
  const search = searchSection({
    title: "Tests",
    noun: "result",
    items: tests,
    choices,
    columns,
    textOf: (test) => `${idOf(test)} ${test.cause} ${test.explanation}`,
  });
  const causes = (outcome, title) =>
    causeSection(
      title,
      tests.filter((test) => test.outcome === outcome),
      stored,
      link,
    );
  const slowest = stored.slowest.map((index) => tests[index]);
  show(
    errorsCallout(report.errors),
    staleCallout(stale),
    causes("FAIL", "Failures"),
    stored.agreement && section("Agreement", el("p", {}, stored.agreement)),
    disagreementSection(stored.disagreements, tests, choices.client, link),
    gridSection(kinds, choices, search.showOnly),
    causes("KNOWN", "Known failures"),
    causes("SKIP", "Skipped"),
    section("Set-up", runFacts(report), notesFold(stored.notes)),
    slowest.length > 0 && section("Slowest", table(columns, slowest, 5)),
    search.section,
  );
}

function notesFold(notes) {
  const content = () => list(notes, (note) => el("div", { class: "member" }, note));
  return (
    notes.length > 0 &&
    el("div", { class: "card" }, fold(`${count(notes.length, "note")} on tests that passed`, content))
  );
}

function classTag(name) {
  return el("span", { class: "tag" }, `class: ${name}`);
}

function testColumns(link) {
  return [
    { title: "Result", class: "bare", cell: (test) => outcomeBadge(test.outcome) },
    {
      title: "Test",
      class: "wide",
      cell: (test) => [link(test), test.cause && classTag(test.cause), test.explanation && hint(test.explanation)],
    },
    { title: "Client", class: "whole", cell: (test) => test.client },
    { title: "Mode", class: "whole", cell: modeOf },
    { title: "Fork", cell: (test) => test.fork },
    { title: "Time", class: "number", cell: (test) => duration(test.ms) },
  ];
}

function runFacts({ wirex: run, timestamp }) {
  const flags = (given = []) => lines(given.map(({ name, value }) => el("code", {}, `--${name}=${value}`)));
  return facts([
    ["Started", utc(timestamp)],
    ["Tests from", run.inputs.length > 0 ? lines(run.inputs) : "the built-in suite"],
    ["Selected by", flags(run.selection)],
    ["Clients", lines(run.clients.map(({ name, version }) => [name, " ", el("span", { class: "hint" }, version)]))],
    ["Settings", flags(run.settings)],
    [
      "Left out",
      lines(
        [
          run.other_files > 0 && `${count(run.other_files, "JSON file")} with no blockchain test`,
          run.duplicates > 0 && `${count(run.duplicates, "test")} that the input holds a second time`,
        ].filter(Boolean),
      ),
    ],
  ]);
}

// With one mode the columns are the clients. With several, each client has a grid of its own.
function gridSection(kinds, choices, showOnly) {
  if (kinds.length === 0) return null;
  const forks = inForkOrder(distinct(kinds.map((kind) => kind.fork)));
  const rows = forks.map((fork) => ({ title: fork || "unknown", only: { fork } }));
  if (rows.length > 1) rows.unshift({ title: "All forks", only: {} });
  const cell = (only) =>
    tally(
      kinds.filter((kind) => Object.entries(only).every(([key, value]) => kind[key] === value)),
      (outcome) => showOnly({ ...only, outcome }),
    );
  const grid = (key, only) => {
    const columns = choices[key].map((value) => ({
      title: value,
      class: "cell",
      cell: (row) => cell({ ...only, ...row.only, [key]: value }),
    }));
    return table([{ title: "Fork", class: "heading", cell: (row) => row.title }, ...columns], rows);
  };
  const ofClient = (client) => [choices.client.length > 1 && el("h3", {}, client), grid("mode", { client })];
  const hasModes = choices.mode.length > 1;
  return section(
    hasModes ? "Modes by fork" : "Results by fork",
    hint("Click a count to list its tests."),
    hasModes ? choices.client.map(ofClient) : grid("client"),
    el(
      "div",
      { class: "modes hint" },
      choices.mode.map((mode) => modes[mode] && el("div", {}, el("strong", {}, mode), `: the client ${modes[mode]}.`)),
    ),
  );
}

function causeSection(title, tests, { meanings, subjects }, link) {
  const member = (test) =>
    el(
      "div",
      { class: "member" },
      link(test),
      el("span", { class: "tag" }, `${modeOf(test)} mode`),
      hint(test.explanation),
    );
  const family = ([name, members]) =>
    members.length === 1
      ? member(members[0])
      : fold(
          el(
            "span",
            {},
            el("span", { class: "name" }, name),
            el("span", { class: "tag" }, count(members.length, "test")),
            hint(members[0].explanation),
          ),
          () => list(members, member, 20),
        );
  const families = (members) => largestFirst(members, (test) => test.name.split("[", 1)[0]);
  const group = ([, members], i) => {
    const { client, cause, outcome } = members[0];
    const what = meanings[cause] ? ` ${meanings[cause]}` : `: ${skipReasons[cause] ?? cause}`;
    return fold(
      [
        outcomeBadge(outcome),
        el("strong", {}, subjects[client] + what),
        el("span", { class: "hint" }, count(members.length, "test"), classTag(cause)),
      ],
      () => (members.length <= fewTests ? list(members, member) : list(families(members), family, 10)),
      outcome === "FAIL" && i < 3,
    );
  };
  const groups = largestFirst(tests, (test) => `${test.cause} ${test.client}`);
  return tests.length > 0 && section(title, el("div", { class: "card" }, groups.map(group)));
}

// So few are listed one by one, and more by their test function.
const fewTests = 5;

const skipReasons = {
  uncarriable: "the test's block cannot be sent in this mode",
  unsupported: "the test cannot run on this client",
  "not-applicable": "this mode does not apply to the test, on any client",
  "too-short": "the chain is shorter than --wirex-min-blocks",
  "bad-fixture": "the test cannot be read, or contradicts itself",
  setup: "the client could not be set up for the test",
};

function disagreementSection(names, tests, clients, link) {
  if (names.length === 0) return null;
  const byName = new Map(names.map((name) => [name, []]));
  for (const test of tests) byName.get(test.name + test.suffix)?.push(test);
  const cell = (same, client) => {
    const test = same.find((test) => test.client === client);
    return test && link(test, badge(test.outcome, test.cause || "PASS"));
  };
  const name = ([test]) => [
    el("span", { class: "name" }, test.name),
    el("span", { class: "tag" }, `${modeOf(test)} mode`),
  ];
  const columns = [
    { title: "Test", class: "wide", cell: name },
    ...clients.map((client) => ({ title: client, cell: (same) => cell(same, client) })),
  ];
  return section(
    "Disagreements",
    hint(`The clients disagree on ${count(names.length, "test")}: one passes where another fails.`),
    table(columns, [...byName.values()], 15),
  );
}
