// Package wirex makes execution clients full-sync consensus tests over devp2p.
package wirex

import "assay/internal/wirex/mode"

// Options shape a run.
type Options struct {
	mode.Settings
	Modes   []*mode.Mode
	Workers int
	// Confirm is how often to repeat a failure on a fresh client.
	Confirm int
	// Timing adds each test's phases to its result.
	Timing bool
	// Reproduce gives the command that runs one job again.
	Reproduce func(*Job) string
}

// DefaultOptions runs the default mode, one test at a time.
func DefaultOptions() Options {
	return Options{Settings: mode.DefaultSettings(), Modes: mode.All[:1], Workers: 1, Reproduce: func(*Job) string { return "" }}
}
