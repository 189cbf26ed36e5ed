// Each relay's bids, against the value that was delivered.

function bidSection({ slots }) {
  const inEther = (wei) => Number(wei) / 1e18;
  const offers = slots.flatMap((slot) => slot.bids.map((bid) => ({ ...bid, slot })));
  const deliveries = slots.flatMap((slot) => slot.deliveries.map((delivery) => ({ ...delivery, slot })));
  if (offers.length + deliveries.length === 0) return null;
  const point = ({ slot, wei }) => [slot.number, inEther(wei)];
  const bidders = distinct(offers.map((bid) => bid.relay)).map((name) => ({
    name,
    bids: offers.filter((bid) => bid.relay === name),
  }));
  const slotsWhere = (bids, holds) => whole(new Set(bids.filter(holds).map((bid) => bid.slot)).size);
  const columns = [
    { title: "Relay", class: "wide", cell: ({ name }) => name },
    { title: "Slots with a bid", class: "number", cell: ({ bids }) => slotsWhere(bids, () => true) },
    {
      title: "Highest bid",
      class: "number",
      cell: ({ bids }) =>
        slotsWhere(bids, ({ slot, wei }) => slot.bids.every((other) => BigInt(other.wei) <= BigInt(wei))),
    },
    {
      title: "Above the delivered value",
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
    slotPlot({
      title: "Value by slot",
      unit: "ETH",
      slots,
      series: bidders.map(({ name, bids }) => ({ name, points: bids.map(point) })),
      bars: { name: "delivered", points: deliveries.map(point) },
    }),
    offers.length > 0 ? table(columns, bidders) : hint("No bid is known: they are read from the sidecar's log."),
  );
}
