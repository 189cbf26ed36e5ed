package cli

import (
	"errors"
	"runtime"

	"assay/internal/wirex/client"
)

func (r *wirexRun) openClients() error {
	if r.hive.simulator != nil {
		return r.openHiveClients()
	}
	choices, err := r.choices()
	if err != nil {
		return err
	}
	if r.attach.engineURL != "" {
		return r.openAttached()
	}
	if len(choices) == 0 {
		if r.rerun != nil && !r.rerun.onlyEmbedded() {
			return errors.New("--rerun-failed: the report is of other clients than the embedded one: name them with --client")
		}
		choices = []clientChoice{{name: client.EmbeddedName}}
	}
	if r.options.Workers == autoWorkers {
		r.options.Workers = workersFor(choices)
	}
	flagsOf := map[string][]string{}
	for _, choice := range choices {
		source, err := choice.open(r.options.Workers, r.syncLoopMillis)
		if err != nil {
			return err
		}
		r.sources, flagsOf[choice.name] = append(r.sources, source), choice.flags
	}
	r.options.Reproduce = reproducer(r.cmd.Flags(), flagsOf)
	return nil
}

func (r *wirexRun) openAttached() error {
	source, err := client.NewAttached(r.attach.engineURL, r.attach.secretFile, r.attach.peer)
	if err != nil {
		return err
	}
	// The journal stores the flags, and knows a URL with secrets by its scheme.
	r.attach.engineURL, r.attach.peer = source.Addresses()
	r.sources, r.options.Workers = []client.Source{source}, 1
	r.options.Reproduce = reproducer(r.cmd.Flags(), map[string][]string{
		source.Name(): attachFlags(r.attach.engineURL, r.attach.secretFile, r.attach.peer),
	})
	return nil
}

func attachFlags(engineURL, secretFile, peer string) []string {
	return redacted([]string{"--attach", engineURL, "--jwt-secret", secretFile, "--enode", peer})
}

// workersFor gives embedded clients more workers than there are cores, since a
// test waits between its messages. Other clients fill those gaps by booting.
func workersFor(choices []clientChoice) int {
	const most = 32 // Each worker is a process of some hundred megabytes.
	workers := runtime.GOMAXPROCS(0)
	if len(choices) == 1 && choices[0].profile == nil {
		workers *= 2
	}
	return min(workers, most)
}
