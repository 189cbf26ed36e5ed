package hive

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"assay/internal/wirex/fixture"
)

// invocation is how Hive was started.
type invocation struct {
	Command []string `json:"command"`
	// Clients is filled in from --client too, if there is no client file.
	Clients    []clientBuild `json:"clientFile"`
	ClientFile string        `json:"clientFilePath"`
}

type clientBuild struct {
	Client    string `json:"client"`
	Nametag   string `json:"nametag"`
	BuildArgs struct {
		Tag string `json:"tag"`
	} `json:"build_args"`
}

// IsDev reports whether Hive runs with --dev, where the user starts assay.
func (s *Simulator) IsDev() bool {
	return slices.ContainsFunc(s.started.Command, func(word string) bool {
		return slices.Contains([]string{"-dev", "--dev", "-dev=true", "--dev=true"}, word)
	})
}

// RerunCommand is the hive command that runs tests again on one client. It
// repeats only what that takes, as Hive's other arguments may hold secrets.
func (s *Simulator) RerunCommand(client, mode string, entries []*fixture.Entry) string {
	words := []string{"./hive", "--sim", cmp.Or(s.started.lastValue("sim"), "assay")}
	if len(s.started.Command) > 0 {
		words[0] = s.started.Command[0]
	}
	words = append(words, s.started.clientFlags(client)...)
	if entry := entries[0]; entry.Input != "" {
		words = append(words, "--sim.buildarg", "fixtures="+entry.Input)
	}
	words = append(words, "--sim.buildarg", "modes="+mode)
	if s.syncLoopMillis != defaultSyncLoopMillis {
		words = append(words, "--sim.buildarg", "sync_loop_interval_ms="+strconv.FormatUint(uint64(s.syncLoopMillis), 10))
	}
	return shellquote.Join(words...) + " " + fixture.LimitFlag(entries...)
}

// clientFlags select the same build again. Its name alone does not: Hive calls
// reth_nightly just reth, unless the run has a second reth.
func (i *invocation) clientFlags(name string) []string {
	if i.ClientFile != "" {
		return []string{"--client-file", i.ClientFile, "--client", name}
	}
	for _, build := range i.Clients {
		if build.Client == name && build.Nametag == "" && build.BuildArgs.Tag != "" {
			return []string{"--client", name + "_" + build.BuildArgs.Tag}
		}
	}
	return []string{"--client", name}
}

// lastValue reads a flag as Go's flag package does.
func (i *invocation) lastValue(flag string) (value string) {
	for n, word := range i.Command {
		switch name, inline, hasInline := strings.Cut(word, "="); {
		case name != "-"+flag && name != "--"+flag:
		case hasInline:
			value = inline
		case n+1 < len(i.Command):
			value = i.Command[n+1]
		}
	}
	return value
}
