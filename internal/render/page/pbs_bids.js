// Each relay's bids, against the value that was delivered.

// Every plot lists the same relays, so that each keeps its mark.
function relaysOf(slots) {
  const called = (slot) => slot.calls.filter((call) => !call.to_sidecar).map((call) => call.to);
  return distinct(slots.flatMap((slot) => [...slot.bids.map((bid) => bid.relay), ...called(slot)]));
}

function bidSection(pipeline) {
  const { slots, programs } = pipeline;
  const inEther = (wei) => Number(wei) / 1e18;
  const offers = slots.flatMap((slot) => slot.bids.map((bid) => ({ ...bid, slot })));
  const deliveries = slots.flatMap((slot) => slot.deliveries.map((delivery) => ({ ...delivery, slot })));
  if (offers.length + deliveries.length === 0) return null;
  const point = ({ slot, wei }) => [slot.number, inEther(wei)];
  const bidders = relaysOf(slots).map((name) => ({
    name,
    bids: offers.filter((bid) => bid.relay === name),
  }));
  const slotsWhere = (bids, holds) => whole(new Set(bids.filter(holds).map((bid) => bid.slot)).size);
  const columns = [
    { title: "Relay", class: "heading", cell: ({ name }) => name },
    { title: "Slots with a bid", class: "number", cell: ({ bids }) => slotsWhere(bids, () => true) },
    {
      title: "Slots with the highest bid",
      class: "number",
      cell: ({ bids }) =>
        slotsWhere(bids, ({ slot, wei }) => slot.bids.every((other) => BigInt(other.wei) <= BigInt(wei))),
    },
    {
      title: "Slots where a lower bid won",
      class: "number",
      cell: ({ bids }) =>
        slotsWhere(
          bids,
          ({ slot, wei }) =>
            slot.deliveries.length > 0 && slot.deliveries.every((given) => BigInt(given.wei) < BigInt(wei)),
        ),
    },
  ];
  return section(
    "Bids",
    hint(
      programs.length > 0
        ? "Every bid that a relay offered, whether or not it was valid and in time."
        : "The bids that the sidecar logged and did not reject.",
    ),
    slotPlot({
      title: "Bids by slot",
      unit: "ETH",
      pipeline,
      series: bidders.map(({ name, bids }) => ({ name, points: bids.map(point) })),
      bars: { name: "the delivered bid", points: deliveries.map(point) },
    }),
    offers.length > 0
      ? table(columns, bidders)
      : hint("The other bids are not known: they come from the sidecar's log."),
  );
}
