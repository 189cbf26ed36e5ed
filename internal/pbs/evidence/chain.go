package evidence

import "github.com/ethereum/go-ethereum/common"

// Chain is what the beacon node said.
type Chain struct {
	SlotsPerEpoch uint64 `json:"slots_per_epoch"`
	Head          uint64 `json:"head"`

	FinalizedEpoch uint64 `json:"finalized_epoch"`
	FinalityError  string `json:"finality_error,omitzero"`
	Syncing        bool   `json:"syncing"`
	SyncError      string `json:"sync_error,omitzero"`
	// These are nil if the node did not say.
	Optimistic       *bool `json:"optimistic,omitzero"`
	ExecutionOffline *bool `json:"el_offline,omitzero"`

	// Slots is in order. It ends early if the run did.
	Slots []Slot `json:"slots"`
	// Gloas is nil if the span ends before that fork.
	Gloas *Gloas `json:"gloas,omitzero"`
}

// ExecutionFaults lists what the node says is wrong with its execution client.
func (c *Chain) ExecutionFaults() (faults []string) {
	if c.ExecutionOffline != nil && *c.ExecutionOffline {
		faults = append(faults, "its execution client is offline")
	}
	if c.Optimistic != nil && *c.Optimistic {
		faults = append(faults, "its head is optimistic, which means that no execution client has validated that block")
	}
	return faults
}

// SlotState tells an empty slot from one that we could not learn about.
type SlotState string

const (
	Proposed SlotState = "proposed"
	Missed   SlotState = "missed"
	Unread   SlotState = "unread"
)

// Slot is one slot of the canonical chain.
type Slot struct {
	Number uint64    `json:"slot"`
	State  SlotState `json:"state"`
	// BlockHash is the execution payload's. It is zero if the block has none.
	BlockHash common.Hash `json:"block_hash,omitzero"`
	// Orphans are the payloads of this slot's blocks that lost a reorg.
	Orphans []common.Hash `json:"orphans,omitzero"`
	Error   string        `json:"error,omitzero"`

	// Bid is set from Gloas on. ParentVotes are this block's, about the slot before it.
	Bid         *PayloadBid  `json:"bid,omitzero"`
	ParentVotes PayloadVotes `json:"parent_votes,omitzero"`
	// Envelope is nil if it was not asked for.
	Envelope *Envelope `json:"envelope,omitzero"`
}

// Scope says which validators were counted.
type Scope string

const (
	WholeChain Scope = ""
	// OperatorsOnly are those of --validators.
	OperatorsOnly Scope = "operator"
	// SignersOnly are those whose keys the signer holds, on a chain too large to list.
	SignersOnly Scope = "signer"
)

// Validators is the size of a set of active validators.
type Validators struct {
	Scope  Scope  `json:"scope,omitzero"`
	Active int    `json:"active"`
	Error  string `json:"error,omitzero"`
}
