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
      title: "Slots lost to a lower bid",
      class: "number",
      cell: ({ bids }) =>
        slotsWhere(
          bids,
          ({ slot, wei }) =>
            slot.deliveries.length > 0 && slot.deliveries.every((given) => BigInt(given.wei) < BigInt(wei)),
        ),
    },
  ];
  const aboutOffers =
    offers.length === 0
      ? "The losing bids are not shown, because this run read none from a sidecar's log."
      : programs.length > 0
        ? "The marks are all bids that the relays offered, including invalid and late ones."
        : "The marks are the bids that the sidecar logged and did not reject.";
  return section(
    "Bids",
    hint("A bar is the bid whose block was delivered. ", aboutOffers),
    slotPlot({
      title: "Bids by slot",
      unit: "ETH",
      pipeline,
      series: bidders.map(({ name, bids }) => ({ name, points: bids.map(point) })),
      bars: { name: "the delivered bid", points: deliveries.map(point) },
    }),
    offers.length > 0 && table(columns, bidders),
  );
}
