// A row for each proposal duty of an operator's validators.

const proposalOrigins = {
  relay: "from a relay",
  builder: "from a builder",
  local: "built locally",
  missed: "missed",
  unknown: "unknown",
};

function proposalSection(checks) {
  const duties = checks.find(({ id }) => id === "validators.proposed");
  if (!duties) return null;
  const proposals = duties.data?.proposals ?? [];
  if (proposals.length === 0) return section("Proposals", hint(duties.detail));
  const amount = (wei) => (wei === undefined ? "–" : ether(wei));
  const abridged = (hex) => hex && el("code", { title: hex }, `${hex.slice(0, 10)}…${hex.slice(-4)}`);
  const block = ({ origin, relays, reason }) => [
    origin === "missed" ? badge("FAIL", "missed") : el("strong", {}, proposalOrigins[origin] ?? origin),
    lines(relays ?? []),
    reason && el("div", { class: "hint" }, reason),
  ];
  const recipient = ({ fee_recipient: actual, expected_fee_recipient: expected }) => [
    abridged(actual) || "–",
    actual && expected && actual !== expected && el("div", {}, badge("FAIL", "wrong"), " expected ", abridged(expected)),
  ];
  const payment = ({ paid, promised }) => [
    amount(paid),
    paid && promised && BigInt(paid) < BigInt(promised) && el("div", {}, badge("FAIL", "underpaid")),
  ];
  const columns = [
    { title: "Slot", class: "number", cell: (p) => p.slot },
    { title: "Validator", class: "whole", cell: (p) => lines([p.validator_index, abridged(p.pubkey)]) },
    { title: "Block", class: "wide", cell: block },
    { title: "Fee recipient", class: "whole", cell: recipient },
    { title: "Promised", class: "number", cell: (p) => amount(p.promised) },
    { title: "Paid", class: "number", cell: payment },
    { title: "Best bid", class: "number", cell: (p) => el("span", { title: p.best_bid_relay }, amount(p.best_bid)) },
    { title: "Short of it", class: "number", cell: (p) => amount(p.shortfall) },
  ];
  return section("Proposals", table(columns, proposals));
}
