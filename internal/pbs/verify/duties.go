package verify

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"assay/internal/pbs/api"
	"assay/internal/pbs/evidence"
)

// dutyBook keeps the proposer duties of epochs, as some nodes serve them only while an epoch runs.
type dutyBook struct {
	mu sync.Mutex
	// epochs has each slot's validator index.
	epochs map[uint64]map[uint64]uint64
}

// get asks the node unless it has the epoch already, and that agrees with these blocks of the chain.
// A reorg in the epoch before can change the duties.
func (d *dutyBook) get(ctx context.Context, beacon api.Beacon, epoch uint64, blocks []*api.Block) (map[uint64]uint64, error) {
	agrees := func(proposers map[uint64]uint64) bool {
		return !slices.ContainsFunc(blocks, func(block *api.Block) bool {
			index, listed := proposers[block.Slot]
			return listed && block.Slot > 0 && block.Proposer != nil && *block.Proposer != index
		})
	}
	d.mu.Lock()
	proposers := d.epochs[epoch]
	d.mu.Unlock()
	if proposers != nil && agrees(proposers) {
		return proposers, nil
	}
	duties, err := beacon.Proposers(ctx, epoch)
	if err != nil {
		return nil, err
	}
	proposers = map[uint64]uint64{}
	for _, duty := range duties {
		proposers[duty.Slot] = duty.Index
	}
	if !agrees(proposers) {
		return nil, fmt.Errorf("the proposer duties that it lists for epoch %d do not match the proposers of that epoch's blocks", epoch)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.epochs == nil {
		d.epochs = map[uint64]map[uint64]uint64{}
	}
	d.epochs[epoch] = proposers
	return proposers, nil
}

func (d *dutyBook) forgetBefore(epoch uint64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	maps.DeleteFunc(d.epochs, func(kept uint64, _ map[uint64]uint64) bool { return kept < epoch })
}

// duties finds the slots in which the operator's validators were to propose. A block
// names its proposer, so the duties are needed only for an epoch with an empty slot.
type duties struct {
	run     *run
	own     []evidence.Duty
	unknown []uint64
	err     error
}

func (d *duties) poll(ctx context.Context, head uint64) {
	chain, clock := d.run.chain, d.run.clock
	// By the clock too, since the first slots of an epoch may be the missed ones.
	for _, slot := range []uint64{head, clock.SlotAt(time.Now())} {
		if epoch := slot / clock.SlotsPerEpoch; chain.span.Start/clock.SlotsPerEpoch <= epoch && epoch <= chain.span.End/clock.SlotsPerEpoch {
			_, _ = d.run.operator.proposers.get(ctx, chain.beacon, epoch, nil) // settle meets any error that lasts.
		}
	}
}

func (*duties) finish(context.Context, uint64) {}

// settle comes after the chain has looked for orphans, which name their proposers too.
func (d *duties) settle(ctx context.Context) {
	chain, length := d.run.chain, d.run.clock.SlotsPerEpoch
	d.own, d.unknown, d.err = nil, nil, nil
	for first := 0; first < len(chain.slots); {
		slot := chain.span.Start + uint64(first)
		end := min(first+int(length-slot%length), len(chain.slots))
		d.addEpoch(ctx, slot, chain.slots[first:end])
		first = end
	}
}

// addEpoch takes the readings of one epoch, from the slot first on.
func (d *duties) addEpoch(ctx context.Context, first uint64, readings []reading) {
	chain, operator := d.run.chain, d.run.operator
	proposers := sync.OnceValues(func() (map[uint64]uint64, error) {
		var blocks []*api.Block
		for _, read := range readings {
			if read.block != nil {
				blocks = append(blocks, read.block)
			}
		}
		return operator.proposers.get(ctx, chain.beacon, first/d.run.clock.SlotsPerEpoch, blocks)
	})
	for i, read := range readings {
		duty := evidence.Duty{Slot: first + uint64(i)}
		if duty.Slot == 0 {
			continue
		}
		var proposer *uint64
		if read.block != nil {
			payload := read.block.Payload()
			proposer, duty.Coinbase, duty.LastPayee = read.block.Proposer, payload.Coinbase, payload.Last.Payee
		}
		if proposer == nil {
			scheduled, err := proposers()
			if index, listed := scheduled[duty.Slot]; listed {
				proposer = &index
			} else if orphans := chain.seen[duty.Slot]; len(orphans) > 0 && orphans[0].Proposer != nil {
				proposer = orphans[0].Proposer
			} else {
				d.unknown, d.err = append(d.unknown, duty.Slot), cmp.Or(d.err, err, fmt.Errorf("its list of duties has no proposer for slot %d", duty.Slot))
				continue
			}
		}
		if duty.Validator = *proposer; operator.byIndex[duty.Validator] != nil {
			d.own = append(d.own, duty)
		}
	}
}

func (d *duties) record(bundle *evidence.Bundle) {
	bundle.Operator = &evidence.Operator{Validators: d.run.operator.validators, Duties: d.own, UnknownSlots: d.unknown, DutiesError: errorText(d.err)}
}
