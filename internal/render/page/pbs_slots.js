// The strip of slots, and all that is known of the chosen one.

const origins = {
  relay: { mark: "relay", text: "a relay's block" },
  builder: { mark: "builder", text: "a builder's block (Gloas)" },
  local: { mark: "local", text: "built locally" },
  missed: { mark: "missed", text: "no block" },
  unattributed: { mark: "block", text: "a block whose source is not known" },
  unread: { mark: "?", text: "could not be read from the chain" },
};

// What a relay does under each fault.
const faultMeanings = {
  "no-bids": "gives no bid",
  slow: "bids too late",
  "http-5xx": "answers with HTTP 500",
  die: "closes its port",
  "bad-signature": "signs its bid with another key",
  withhold: "never answers the signed block",
  "no-v2": "answers 404 to submitBlindedBlockV2",
  "wrong-hash": "reports another block hash than it delivered",
  equivocate: "reports a second block for the slot",
  underpay: "pays half of its bid",
};

// Past this, cells shrink so that a day fits a screen or two.
const maxLargeSlots = 320;

function slotRange(first, last) {
  return first === last ? `slot ${first}` : `slots ${first} to ${last}`;
}

// Each fault has a letter and a colour, which are the same in the strip and in the plots.
function letteredFaults({ faults }) {
  return faults.map((fault, i) => ({
    ...fault,
    letter: String.fromCharCode(65 + (i % 26)),
    look: `fault fault-${i % 4}`,
    title: `${fault.name} on ${fault.relays.join(" and ")}`,
  }));
}

function faultMark({ look, letter }) {
  return el("span", { class: look }, letter);
}

function slotSection(pipeline, checks) {
  if (pipeline.slots.length === 0) return null;
  const [faults, findings] = [letteredFaults(pipeline), findingsBySlot(checks)];
  const slots = pipeline.slots.map((slot) => ({
    ...slot,
    faults: faults.filter(({ first, last }) => first <= slot.number && slot.number <= last),
    findings: findings.get(slot.number) ?? [],
  }));
  const details = el("div", { class: "card slot-details", "aria-live": "polite" });
  const choose = (i) => address.replace({ at: "slots", slot: String(slots[i].number) });
  const cells = slots.map((slot, i) => slotCell(slot, () => choose(i)));
  const firstWhere = (holds) => slots.find(holds)?.number;
  const notable =
    firstWhere((slot) => slot.findings.length > 0) ??
    firstWhere((slot) => slot.origin !== "relay" || slot.faults.length > 0);
  let chosen = 0;
  address.watch(["slot"], (number) => {
    cells[chosen].tabIndex = -1;
    const wanted = number ? Number(number) : notable;
    chosen = Math.max(
      0,
      slots.findIndex((slot) => slot.number === wanted),
    );
    cells[chosen].tabIndex = 0;
    fill(details, slotDetails(slots[chosen]));
  });

  const rowLength = pipeline.slots_per_epoch || 32;
  function keydown(event) {
    const step = {
      ArrowLeft: -1,
      ArrowRight: 1,
      ArrowUp: -rowLength,
      ArrowDown: rowLength,
      Home: -Infinity,
      End: Infinity,
    }[event.key];
    if (!step) return;
    event.preventDefault();
    choose(Math.max(0, Math.min(chosen + step, slots.length - 1)));
    cells[chosen].focus();
  }
  const isDense = slots.length > maxLargeSlots;
  const row = ([, indexes]) =>
    el(
      "div",
      { class: "epoch" },
      (isDense || slots.at(-1).number > maxWholeNumber) && el("span", { class: "hint" }, slots[indexes[0]].number),
      indexes.map((i) => cells[i]),
    );
  const rows = [...Map.groupBy(slots.keys(), (i) => Math.floor(slots[i].number / rowLength))].map(row);
  const attributes = { role: "toolbar", "aria-label": "Slots: move with the arrow keys", keydown };
  return section(
    "Slots",
    hint(
      "Click a slot to see its details.",
      operatorDuties(checks) && " This shows every slot that was checked, including those of other validators.",
    ),
    slotLegend(slots),
    faults.length > 0 && el("div", { class: "faults" }, faults.map(faultLine)),
    el("div", { class: `strip ${isDense ? "dense" : ""}`, ...attributes }, rows),
    details,
  );
}

// A cell has room for this number. Of a larger one it shows the end.
const maxWholeNumber = 99999;

function worstFinding({ findings }) {
  return presentOutcomes(findings)[0] ?? "";
}

function slotCell(slot, click) {
  const { number, origin, faults, findings } = slot;
  const remarks = [...findings.map(({ id }) => `named by ${id}`), ...faults.map(({ title }) => `fault ${title}`)];
  const title = `Slot ${number}: ${[origins[origin].text, ...remarks].join(", ")}`;
  const worst = worstFinding(slot);
  return el(
    "button",
    { type: "button", class: `slot ${origin} ${worst}`, tabindex: -1, title, "aria-label": title, click },
    el(
      "span",
      { class: "face" },
      el("b", {}, number > maxWholeNumber ? `…${String(number).slice(-3)}` : number),
      worst === "FAIL" ? "failed" : origins[origin].mark,
    ),
    faults.map(faultMark),
  );
}

function faultLine(fault) {
  const meaning = faultMeanings[fault.name];
  return el(
    "div",
    {},
    faultMark(fault),
    " Injected fault ",
    el("strong", {}, fault.title),
    `, ${slotRange(fault.first, fault.last)}${meaning ? `: the relay ${meaning}` : ""}.`,
  );
}

function slotLegend(slots) {
  const entry = (look, text, holds) => {
    const members = slots.filter(holds).length;
    const swatch = el("span", { class: `swatch ${look}` });
    return members > 0 && el("span", {}, swatch, `${text} (${count(members, "slot")})`);
  };
  const named = { FAIL: "failed a check", WARN: "has a warning", KNOWN: "has a known failure" };
  return el(
    "div",
    { class: "legend" },
    Object.entries(origins).map(([origin, { text }]) =>
      entry(origin, text, (slot) => slot.origin === origin && !worstFinding(slot)),
    ),
    Object.entries(named).map(([outcome, text]) => entry(outcome, text, (slot) => worstFinding(slot) === outcome)),
  );
}

function slotDetails(slot) {
  const hash = (text) => el("code", {}, text);
  const delivery = ({ relay, wei, paid, block_hash: delivered }) => [
    `${relay} promised ${ether(wei)}`,
    paid && ` and paid ${ether(paid)}`,
    slot.origin !== "unread" &&
      delivered !== slot.block_hash && [" for a block that is not on the chain: ", hash(delivered)],
  ];
  const finding = ({ id, outcome, text }) =>
    el("div", { class: `callout ${outcome}` }, outcomeBadge(outcome), " ", el("code", {}, id), el("div", {}, text));
  return [
    el("strong", {}, `Slot ${slot.number}: ${origins[slot.origin].text}`),
    slot.findings.map(finding),
    facts([
      ["Injected fault", lines(slot.faults.map((fault) => [faultMark(fault), " ", fault.title]))],
      ["Error", slot.error],
      ["Block on the chain", slot.block_hash && hash(slot.block_hash)],
      ["Lost to a reorg", lines((slot.orphans ?? []).map(hash))],
      ["Reported as delivered", lines(slot.deliveries.map(delivery))],
      ["Bids", slot.calls.length === 0 && lines(slot.bids.map(({ relay, wei }) => `${relay}: ${ether(wei)}`))],
    ]),
    slot.calls.length > 0 && callTable(slot.calls),
  ];
}

// The sidecar's metrics have get_header for the spec's getHeader.
function callName(endpoint) {
  return endpoint.replace(/_([a-z])/g, (_, letter) => letter.toUpperCase());
}

function callTable(calls) {
  const answer = ({ status, wei, error }) => [
    wei ? `a bid of ${ether(wei)}` : status ? `HTTP ${status}` : "none",
    error && `: ${error}`,
  ];
  const columns = [
    { title: "Request", class: "heading", cell: (call) => `${callName(call.endpoint)} to ${call.to}` },
    { title: "Time into the slot", class: "number", cell: (call) => duration(call.at_ms) },
    { title: "Took", class: "number", cell: (call) => duration(call.took_ms) },
    { title: "Answer", class: "rest", cell: answer },
  ];
  return table(
    columns,
    calls.toSorted((a, b) => a.at_ms - b.at_ms),
  );
}
