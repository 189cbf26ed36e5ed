package verify

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"assay/internal/pbs/api"
	"assay/internal/pbs/evidence"
)

// payments asks the execution client what each delivered block paid. It asks
// while the window runs, since a node keeps only recent state.
type payments struct {
	execution api.Execution
	delivered func() []evidence.Delivery

	mu   sync.Mutex
	read map[evidence.Delivery]evidence.Payment
	// answered is set once the client has shown that it is one.
	answered bool
	err      error
}

// recentSlots is how long each poll asks again for a block that is not there.
const recentSlots = 4

func (p *payments) poll(ctx context.Context, head uint64) {
	recent := slices.DeleteFunc(p.delivered(), func(d evidence.Delivery) bool { return d.Slot+recentSlots < head })
	p.err = askEach(ctx, recent, p.readOne)
}

// finish leaves the rest to follow, which has every delivery.
func (*payments) finish(context.Context, uint64) {}

func (p *payments) follow(ctx context.Context, delivered []evidence.Delivery) {
	// With no delivery to ask about, a wrong address would go unnoticed.
	if p.err = askEach(ctx, delivered, p.readOne); !p.answered && p.err == nil {
		p.err = p.execution.Probe(ctx)
	}
}

// readOne gives an error only for a client that has never answered.
func (p *payments) readOne(ctx context.Context, delivery evidence.Delivery) error {
	p.mu.Lock()
	known, found := p.read[delivery]
	p.mu.Unlock()
	if (found && known.Error == "") || !delivery.HasRecipient() {
		return nil
	}
	payment, err := p.execution.Payment(ctx, delivery.BlockHash, delivery.Recipient)
	payment.Error = errorText(err)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.read[delivery], p.answered = payment, p.answered || err == nil || errors.Is(err, api.ErrNoBlock)
	if p.answered {
		return nil
	}
	return err
}

func (p *payments) record(bundle *evidence.Bundle) {
	if !p.answered {
		bundle.Payments = &evidence.Payments{Error: errorText(p.err)}
		return
	}
	bundle.Payments = &evidence.Payments{Blocks: slices.SortedFunc(maps.Values(p.read), func(a, b evidence.Payment) int {
		return cmp.Or(bytes.Compare(a.BlockHash[:], b.BlockHash[:]), a.Recipient.Cmp(b.Recipient))
	})}
}
