// A row for each proposal duty of an operator's validators.

const proposalOrigins = {
  relay: "from a relay",
  builder: "from a builder",
  local: "built locally",
  missed: "missed",
  unknown: "unknown",
};

function operatorDuties(checks) {
  return checks.find(({ id }) => id === "validators.proposed");
}

function proposalSection(checks) {
  const duties = operatorDuties(checks);
  if (!duties) return null;
  const proposals = duties.data?.proposals ?? [];
  if (proposals.length === 0) return section("Proposals", hint(duties.detail));
  const abridged = (hex) => hex && el("code", { title: hex }, `${hex.slice(0, 10)}…${hex.slice(-4)}`);
  const block = ({ origin, relays, reason }) => [
    origin === "missed" ? badge("FAIL", "missed") : el("strong", {}, proposalOrigins[origin] ?? origin),
    lines(relays ?? []),
    reason && el("div", { class: "hint" }, reason),
  ];
  const recipient = ({ fee_recipient: actual, expected_fee_recipient: expected }) => [
    abridged(actual),
    actual &&
      expected &&
      actual !== expected &&
      el("div", {}, badge("FAIL", "wrong"), " expected ", abridged(expected)),
  ];
  const amounts = ({ promised, paid, best_bid: best, best_bid_relay: bidder, shortfall: missedValue }) => {
    const lacking = paid && promised && shortfall(promised, paid);
    return lines(
      [
        promised && `promised ${ether(promised)}`,
        paid && [lacking && [badge("FAIL", "underpaid"), " "], `paid ${ether(paid)}`, lacking],
        best && `the best bid was ${ether(best)}${bidder ? `, at ${bidder}` : ""}`,
        Number(missedValue) > 0 && `this block earned ${ether(missedValue)} less than that bid`,
      ].filter(Boolean),
    );
  };
  const columns = [
    { title: "Slot", class: "number", cell: (p) => p.slot },
    { title: "Validator", class: "whole", cell: (p) => [p.validator_index, hint(abridged(p.pubkey))] },
    { title: "Block", class: "source", cell: block },
    { title: "Fee recipient", class: "whole", cell: recipient },
    { title: "Amounts", class: "wide", cell: amounts },
  ];
  return section(
    "Proposals",
    hint("Each row is a slot in which one of your validators had to propose."),
    table(columns, proposals),
  );
}
