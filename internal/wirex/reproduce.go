package wirex

import (
	"slices"

	"github.com/kballard/go-shellquote"

	"assay/internal/wirex/fixture"
	"assay/internal/wirex/mode"
)

// commandFor gives the command that selects a test, with more flags.
func commandFor(entry *fixture.Entry, flags []string) string {
	words := []string{"assay", "wirex"}
	if entry.Input != "" {
		words = append(words, "--input", entry.Input)
	}
	return shellquote.Join(append(words, flags...)...) + " " + entry.LimitFlag()
}

// reproducer gives the command that reruns a job on its client, with the same
// protocol settings.
func (c *Config) reproducer(clientFlags map[string][]string) func(*Job) string {
	var settings []string
	for _, flag := range c.flagsThat(isSetting) {
		settings = append(settings, "--"+flag.Name+"="+flag.Value)
	}
	return func(job *Job) string {
		words := slices.Concat(clientFlags[job.Client.Name()], settings)
		if job.Mode.AccessLists == mode.Serve {
			words = append(words, "--wirex-bals=serve")
		}
		if job.Mode.Name != c.DefaultMode() {
			words = append(words, "--mode="+job.Mode.Name)
		}
		return commandFor(job.Entry, words)
	}
}
