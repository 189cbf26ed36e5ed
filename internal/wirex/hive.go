package wirex

import (
	"cmp"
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

// joinHive takes from Hive the settings that no flag gives, and starts the
// suite. It comes before all that can fail, since Hive reads no exit code and
// learns of an error only through the suite. Outside Hive, r.hive stays nil.
func (r *run) joinHive(ctx context.Context) (err error) {
	settings, underHive, badSettings := hive.FromEnvironment()
	if underHive && !r.given("sim.limit") {
		r.Limit = settings.Pattern
	}
	// A listing is no run, and gets no suite.
	if r.List = r.collectOnly() || r.List; r.List || !underHive {
		return badSettings
	}
	if !r.given("numprocesses") {
		r.Workers = settings.Parallelism
	}
	if r.given("wirex-sync-loop-interval") {
		settings.SyncLoopMillis = r.SyncLoopMillis
	}
	r.hive, err = hive.Open(ctx, settings)
	return cmp.Or(err, badSettings)
}

// openHiveClients takes Hive's clients, or those of them that --client names.
func (r *run) openHiveClients() error {
	if len(r.ProfileFiles) > 0 || len(r.Args) > 0 || r.Attach.EngineURL != "" {
		return errors.New("HIVE_SIMULATOR is set, so Hive starts the clients: leave --client-profile, --client-arg and --attach out")
	}
	simulator, flagsOf := r.hive, map[string][]string{}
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
	r.Reproduce = func(jobs []*Job) string {
		if simulator.IsDev() {
			return "HIVE_SIMULATOR=" + shellquote.Join(simulator.URL()) + " " + ownCommand(jobs)
		}
		return simulator.RerunCommand(jobs[0].Client.Name(), jobs[0].Mode.Name, entriesOf(jobs))
	}
	return nil
}

// finishHive ends the suite. A run whose results Hive did not take cannot pass.
func (r *run) finishHive(ctx context.Context, report *verdict.Report) {
	if r.hive == nil {
		return
	}
	if err := r.hive.Finish(ctx, report); err != nil {
		report.AddProblem("Hive", err.Error())
	}
	r.hive = nil
}
