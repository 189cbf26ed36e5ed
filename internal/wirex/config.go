// Package wirex makes execution clients full-sync consensus tests over devp2p.
package wirex

import (
	"slices"
	"strings"

	"assay/internal/output"
	"assay/internal/verdict"
	"assay/internal/wirex/mode"
)

// Config is one use of assay wirex.
type Config struct {
	Tests
	Clients
	// Attach is a running client, to test in place of Clients.
	Attach struct{ EngineURL, SecretFile, Peer string }
	Options
	ModeNames []string

	// Quick runs one test of each shape.
	Quick bool
	// List prints the tests' ids, and runs none.
	List       bool
	NoTimeouts bool
	// MaxFail ends the run after so many failures that are not known ones. Zero means never.
	MaxFail uint
	// ExpectFile has the known failures.
	ExpectFile  string
	RerunReport string
	ResumeDir   string
	Shard       *verdict.Shard
	Output      output.Output
	// Flags is how the run was asked for. The journal and the report store it.
	Flags []verdict.Flag

	rerun *failures
	// resumesFirstRelease is set for a journal from before there were modes.
	resumesFirstRelease bool
}

// DefaultMode is the value of --mode for a run that is given none. An attached
// client can run a test only once.
func (c *Config) DefaultMode() string {
	if len(c.Inputs) == 0 && c.Attach.EngineURL == "" {
		return mode.AllName
	}
	return mode.Default
}

// selectionFlags are the flags that leave some of the input's tests out.
func (c *Config) selectionFlags() []verdict.Flag {
	flags := c.flagsThat(func(flag verdict.Flag) bool {
		return slices.Contains([]string{"fork", "format", "rerun-failed"}, flag.Name)
	})
	if c.Limit != "" { // Hive gives it without the flag.
		flags = append(flags, verdict.Flag{Name: "sim.limit", Value: c.Limit})
	}
	return flags
}

func (c *Config) given(name string) bool {
	return slices.ContainsFunc(c.Flags, func(flag verdict.Flag) bool { return flag.Name == name })
}

func (c *Config) flagsThat(keep func(verdict.Flag) bool) []verdict.Flag {
	return slices.DeleteFunc(slices.Clone(c.Flags), func(flag verdict.Flag) bool { return !keep(flag) })
}

// isSetting says whether a flag changes how a test is run, and so is repeated
// by a rerun. The access-list mode is left out, as it is part of each check.
func isSetting(flag verdict.Flag) bool {
	return strings.HasPrefix(flag.Name, "wirex-") && flag.Name != "wirex-bals"
}

// ChangesVerdicts says whether results with different values of a flag must not
// be joined in one report.
func ChangesVerdicts(flag verdict.Flag) bool { return isSetting(flag) || flag.Name == "no-timeouts" }

// AutoWorkers stands for a number that suits the machine and the clients.
const AutoWorkers = 0

// Options are what RunJobs needs of a Config.
type Options struct {
	mode.Settings
	Modes   []*mode.Mode
	Workers int
	// Confirm is how often to repeat a failure on a fresh client.
	Confirm int
	// FindEarlier also repeats a failure on a used client without Confirm, to see if it needs an earlier test.
	FindEarlier bool
	// KeepLogs adds the client's whole log to a failure's result, and Trace every message to each result.
	KeepLogs, Trace bool
	// Timing adds each test's phases to its result.
	Timing bool
	// Reproduce gives the command that runs jobs again, one after another on one client.
	Reproduce func([]*Job) string
}

// DefaultOptions runs the default mode, one test at a time.
func DefaultOptions() Options {
	return Options{Settings: mode.DefaultSettings(), Modes: mode.All[:1], Workers: 1, Reproduce: func([]*Job) string { return "" }}
}
