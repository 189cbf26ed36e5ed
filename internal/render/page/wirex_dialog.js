// One test in full, in a dialog that has its own address.

function testViewer(stored, tests) {
  const address = (test) => `#test=${encodeURIComponent(`${test.name}-${test.client}`)}`;
  const dialog = el("dialog", {
    "aria-labelledby": "test-name",
    close: () => dialog.open || history.replaceState(null, "", location.pathname + location.search),
    click: (event) => event.target === dialog && dialog.close(),
  });
  document.body.append(dialog);

  async function evidenceOf({ index }) {
    const packed = Uint8Array.from(atob(stored.chunks[Math.floor(index / stored.chunk_size)]), (character) =>
      character.charCodeAt(0),
    );
    const chunk = await new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
    return chunk[index % stored.chunk_size];
  }

  async function open(test) {
    const others = tests.filter((other) => other.name === test.name && other !== test);
    const content = testDetails(
      test,
      await evidenceOf(test),
      others.map((other) => link(other, [testBadge(other), " ", other.client])),
    );
    const close = el("button", { type: "button", click: () => dialog.close() }, "Close (Esc)");
    fill(
      dialog,
      el(
        "article",
        {},
        el("header", {}, testBadge(test), el("h2", { id: "test-name", class: "name" }, test.name), close),
        content,
      ),
    );
    history.replaceState(null, "", address(test));
    dialog.showModal();
    close.focus();
  }

  function link(test, label = test.name) {
    return action(label, () => open(test), { class: "link name" });
  }

  function followAddress() {
    const test = location.hash.startsWith("#test=") && tests.find((test) => address(test) === location.hash);
    if (test) open(test);
  }

  addEventListener("hashchange", followAddress);
  followAddress();
  return { link };
}

function testDetails(test, { detail, data, transcript = data.transcript }, others) {
  const { confirmation: found, timing } = data;
  const part = (title, content) => content && [el("h3", {}, title), content];
  return [
    el("p", { class: `callout ${test.result}` }, test.cause && el("strong", {}, `${test.cause}: `), detail),
    facts([
      ["Client", test.client],
      ["Other clients", lines(others)],
      ["Fork", test.fork],
      ["Format", data.format],
      ["File", data.file],
      ["Sync target", data.targets?.join(", ")],
      ["Protocol", data.eth_version && `eth/${data.eth_version}`],
      ["Mode", data.mode],
      ["Access lists", data.access_lists],
      [
        "Time",
        [
          duration(test.ms),
          timing &&
            ` (${Object.entries(timing)
              .map(([phase, ms]) => `${phase.replace("_ms", "")} ${duration(ms)}`)
              .join(", ")})`,
        ],
      ],
      ["Known failure", data.expected],
      ["Repeated", found && `${found.finding}: failed ${found.failures} of ${found.repeats} times on a fresh client`],
      ["Fails after", lines(found?.after ?? [])],
      ["Notes", lines(data.notes ?? [])],
    ]),
    part("Reproduce", data.reproduce && command(data.reproduce)),
    part("Timeline", transcript?.length > 0 && timeline(transcript)),
    part("Client log", data.client_log && logBlock(data.client_log)),
  ];
}

function command(text) {
  const code = el("code", {}, text);
  const copy = el(
    "button",
    {
      type: "button",
      async click() {
        // The selection is left for where there is no clipboard, as over plain HTTP.
        getSelection().selectAllChildren(code);
        if (!navigator.clipboard) return;
        await navigator.clipboard.writeText(code.textContent);
        fill(copy, "Copied");
      },
    },
    "Copy",
  );
  return el("div", { class: "command" }, code, copy);
}

// Each row's bar spans the wait since the event before it.
function timeline(events) {
  const end = events.at(-1).ms;
  const rows = events.map((event, i) => ({ ...event, since: events[i - 1]?.ms ?? 0 }));
  const wait = ({ ms, since, channel }) =>
    el(
      "div",
      { class: "bar" },
      el("span", { class: channel, style: { marginLeft: percent(since, end), width: percent(ms - since, end) } }),
    );
  const columns = [
    { title: "ms", class: "number", cell: (event) => event.ms.toFixed(3) },
    { title: "Wait", cell: wait },
    { title: "Channel", cell: (event) => badge(event.channel) },
    { title: "Event", class: "wide name", cell: (event) => event.text },
  ];
  return el("div", { class: "timeline" }, table(columns, rows, rows.length));
}
