// One test in full.

// testViewer gives the function that makes a link to a test.
function testViewer(stored, tests) {
  async function evidenceOf({ index }) {
    const packed = Uint8Array.from(atob(stored.chunks[Math.floor(index / stored.chunk_size)]), (character) =>
      character.charCodeAt(0),
    );
    const chunk = await new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
    return chunk[index % stored.chunk_size];
  }

  async function describe(test) {
    const others = tests
      .filter((other) => other.name === test.name && other !== test)
      .map((other) => link(other, [outcomeBadge(other.outcome), ` ${other.client}, ${modeOf(other)}`]));
    const content = testDetails(test, stored, await evidenceOf(test), others);
    return { badge: outcomeBadge(test.outcome), title: idOf(test), content };
  }

  // A link may also have the test's name alone, or the order that the first release's pages gave it.
  const namesOf = (test) => [idOf(test), `${test.name}${test.suffix}-${test.client}`, test.name];
  const linkTo = itemViewer("test", (id) => findLinked(tests, id, namesOf), describe);
  const link = (test, label = test.name) => linkTo(idOf(test), label);
  return link;
}

const repeatFindings = {
  stable: "It fails every time",
  flaky: "It is flaky",
  "earlier-test": "It fails only after other tests",
  unconfirmed: "It could not be repeated",
};

const syncTargets = {
  fixture: "the fixture's own sync payload",
  built: "an empty block that assay built on top of the test's chain",
  "by-hash": "the test's last block, named only by its hash",
  "own-head": "the invalid block itself",
  "handed-over": "none: the blocks were sent by newPayload",
};

const phases = { load_ms: "loading", boot_ms: "starting the client", connect_ms: "connecting", sync_ms: "syncing" };

function testDetails(test, { meanings, subjects }, { detail, data, transcript = data.transcript }, others) {
  const { confirmation: found, timing } = data;
  const hasFailed = test.outcome === "FAIL" || test.outcome === "KNOWN";
  const lead = meanings[test.cause] && `${subjects[test.client]} ${meanings[test.cause]}`;
  const rejection = ({ exception, reason }) => `expected ${exception}; the client said: ${reason ?? "nothing"}`;
  const inPhases = timing && Object.entries(timing).map(([phase, ms]) => `${phases[phase]} ${duration(ms)}`);
  return [
    el("div", { class: `callout ${test.outcome}` }, lead && el("strong", {}, lead), el("div", {}, detail)),
    facts([
      ["Known failure", data.expected],
      ["Class", test.cause],
      ["Client", test.client],
      ["Mode", `${modeOf(test)}${modes[test.mode] ? `: the client ${modes[test.mode]}` : ""}`],
      ["Fork", test.fork],
      ["Fixture", [data.file, data.format].filter(Boolean).join(", ")],
      ["Sync target", lines((data.targets ?? []).map((target) => syncTargets[target] ?? target))],
      ["Protocol", data.eth_version && `eth/${data.eth_version}`],
      ["Access lists", data.access_lists],
      ["Peers' faults", data.faults?.join(", ")],
      ["Rejections", lines((data.rejections ?? []).map(rejection))],
      ["Time", [duration(test.ms), inPhases && ` (${inPhases.join(", ")})`]],
      [
        "Repeats",
        found &&
          `${repeatFindings[found.finding]}: on a fresh client it failed ${found.failures} of ${count(found.repeats, "time")}.`,
      ],
      ["Fails after", lines(found?.after ?? [])],
      ["Notes", lines(data.notes ?? [])],
      ["Other results of this test", others.length > 0 && el("div", { class: "others" }, others)],
    ]),
    part("Run this test again", data.reproduce && command(data.reproduce)),
    part("Messages", transcript?.length > 0 && wirexSequence(test.client, transcript, hasFailed && detail)),
    part(
      "Client log",
      data.client_log && [
        data.log_file && hint("The whole log is in the output folder, as ", el("code", {}, data.log_file)),
        logBlock(data.client_log),
      ],
    ),
  ];
}

// An event of the transcript is one line, which may tell of both a request and its answer.
function wirexSequence(clientName, events, failure) {
  const consensus = { name: "assay as consensus client", at: 0 };
  const client = { name: clientName, at: 50 };
  const peers = { name: "assay's peers", at: 100 };
  const roundTrip = (from, to, [request, answer]) => [
    { from, to, text: request },
    answer && { from: to, to: from, text: answer, isReply: true, bad: /; fault: /.test(answer) },
  ];
  function stepsOf({ channel, text }) {
    if (channel === "engine") {
      const [call, answer] = cut(text, ": ");
      if (call === "audit") return [{ from: consensus, to: client, text }];
      if (!answer?.startsWith("no answer")) return roundTrip(consensus, client, [call, answer]);
      return [...roundTrip(consensus, client, [call]), { text: answer, bad: true }];
    }
    if (channel !== "devp2p") return [{ text }];
    if (/^Get\w+/.test(text)) return roundTrip(client, peers, cut(text, ": "));
    const [, verb, rest] = text.match(/^(sent|received the reply|received) (.*)/s) ?? [];
    if (verb === "sent") return [{ from: peers, to: client, text: rest }];
    if (verb) return [{ from: client, to: peers, text: rest, isReply: verb !== "received" }];
    const isFault = text.startsWith("fault: ");
    return [isFault || text.startsWith("connected to ") ? { from: peers, to: client, text, bad: isFault } : { text }];
  }
  const steps = events.flatMap((event) => {
    const [first, ...rest] = stepsOf(event).filter(Boolean);
    return [{ ...first, ms: event.ms }, ...rest];
  });
  const hasPeers = events.some((event) => event.channel === "devp2p");
  return [
    hint("Times count from the start of the test. A request is shown with the time at which it was answered."),
    sequence(
      hasPeers ? [consensus, client, peers] : [consensus, client],
      failure ? [...steps, { text: `Failed: ${failure}`, bad: true }] : steps,
    ),
  ];
}
