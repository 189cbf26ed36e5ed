// Package wirex makes execution clients full-sync consensus tests over devp2p.
package wirex

import (
	"time"

	"assay/internal/wirex/peer"
)

// AccessLists says how the peer answers requests for block access lists.
type AccessLists string

const (
	Withhold AccessLists = "withhold"
	Serve    AccessLists = "serve"
	// Both runs each test that has access lists twice.
	Both AccessLists = "both"
)

// Options shape a run.
type Options struct {
	Workers int
	// MinBlocks skips post-merge chains that are shorter, target included.
	MinBlocks int
	// Unsorted keeps a group's tests in file order, and on a client that their
	// order may stall.
	Unsorted    bool
	AccessLists AccessLists
	EthVersions []uint

	// SyncTimeout bounds each sync, and every call in it. Zero means no bound.
	SyncTimeout time.Duration
	// VerdictGrace is how long a client may stand still once it has every block
	// that it needs. Zero means no bound.
	VerdictGrace             time.Duration
	AnnounceInterval         time.Duration
	PreMergeAnnounceInterval time.Duration
	PollInterval             time.Duration

	// Confirm is how often to repeat a failure on a fresh client.
	Confirm int
	// Timing adds each test's phases to its result.
	Timing bool
	// Reproduce gives the command that runs one job again.
	Reproduce func(*Job) string
}

// DefaultOptions has upstream's timings.
func DefaultOptions() Options {
	return Options{
		Workers:                  1,
		MinBlocks:                2,
		AccessLists:              Withhold,
		EthVersions:              peer.Versions,
		SyncTimeout:              60 * time.Second,
		VerdictGrace:             15 * time.Second,
		AnnounceInterval:         3 * time.Second,
		PreMergeAnnounceInterval: time.Second,
		PollInterval:             5 * time.Millisecond,
		Reproduce:                func(*Job) string { return "" },
	}
}
