package cli

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"assay/internal/wirex"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/network"
	"assay/internal/wirex/peer"
)

// wirexFlags are the flags of assay wirex. Those that upstream's simulator has
// keep their names and meanings.
type wirexFlags struct {
	inputs  []string
	limit   string
	forks   []string
	formats []string
	list    bool

	syncLoopMillis uint
	options        wirex.Options
	output         output
}

func (f *wirexFlags) addTo(cmd *cobra.Command) {
	f.options = wirex.DefaultOptions()
	f.options.Workers = autoWorkers()
	options, flags := &f.options, cmd.Flags()
	flags.SortFlags = false

	flags.StringArrayVar(&f.inputs, "input", nil, "a fixture file, folder or .tar.gz at this `path`; repeatable (default: the built-in suite)")
	flags.StringVar(&f.limit, "sim.limit", "", "run tests whose id matches this `regexp`, or holds the text after \"id:\"")
	flags.StringSliceVar(&f.forks, "fork", nil, "run only these `forks` and the transitions to them")
	flags.StringSliceVar(&f.formats, "format", nil, "run only these fixture `formats`, and a test in each that holds it")
	flags.BoolVar(&f.list, "list", false, "print the ids of the selected tests, and run none")
	flags.VarP(&parsedValue[int]{&options.Workers, parseWorkers, "count", "auto"}, "numprocesses", "n", "tests to run at once")
	f.output.addFlags(cmd)
	flags.BoolVar(&options.Timing, "timing-data", false, "print and store how long each phase of each test took")

	flags.Var(oneOf(&options.AccessLists, wirex.Withhold, wirex.Serve, wirex.Both), "wirex-bals", "block access lists: withhold, serve or both")
	flags.Var(&parsedValue[[]uint]{&options.EthVersions, parseEthVersion, "version", "auto"}, "wirex-eth-version", "offer only this eth version, 68 to 72")
	flags.IntVar(&options.MinBlocks, "wirex-min-blocks", options.MinBlocks, "skip post-merge chains with fewer blocks, sync target included")
	flags.BoolVar(&options.Unsorted, "wirex-no-sort-by-chain-length", false, "run a group's tests in file order")
	flags.Var(seconds(&options.SyncTimeout, true), "wirex-sync-timeout", "time for a verdict; 0 for no limit")
	flags.Var(seconds(&options.VerdictGrace, true), "wirex-verdict-grace", "time for a verdict once every block is served; 0 for no limit")
	flags.Var(seconds(&options.AnnounceInterval, false), "wirex-announce-interval", "time between announcements of a payload")
	flags.Var(seconds(&options.PreMergeAnnounceInterval, false), "wirex-pre-merge-announce-interval", "time between announcements of a head by its hash")
	flags.Var(seconds(&options.PollInterval, false), "wirex-poll-interval", "longest time between looks at a syncing client")
	flags.UintVar(&f.syncLoopMillis, "wirex-sync-loop-interval", 10, "`milliseconds` between runs of a client's sync timer, where it has one; 0 to leave it")

	complete(cmd, "fork", network.ForkNames()...)
	complete(cmd, "format", fixture.Formats...)
	complete(cmd, "wirex-bals", wirex.Withhold, wirex.Serve, wirex.Both)
	complete(cmd, "wirex-eth-version", "auto", "68", "69", "70", "71", "72")
}

// autoWorkers is more than the cores, since a test waits between its messages.
func autoWorkers() int {
	const most = 32 // Each worker is a process of some hundred megabytes.
	return min(runtime.GOMAXPROCS(0)*3/2, most)
}

// parseWorkers takes what pytest-xdist takes, where 0 means no parallelism.
func parseWorkers(text string) (int, error) {
	if text == "auto" || text == "logical" {
		return autoWorkers(), nil
	}
	workers, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return 0, errors.New(`want a number, or "auto"`)
	}
	return max(int(workers), 1), nil
}

func parseEthVersion(text string) ([]uint, error) {
	if text == "auto" {
		return peer.Versions, nil
	}
	version, _ := strconv.ParseUint(strings.TrimPrefix(text, "eth/"), 10, 8)
	if !slices.Contains(peer.Versions, uint(version)) {
		return nil, fmt.Errorf(`want "auto" or one of %v`, peer.Versions)
	}
	return []uint{uint(version)}, nil
}

func (f *wirexFlags) selection() (*fixture.Selection, error) {
	selection := new(fixture.Selection)
	limit := f.limit
	if rest, found := strings.CutPrefix(limit, "collectonly"); found && (rest == "" || rest[0] == ':') {
		f.list, limit = true, strings.TrimPrefix(rest, ":")
	}
	if limit != "" {
		if err := selection.LimitTo(limit); err != nil {
			return nil, fmt.Errorf("--sim.limit: %w", err)
		}
	}
	for _, name := range f.forks {
		if err := selection.AddFork(name); err != nil {
			return nil, fmt.Errorf("--fork: %w", err)
		}
	}
	for _, name := range f.formats {
		format, err := fixture.ParseFormat(name)
		if err != nil {
			return nil, fmt.Errorf("--format: %w", err)
		}
		selection.Formats = append(selection.Formats, format)
	}
	return selection, nil
}

// reproducer gives the command that reruns a job with the same protocol settings.
func reproducer(flags *pflag.FlagSet) func(*wirex.Job) string {
	var settings []string
	flags.Visit(func(flag *pflag.Flag) {
		if strings.HasPrefix(flag.Name, "wirex-") && flag.Name != "wirex-bals" {
			settings = append(settings, "--"+flag.Name+"="+flag.Value.String())
		}
	})
	return func(job *wirex.Job) string {
		words := []string{"assay", "wirex"}
		if job.Entry.Input != "" {
			words = append(words, "--input", job.Entry.Input)
		}
		if job.AccessLists == wirex.Serve {
			words = append(words, "--wirex-bals=serve")
		}
		words = append(words, settings...)
		// The id always needs quoting, and reads best inside one pair of quotes.
		return shellquote.Join(words...) + " --sim.limit '" + strings.ReplaceAll("id:"+job.Entry.ID, "'", `'\''`) + "'"
	}
}
