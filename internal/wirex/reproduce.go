package wirex

import (
	"slices"

	"github.com/kballard/go-shellquote"

	"assay/internal/each"
	"assay/internal/verdict"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/mode"
)

// commandFor gives the command that selects some tests, with more flags.
func commandFor(entries []*fixture.Entry, flags []string) string {
	words := []string{"assay", "wirex"}
	for _, entry := range entries {
		if entry.Input != "" && !slices.Contains(words[2:], entry.Input) {
			words = append(words, "--input", entry.Input)
		}
	}
	return shellquote.Join(append(words, flags...)...) + " " + fixture.LimitFlag(entries...)
}

func entriesOf(jobs []*Job) []*fixture.Entry {
	return each.Map(jobs, func(job *Job) *fixture.Entry { return job.Entry })
}

// reproducer gives the command that reruns jobs on their client, with the same
// protocol settings.
func (c *Config) reproducer(clientFlags map[string][]string) func([]*Job) string {
	settings := each.Map(c.flagsThat(isSetting), func(flag verdict.Flag) string { return "--" + flag.Name + "=" + flag.Value })
	return func(jobs []*Job) string {
		job := jobs[0]
		words := slices.Concat(clientFlags[job.Client.Name()], settings)
		if job.Mode.AccessLists == mode.Serve {
			words = append(words, "--wirex-bals=serve")
		}
		if job.Mode.Name != c.DefaultMode() {
			words = append(words, "--mode="+job.Mode.Name)
		}
		if len(jobs) > 1 {
			words = append(words, "-n1")
		}
		return commandFor(entriesOf(jobs), words)
	}
}
