package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"assay/internal/devp2p"
	"assay/internal/verdict"
	"assay/internal/wirex"
	"assay/internal/wirex/mode"
)

// wirexFlags are the flags of assay wirex. Those that upstream's simulator has
// keep their names and meanings.
type wirexFlags struct {
	testFlags
	clientFlags
	attach struct{ engineURL, secretFile, peer string }

	modes       []string
	list        bool
	noTimeouts  bool
	expectFile  string
	rerunReport string
	resumeDir   string
	shard       *verdict.Shard

	options wirex.Options
	output  output
}

// autoWorkers stands for a number that suits the machine and the clients.
const autoWorkers = 0

func (f *wirexFlags) addTo(cmd *cobra.Command) {
	f.options = wirex.DefaultOptions()
	f.options.Workers = autoWorkers
	options, flags := &f.options, cmd.Flags()

	f.testFlags.addTo(cmd)
	flags.StringSliceVar(&f.modes, "mode", []string{mode.Default}, "how to deliver the tests: `modes` out of "+strings.Join(mode.Names(), ", ")+", or all")
	flags.BoolVar(&f.list, "list", false, "print the ids of the selected tests, and run none")
	f.clientFlags.addTo(cmd, "test this client, as `NAME[=BINARY]`; repeatable (default: embedded)")
	flags.StringVar(&f.attach.engineURL, "attach", "", "test the running client whose Engine API is at this `URL`, or host:port")
	flags.StringVar(&f.attach.secretFile, "jwt-secret", "", "the `file` with the attached client's JWT secret")
	flags.StringVar(&f.attach.peer, "enode", "", "the attached client's enode, or the JSON-RPC `URL` at which to ask for it")
	flags.BoolVar(&f.noTimeouts, "no-timeouts", false, "wait without limit, as for a client under a debugger")
	flags.VarP(&parsedValue[int]{&options.Workers, parseWorkers, "count", "auto"}, "numprocesses", "n", "tests to run at once")

	flags.StringVar(&f.expectFile, "expect", "", "do not fail on the known failures in this YAML `file`")
	flags.StringVar(&f.rerunReport, "rerun-failed", "", "run only what failed in this `report`")
	flags.IntVar(&options.Confirm, "confirm", 0, "repeat each failure `N` times on a fresh client")
	flags.StringVar(&f.resumeDir, "resume", "", "finish the run that had this output `folder`")
	flags.Var(&parsedValue[*verdict.Shard]{&f.shard, parseShard, "I/N", ""}, "shard", "run part I of N, from 1; auto/N takes I from a Kubernetes Indexed Job")
	f.output.addWirexFlags(cmd)
	flags.BoolVar(&options.Timing, "timing-data", false, "print and store how long each phase of each test took")

	flags.Var(oneOf(&options.AccessLists, mode.Withhold, mode.Serve, mode.Both), "wirex-bals", "block access lists: withhold, serve or both")
	flags.Var(&parsedValue[[]uint]{&options.EthVersions, parseEthVersion, "version", "auto"}, "wirex-eth-version", "offer only this eth version, 68 to 72")
	flags.IntVar(&options.MinBlocks, "wirex-min-blocks", options.MinBlocks, "skip post-merge chains with fewer blocks, sync target included")
	flags.BoolVar(&options.Unsorted, "wirex-no-sort-by-chain-length", false, "run a group's tests in file order")
	flags.Var(seconds(&options.SyncTimeout, true), "wirex-sync-timeout", "time for a verdict; 0 for no limit")
	flags.Var(seconds(&options.VerdictGrace, true), "wirex-verdict-grace", "time for a verdict once every block is served; 0 for no limit")
	flags.Var(seconds(&options.AnnounceInterval, false), "wirex-announce-interval", "time between announcements of a payload")
	flags.Var(seconds(&options.PreMergeAnnounceInterval, false), "wirex-pre-merge-announce-interval", "time between announcements of a head by its hash")
	flags.Var(seconds(&options.PollInterval, false), "wirex-poll-interval", "time between looks at a syncing client")

	complete(cmd, "mode", append(mode.Names(), "all")...)
	complete(cmd, "wirex-bals", mode.Withhold, mode.Serve, mode.Both)
	complete(cmd, "wirex-eth-version", "auto", "68", "69", "70", "71", "72")
	cobra.CheckErr(cmd.MarkFlagDirname("resume"))
	cmd.MarkFlagsRequiredTogether("attach", "jwt-secret", "enode")
	cmd.MarkFlagsMutuallyExclusive("attach", "client")
	cmd.MarkFlagsMutuallyExclusive("attach", "client-profile")
	cmd.MarkFlagsMutuallyExclusive("attach", "confirm")
	cmd.MarkFlagsMutuallyExclusive("list", "json")
	cmd.MarkFlagsMutuallyExclusive("list", "resume")
}

// parseWorkers takes what pytest-xdist takes, where 0 means no parallelism.
func parseWorkers(text string) (int, error) {
	if text == "auto" || text == "logical" {
		return autoWorkers, nil
	}
	workers, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return 0, errors.New(`want a number, or "auto"`)
	}
	return max(int(workers), 1), nil
}

func parseEthVersion(text string) ([]uint, error) {
	if text == "auto" {
		return devp2p.EthVersions, nil
	}
	version, _ := strconv.ParseUint(strings.TrimPrefix(text, "eth/"), 10, 8)
	if !slices.Contains(devp2p.EthVersions, uint(version)) {
		return nil, fmt.Errorf(`want "auto" or one of %v`, devp2p.EthVersions)
	}
	return []uint{uint(version)}, nil
}

func parseShard(text string) (*verdict.Shard, error) {
	indexText, countText, _ := strings.Cut(text, "/")
	first := uint64(1)
	if indexText == "auto" {
		// An Indexed Job counts its pods from 0, and does not tell them how many there are.
		if indexText, first = os.Getenv("JOB_COMPLETION_INDEX"), 0; indexText == "" {
			return nil, errors.New("JOB_COMPLETION_INDEX is not set, as it is in a Kubernetes Indexed Job")
		}
	}
	index, indexErr := strconv.ParseUint(indexText, 10, 16)
	count, countErr := strconv.ParseUint(countText, 10, 16)
	if indexErr != nil || countErr != nil || index < first || index-first >= count {
		return nil, errors.New("want I/N with I from 1 to N, or auto/N")
	}
	return &verdict.Shard{Index: int(index - first + 1), Count: int(count)}, nil
}
