// A wirex report: the run as a whole.

// A wirex WARN is a failure that a list of known ones excuses.
const testResults = { FAIL: "failed", WARN: "known", SKIP: "skipped", PASS: "passed" };

function testBadge(test) {
  return badge(test.result, test.result === "WARN" ? "KNOWN" : test.result);
}

function showWirex({ report, tests: stored }) {
  const tests = stored.names.map((name, index) => {
    const { client, fork, result, cause } = stored.kinds[stored.kind_of[index]];
    return { index, name, client, fork, result, cause, ms: stored.ms[index], explanation: stored.explanations[index] };
  });
  const clients = distinct(stored.kinds.map((kind) => kind.client));
  const viewer = testViewer(stored, tests);
  const search = testSearch(stored.kinds, tests, viewer.link);
  const causes = (result, title) =>
    causeSection(
      title,
      tests.filter((test) => test.result === result),
      clients,
      viewer.link,
    );
  show(
    errorsOf(report),
    callout("WARN", "Stale known failures", stored.stale),
    causes("FAIL", "Failures"),
    disagreementSection(stored.disagreements, tests, clients, viewer.link),
    section(
      "Totals",
      runFacts(report),
      totalsTable(tests, clients, search.showOnly),
      callout("SKIP", "Notes", stored.notes),
    ),
    causes("WARN", "Known failures"),
    causes("SKIP", "Skipped"),
    slowestSection(
      stored.slowest.map((index) => tests[index]),
      viewer.link,
    ),
    search.section,
  );
}

function runFacts({ wirex: run, timestamp }) {
  return facts([
    ["Started", utc(timestamp)],
    ["Input", run.inputs.length > 0 ? lines(run.inputs) : "the built-in suite"],
    ["Clients", lines(run.clients.map(({ name, version }) => [name, " ", el("span", { class: "hint" }, version)]))],
    ["Settings", (run.settings ?? []).map(({ name, value }) => `--${name}=${value}`).join(" ")],
    [
      "Passed over",
      run.other_files + run.duplicates > 0 &&
        `${count(run.other_files, "other JSON file")}, ${count(run.duplicates, "duplicate test")}`,
    ],
  ]);
}

function totalsTable(tests, clients, showOnly) {
  const byFork = Map.groupBy(tests, (test) => test.fork);
  const rows = distinct(byFork.keys()).map((fork) => ({ title: fork || "unknown", fork, tests: byFork.get(fork) }));
  if (rows.length > 1) rows.unshift({ title: el("strong", {}, "All forks"), tests });
  const tally = (row, client) => {
    const own = row.tests.filter((test) => test.client === client);
    const byResult = Map.groupBy(own, (test) => test.result);
    const present = Object.keys(testResults)
      .filter((result) => byResult.has(result))
      .reverse();
    const share = (result) =>
      el("span", { class: result, style: { width: percent(byResult.get(result).length, own.length) } });
    const link = (result) =>
      action(
        `${whole(byResult.get(result).length)} ${testResults[result]}`,
        () => showOnly({ fork: row.fork, client, result }),
        { class: `link ${result}` },
      );
    return (
      own.length > 0 &&
      el("div", { class: "tally" }, el("div", { class: "bar" }, present.map(share)), present.map(link))
    );
  };
  return (
    rows.length > 0 &&
    table(
      [
        { title: "Fork", cell: (row) => row.title },
        ...clients.map((client) => ({ title: client, cell: (row) => tally(row, client) })),
      ],
      rows,
    )
  );
}

function causeSection(title, tests, clients, link) {
  const groups = largestFirst(tests, (test) => (clients.length > 1 ? `${test.cause} on ${test.client}` : test.cause));
  const member = (test) => el("div", { class: "member" }, link(test), hint(test.explanation));
  const family = ([name, members]) =>
    members.length === 1
      ? member(members[0])
      : fold(
          [
            el("span", { class: "count" }, whole(members.length)),
            el("span", {}, el("span", { class: "name" }, name), hint(members[0].explanation)),
          ],
          () => list(members, member, 20),
        );
  const group = ([cause, members], i) =>
    fold(
      [testBadge(members[0]), el("strong", {}, cause), el("span", { class: "hint" }, count(members.length, "test"))],
      () =>
        list(
          largestFirst(members, (test) => test.name.split("[", 1)[0]),
          family,
          10,
        ),
      members[0].result === "FAIL" && i < 3,
    );
  return tests.length > 0 && section(title, el("div", { class: "card" }, groups.map(group)));
}

function disagreementSection(names, tests, clients, link) {
  if (names.length === 0) return null;
  const disputed = new Set(names);
  const byName = Map.groupBy(
    tests.filter((test) => disputed.has(test.name)),
    (test) => test.name,
  );
  const cell = (name, client) => {
    const test = byName.get(name).find((test) => test.client === client);
    return test && link(test, badge(test.result, test.cause || "PASS"));
  };
  const columns = [
    { title: "Test", class: "wide name", cell: (name) => name },
    ...clients.map((client) => ({ title: client, cell: (name) => cell(name, client) })),
  ];
  return section(
    "Disagreements",
    hint(`Clients disagree on ${count(names.length, "test")}. A skip stands on neither side.`),
    table(columns, names, 15),
  );
}

function slowestSection(tests, link) {
  const meter = (test) => el("div", { class: "bar" }, el("span", { style: { width: percent(test.ms, tests[0].ms) } }));
  const columns = [
    { title: "Result", cell: testBadge },
    { title: "Test", class: "wide", cell: (test) => link(test) },
    { title: "Client", cell: (test) => test.client },
    { title: "Time", class: "number", cell: (test) => [duration(test.ms), meter(test)] },
  ];
  return tests.length > 0 && section("Slowest", table(columns, tests, 10));
}
