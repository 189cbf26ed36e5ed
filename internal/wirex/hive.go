package wirex

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"assay/internal/verdict"
	"assay/internal/wirex/client/hive"
)

// hiveRun is a run's suite in Hive. Outside Hive, its methods do nothing.
type hiveRun struct{ simulator *hive.Simulator }

// joinHive takes from Hive the settings that no flag gives, and starts the
// suite. It comes before all that can fail, since Hive reads no exit code and
// learns of an error only through the suite. Defer leave after it.
func joinHive(ctx context.Context, config *Config) (*hiveRun, error) {
	settings, underHive, badSettings := hive.FromEnvironment()
	if underHive && !config.given("sim.limit") {
		config.Limit = settings.Pattern
	}
	// A listing is no run, and gets no suite.
	if config.List = config.collectOnly() || config.List; config.List || !underHive {
		return new(hiveRun), badSettings
	}
	if !config.given("numprocesses") {
		config.Workers = settings.Parallelism
	}
	if config.given("wirex-sync-loop-interval") {
		settings.SyncLoopMillis = config.SyncLoopMillis
	}
	simulator, err := hive.Open(ctx, settings)
	if err != nil {
		return nil, err
	}
	run := &hiveRun{simulator}
	if badSettings != nil {
		return nil, run.leave(ctx, badSettings)
	}
	return run, nil
}

// openHiveClients takes Hive's clients, or those of them that --client names.
func (r *run) openHiveClients() error {
	if len(r.ProfileFiles) > 0 || r.Attach.EngineURL != "" {
		return errors.New("HIVE_SIMULATOR is set, so Hive starts the clients: leave --client-profile and --attach out")
	}
	simulator, flagsOf := r.hive.simulator, map[string][]string{}
	for _, source := range simulator.Sources() {
		flagsOf[source.Name()] = []string{"--client", source.Name()}
		if len(r.Specs) == 0 || slices.Contains(r.Specs, source.Name()) {
			r.sources = append(r.sources, source)
		}
	}
	for _, name := range r.Specs {
		if flagsOf[name] == nil {
			return fmt.Errorf("--client %s: HIVE_SIMULATOR is set, so it must be one of Hive's clients: %s", name, strings.Join(slices.Sorted(maps.Keys(flagsOf)), ", "))
		}
	}
	r.Workers = max(r.Workers, 1)
	ownCommand := r.reproducer(flagsOf)
	r.Reproduce = func(job *Job) string {
		if simulator.IsDev() {
			return "HIVE_SIMULATOR=" + shellquote.Join(simulator.URL()) + " " + ownCommand(job)
		}
		return simulator.RerunCommand(job.Client.Name(), job.Entry)
	}
	return nil
}

// finish ends the suite. A run whose results Hive did not take cannot pass.
func (h *hiveRun) finish(ctx context.Context, report *verdict.Report) {
	if h.simulator == nil {
		return
	}
	if err := h.simulator.Finish(ctx, report); err != nil {
		report.AddProblem("Hive", err.Error())
	}
	h.simulator = nil
}

// leave fails a suite that finish has not ended, and passes the error on.
func (h *hiveRun) leave(ctx context.Context, cause error) error {
	if h.simulator == nil || cause == nil {
		return cause
	}
	return errors.Join(cause, h.simulator.Abandon(ctx, cause))
}
