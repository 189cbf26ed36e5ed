package builderapi

import (
	"fmt"
	"time"

	"github.com/attestantio/go-eth2-client/spec/phase0"

	"assay/internal/pbs/api"
	"assay/internal/pbs/evidence"
)

// Network is what a chain's messages depend on.
type Network struct{ api.Network }

// ForkAt is the fork of a slot, and the domain that its block is signed in.
func (n *Network) ForkAt(slot uint64) (Fork, Domain, error) {
	var active api.ScheduledFork
	for _, fork := range n.Forks {
		if fork.Epoch <= slot/n.SlotsPerEpoch {
			active = fork
		}
	}
	fork, err := ParseFork(active.Name)
	if err != nil {
		return 0, Domain{}, fmt.Errorf("slot %d is not in a fork from Capella to Fulu", slot)
	}
	return fork, ProposerDomain(phase0.Version(active.Version), n.ValidatorsRoot), nil
}

// BuilderDomain is for the network's registrations and bids.
func (n *Network) BuilderDomain() Domain { return BuilderDomain(phase0.Version(n.GenesisVersion)) }

// Timed is a call for a slot, with its times.
func (n *Network) Timed(slot uint64, began, ended time.Time) evidence.Call {
	return evidence.Call{Slot: slot, At: evidence.InMillis(began.Sub(n.Start(slot))), Took: evidence.InMillis(ended.Sub(began))}
}
