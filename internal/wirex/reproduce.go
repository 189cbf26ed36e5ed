package wirex

import (
	"slices"
	"strings"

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
	// The id always needs quoting, and reads best inside one pair of quotes.
	return shellquote.Join(append(words, flags...)...) + " --sim.limit '" + strings.ReplaceAll("id:"+entry.ID, "'", `'\''`) + "'"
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
		if label := job.Mode.Label(); label != "" {
			words = append(words, "--mode="+label)
		}
		return commandFor(job.Entry, words)
	}
}
