// The strip of slots, and all that is known of the chosen one.

const origins = {
  relay: { letter: "R", text: "from a relay" },
  builder: { letter: "G", text: "from a builder's bid (Gloas)" },
  local: { letter: "L", text: "built locally" },
  missed: { letter: "×", text: "missed" },
  unattributed: { letter: "B", text: "block of unknown origin" },
  unread: { letter: "?", text: "not read from the chain" },
};

// Past this, cells shrink so that a day fits a screen or two.
const maxLargeSlots = 320;

function slotSection({ slots, slots_per_epoch: epochLength }) {
  if (slots.length === 0) return null;
  const details = el("div", { class: "card slot-details", "aria-live": "polite" });
  const cells = slots.map((slot, i) => {
    const title = `Slot ${slot.number}: ${[origins[slot.origin].text, ...slot.faults].join(", ")}`;
    const attributes = {
      type: "button",
      class: cellClass(slot),
      tabindex: -1,
      title,
      "aria-label": title,
      click: () => choose(i),
    };
    return el("button", attributes, origins[slot.origin].letter);
  });
  let chosen = 0;
  function choose(i) {
    cells[chosen].tabIndex = -1;
    chosen = Math.max(0, Math.min(i, slots.length - 1));
    cells[chosen].tabIndex = 0;
    fill(details, slotDetails(slots[chosen]));
    return cells[chosen];
  }

  const rowLength = epochLength || 32;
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
    choose(chosen + step).focus();
  }
  const row = ([, indexes]) =>
    el(
      "div",
      { class: "epoch" },
      el("span", { class: "hint" }, slots[indexes[0]].number),
      indexes.map((i) => cells[i]),
    );
  const rows = [...Map.groupBy(slots.keys(), (i) => Math.floor(slots[i].number / rowLength))].map(row);
  choose(slots.findIndex((slot) => slot.origin !== "relay" || slot.faults.length > 0));
  return section(
    "Slots",
    slotLegend(slots),
    el(
      "div",
      {
        class: `strip ${slots.length > maxLargeSlots ? "dense" : ""}`,
        role: "toolbar",
        "aria-label": "Slots: move with the arrow keys",
        keydown,
      },
      rows,
    ),
    details,
  );
}

function cellClass({ origin, faults }) {
  return `slot ${origin} ${faults.length > 0 ? "fault" : ""}`;
}

function slotLegend(slots) {
  const entry = (look, letter, text, members) =>
    members.length > 0 &&
    el("span", {}, el("span", { class: `slot ${look}` }, letter), `${text}: ${whole(members.length)}`);
  return el(
    "div",
    { class: "legend" },
    Object.entries(origins).map(([origin, { letter, text }]) =>
      entry(
        origin,
        letter,
        text,
        slots.filter((slot) => slot.origin === origin),
      ),
    ),
    entry(
      "fault",
      "",
      "fault active",
      slots.filter((slot) => slot.faults.length > 0),
    ),
  );
}

function slotDetails(slot) {
  const hash = (text) => el("code", {}, text);
  const delivery = ({ relay, wei, block_hash: delivered }) => [
    `${relay}: ${ether(wei)}`,
    slot.origin !== "unread" && delivered !== slot.block_hash && [", not on the chain: ", hash(delivered)],
  ];
  const summary = facts([
    [`Slot ${slot.number}`, el("strong", {}, origins[slot.origin].text)],
    ["Fault active", lines(slot.faults)],
    ["Error", slot.error],
    ["Block", slot.block_hash && hash(slot.block_hash)],
    ["Orphaned", lines((slot.orphans ?? []).map(hash))],
    ["Delivered", lines(slot.deliveries.map(delivery))],
    ["Bids", slot.calls.length === 0 && lines(slot.bids.map(({ relay, wei }) => `${relay}: ${ether(wei)}`))],
  ]);
  return [summary, slot.calls.length > 0 && callTable(slot.calls)];
}

function callTable(calls) {
  const columns = [
    { title: "Into the slot", class: "number", cell: (call) => duration(call.at_ms) },
    { title: "Request", cell: (call) => call.endpoint },
    { title: "To", class: "whole", cell: (call) => call.to },
    { title: "Took", class: "number", cell: (call) => duration(call.took_ms) },
    {
      title: "Answer",
      class: "wide",
      cell: (call) => [call.status || "none", call.wei && `: ${ether(call.wei)}`, call.error && `: ${call.error}`],
    },
  ];
  return table(
    columns,
    calls.toSorted((a, b) => a.at_ms - b.at_ms),
  );
}
