// What the checks hold against single slots. The page judges nothing itself.

function shortfall(promised, paid) {
  return BigInt(paid) < BigInt(promised) ? `, which is ${ether(String(BigInt(promised) - BigInt(paid)))} short` : "";
}

function underpayment(who, { promised, paid }) {
  return `${who} promised ${ether(promised)} and paid ${ether(paid)}${shortfall(promised, paid)}.`;
}

// Each key is a list in a check's data whose entries name a slot.
const slotFindings = {
  underpaid: (entry) => underpayment(entry.relay, entry),
  mismatches: ({ relays, relay_hashes: hashes, reorg }) =>
    reorg
      ? `A reorg replaced the block that ${relays.join(" and ")} delivered.`
      : `${relays.join(" and ")} reported a wrong block hash: ${hashes.join(" and ")} is not on the chain.`,
  conflicts: ({ relays }) =>
    `Different blocks were reported as delivered: ${relays.map((r) => `${r.block_hash} by ${r.relay}`).join(", ")}.`,
  lapses: ({ what }) => `In this slot ${what}.`,
  suboptimal: ({ delivered, best_offered_bid: best }) =>
    `The delivered bid was ${ether(delivered)}, and the best was ${ether(best)}.`,
  violations: ({ routed_to_relay: used, expected_relay: expected }) =>
    `The request went to ${used}, and the config sends it to ${expected}.`,
  // These two lists also have entries that are not at fault.
  payloads(entry, { id }) {
    const builder = `Builder ${entry.builder_index}`;
    if (id === "gloas.builder_paid")
      return entry.paid && shortfall(entry.promised, entry.paid) && underpayment(builder, entry);
    return (
      lostPayloads.includes(entry.status) && `The payload of this slot is not on the chain: it was ${entry.status}.`
    );
  },
  proposals(entry, { id }) {
    const sentences = {
      "validators.proposed": () =>
        entry.origin === "missed" && `Validator ${entry.validator_index} missed its proposal.`,
      "validators.block_source": () => `No relay's block was used: ${entry.reason}.`,
      "validators.fee_recipient": () =>
        `The fee recipient is ${entry.fee_recipient}, not ${entry.expected_fee_recipient}.`,
      "validators.paid": () => underpayment(entry.relays?.join(" and ") ?? "The builder", entry),
      "validators.best_bid": () => `The block earned ${ether(entry.shortfall)} less than the best bid.`,
    };
    return sentences[id]?.();
  },
};

const lostPayloads = ["withheld", "late"];

// findingsBySlot gives {id, outcome, text} for each slot that a failure or a warning names.
function findingsBySlot(checks) {
  const found = checks
    .filter((check) => isTroubled(check) && !check.source_unread)
    .flatMap((check) =>
      Object.entries(slotFindings).flatMap(([key, describe]) =>
        (Array.isArray(check.data?.[key]) ? check.data[key] : [])
          .filter((entry) => entry?.slot !== undefined)
          .map((entry) => ({ id: check.id, outcome: check.outcome, slot: entry.slot, text: describe(entry, check) })),
      ),
    );
  return Map.groupBy(
    found.filter(({ text }) => text),
    ({ slot }) => slot,
  );
}
