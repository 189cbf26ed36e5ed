package pbstest

// Reject proposes slots whose blocks are built locally, as the sidecar has the
// wrong key for the first relay.
func (n *Network) Reject(slots int) {
	n.Change(func() {
		relay := n.Relays[0]
		for range slots {
			n.slot++
			request := Request{ID: "rejected", Slot: n.slot, Validator: Validator(0)}
			n.Sidecar.log = append(n.Sidecar.log,
				request.Bid("received new header", relay.ID, relay.bid(n.slot)).Coloured(),
				request.Failure(relay.ID, "failed validating relay response: pubkey mismatch: expected 0xaaf6 got 0xa55c").Coloured(),
				request.Line("INFO", "no header available for slot").Coloured())
			n.Sidecar.Counters[RelayStatus("get_header", "200", relay.ID)]++
			n.Beacon.propose(n.slot, PayloadHash(n.slot, -1))
		}
	})
}
