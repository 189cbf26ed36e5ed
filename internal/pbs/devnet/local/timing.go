package local

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"assay/internal/pbs/devnet/scenario"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/sidecar"
)

// ownTiming fits an auction into a slot. A longer payload timeout would also make
// Commit-Boost retry a broken relay for several slots.
func (o *Options) ownTiming() sidecar.Timing {
	// Prysm waits one second for a bid, however long a slot is.
	header := min(o.SlotTime*4/10, 900*time.Millisecond)
	return sidecar.Timing{
		LateInSlot: o.SlotTime * 7 / 10, HeaderTimeout: header, MuxHeaderTimeout: header,
		PayloadTimeout: o.SlotTime / 2, FirstPoll: 50 * time.Millisecond, PollInterval: 100 * time.Millisecond,
	}
}

// settle finds out what the sidecar will run with. Unless the user chose the slot
// time, it then makes the slots long enough for the user's timeouts.
func (o *Options) settle(slotTimeGiven bool) error {
	for ; ; o.SlotTime += time.Second {
		o.settled = sidecar.Example(o.ownTiming())
		o.settled.Relays = nil
		relays := slices.Repeat([]string{"http://relay"}, o.Spec.Relays())
		if o.Spec.Configure(o.settled, &scenario.Network{RelayURLs: relays}); o.Sidecar == nil {
			return nil
		}
		if !o.Sidecar.Attached() {
			o.settled.ExecutionRPC = "http://geth"
		}
		if err := o.Sidecar.Settle(o.settled); err != nil || slotTimeGiven || o.SlotTime >= min(o.longestAuction(), maxSlotTime) {
			return err
		}
	}
}

// DoubleSlotTime also lengthens the timeouts that follow from it, which the proposer waits for and the checks judge by.
func (o *Options) DoubleSlotTime() error {
	o.SlotTime *= 2
	return o.settle(true)
}

func (o *Options) hasFault(names ...evidence.FaultName) bool {
	return slices.ContainsFunc(o.Faults, func(f evidence.Fault) bool { return slices.Contains(names, f.Name) })
}

// proposerTimeouts outlast those of the sidecar. With no sidecar, only a fault needs
// a short timeout: any other delay is the machine's, and should not decide an auction.
func (o *Options) proposerTimeouts() (header, payload time.Duration) {
	// A relay gives no bid and no payload later in a slot.
	const patience = 4 * time.Second
	header, payload = o.settled.HeaderTimeout, o.settled.PayloadTimeout
	if o.Sidecar != nil {
		return 2 * header, 3 * payload
	}
	if !o.hasFault(evidence.Slow) {
		header = max(header, patience)
	}
	if !o.hasFault(evidence.Withhold) {
		payload = max(payload, patience)
	}
	return header, payload
}

// longestAuction counts the timeouts that this run makes the sidecar wait out.
func (o *Options) longestAuction() (total time.Duration) {
	if o.hasFault(evidence.Slow) || o.settled.PlaysTimingGames() {
		// The rest is for the signed block.
		total += o.settled.HeaderTimeout * 6 / 5
	}
	if o.hasFault(evidence.Withhold, evidence.NoV2) {
		total += o.settled.PayloadTimeout
	}
	return total
}

// checkSettled refuses a scenario whose feature the user's settings undo.
func (o *Options) checkSettled() error {
	// No block of the rig pays as much in fees.
	const aboveFees = 0.01
	skips := o.Spec.Sigverify == scenario.Skip || o.Spec.Sigverify == scenario.SkipPoisoned
	switch {
	case o.settled.MinBid < min(sidecar.Ether(o.Spec.MinBid), aboveFees):
		return fmt.Errorf("this scenario needs a min-bid above the relays' bids, but your settings make it %s ETH", o.settled.MinBid)
	case skips && !o.settled.SkipSigverify:
		return errors.New("this scenario needs signature checks off, but your settings keep them on")
	case o.Spec.Sigverify == scenario.PoisonedControl && o.settled.SkipSigverify:
		return errors.New("this scenario needs signature checks, but your settings turn them off")
	}
	return nil
}
