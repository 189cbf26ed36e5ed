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
	"assay/internal/redact"
	"assay/internal/verdict"
	"assay/internal/wirex"
	"assay/internal/wirex/client"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/mode"
	"assay/internal/wirex/network"
	"assay/internal/wirex/profile"
)

func newWirex() *cobra.Command {
	var config wirex.Config
	cmd := &cobra.Command{
		Use:   "wirex",
		Short: "Test execution clients by making them sync test chains over devp2p",
		Example: `  assay wirex
  assay wirex --input fixtures.tar.gz --fork Osaka --output-dir results
  assay wirex --input tests@latest --client geth --client reth=target/release/reth`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("wirex takes no argument: for a corpus, give --input %s", redact.Argument(args[0]))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := restoreEarlierRun(cmd.Flags(), &config); err != nil {
				return err
			}
			// The journal stores the mode, so that a later default cannot change a resumed run.
			if err := restoreFlags(cmd.Flags(), []verdict.Flag{{Name: "mode", Value: config.DefaultMode()}}); err != nil {
				return err
			}
			config.Flags = givenFlags(cmd.Flags())
			return wirex.Run(cmd.Context(), &config)
		},
	}
	addWirexFlags(cmd, &config)
	return cmd
}

func newGenesis() *cobra.Command {
	config := wirex.GenesisConfig{Console: newConsole()}
	cmd := &cobra.Command{
		Use:     "genesis",
		Short:   "Write what a client needs for one test, and print its command line",
		Example: "  assay genesis --client reth --input fixtures --sim.limit 'id:tests/…' --output-dir debug",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return wirex.WriteGenesis(cmd.Context(), &config) },
	}
	addTestFlags(cmd, &config.Tests)
	addClientFlags(cmd, &config.Clients, "the client, as `NAME[=BINARY]`")
	cmd.Flags().StringVar(&config.Dir, "output-dir", "", "the `folder` to write")
	cobra.CheckErr(cmd.MarkFlagRequired("output-dir"))
	cobra.CheckErr(cmd.MarkFlagDirname("output-dir"))
	return cmd
}

func addTestFlags(cmd *cobra.Command, f *wirex.Tests) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&f.Inputs, "input", nil, "a fixture file, folder, archive, URL or release `name`; repeatable (default: the built-in suite)")
	flags.StringVar(&f.Limit, "sim.limit", "", "only tests whose id matches this `regexp`, or holds the text after \"id:\"")
	flags.StringSliceVar(&f.Forks, "fork", nil, "only these `forks`, and the transitions to them")
	flags.StringSliceVar(&f.Formats, "format", nil, "only these fixture `formats`; a test runs once in each")
	complete(cmd, "fork", network.ForkNames()...)
	complete(cmd, "format", fixture.Formats...)
}

func addClientFlags(cmd *cobra.Command, f *wirex.Clients, usage string) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.Specs, "client", nil, usage)
	flags.StringArrayVar(&f.ProfileFiles, "client-profile", nil, "add the client profile in this YAML `file`; repeatable")
	flags.StringArrayVar(&f.Args, "client-arg", nil, "add this `argument` to each client binary's command line, or as NAME=ARGUMENT to one client's; repeatable")
	flags.UintVar(&f.SyncLoopMillis, "wirex-sync-loop-interval", 10, "`milliseconds` between runs of a client's sync timer, where it has one; 0 to leave it")
	complete(cmd, "client", append(profile.Catalog.Names(), client.EmbeddedName)...)
}

// addWirexFlags keeps the names and meanings of the flags that upstream's simulator has.
func addWirexFlags(cmd *cobra.Command, f *wirex.Config) {
	f.Options = wirex.DefaultOptions()
	f.Workers = wirex.AutoWorkers
	options, flags := &f.Options, cmd.Flags()

	addTestFlags(cmd, &f.Tests)
	flags.StringSliceVar(&f.ModeNames, "mode", nil, "the `modes` to test in: one or more of "+strings.Join(mode.Names(), ", ")+", or all (default: all for the built-in suite, else full)")
	flags.BoolVar(&f.Quick, "quick", false, "run one test for each combination of fork, transaction types, exception, size and so on")
	flags.BoolVar(&f.List, "list", false, "print the ids of the selected tests, and run none")
	addClientFlags(cmd, &f.Clients, "test this client, as `NAME[=BINARY]`; repeatable (default: embedded)")
	flags.StringVar(&f.Attach.EngineURL, "attach", "", "test the running client whose Engine API is at this `URL`, or host:port")
	flags.StringVar(&f.Attach.SecretFile, "jwt-secret", "", "the `file` with the attached client's JWT secret")
	flags.StringVar(&f.Attach.Peer, "enode", "", "the attached client's enode, or the JSON-RPC `URL` at which to ask for it")
	flags.BoolVar(&f.NoTimeouts, "no-timeouts", false, "wait without limit, as for a client under a debugger")
	flags.VarP(&parsedValue[int]{&options.Workers, parseWorkers, "count", "auto"}, "numprocesses", "n", "tests to run at once")

	addExpectFlag(cmd, &f.ExpectFile)
	flags.StringVar(&f.RerunReport, "rerun-failed", "", "run only what failed in this `report`")
	flags.UintVar(&f.MaxFail, "maxfail", 0, "stop after `N` failures that --expect does not list")
	flags.IntVar(&options.Confirm, "confirm", 0, "repeat each failure `N` times on a fresh client")
	flags.StringVar(&f.ResumeDir, "resume", "", "finish the run that had this output `folder`")
	flags.Var(&parsedValue[*verdict.Shard]{&f.Shard, parseShard, "I/N", ""}, "shard", "run part I of N, from 1; auto/N takes I from a Kubernetes Indexed Job")
	addCIOutputFlags(cmd, &f.Output)
	flags.BoolVar(&options.Trace, "trace", false, "decode every devp2p message and Engine API call of each test, to --output-dir or else to stderr")
	flags.BoolVar(&options.Timing, "timing-data", false, "print and store how long each phase of each test took")

	flags.Var(oneOf(&options.AccessLists, mode.Withhold, mode.Serve, mode.Both), "wirex-bals", "block access lists: withhold, serve or both")
	flags.Var(&parsedValue[[]uint]{&options.EthVersions, parseEthVersion, "version", "auto"}, "wirex-eth-version", "offer only this eth version, 68 to 72")
	flags.Var(&parsedValue[[]*devp2p.Fault]{&options.Faults, mode.NamedFaults, "names", "auto"}, "wirex-faults", "in faulty mode, give every test these faults, or all; auto spreads the faults over the tests")
	flags.Var(seconds(&options.Silence, false), "wirex-silence", "in faulty mode, time for which a silent or late peer holds a request")
	flags.IntVar(&options.MinBlocks, "wirex-min-blocks", options.MinBlocks, "skip post-merge chains with fewer blocks, sync target included")
	flags.BoolVar(&options.Unsorted, "wirex-no-sort-by-chain-length", false, "run tests that share a client in file order")
	flags.Var(seconds(&options.SyncTimeout, true), "wirex-sync-timeout", "time for a verdict; 0 for no limit")
	flags.Var(seconds(&options.VerdictGrace, true), "wirex-verdict-grace", "time for a verdict once every block is served; 0 for no limit")
	flags.Var(seconds(&options.AnnounceInterval, false), "wirex-announce-interval", "time between announcements of a payload")
	flags.Var(seconds(&options.PreMergeAnnounceInterval, false), "wirex-pre-merge-announce-interval", "time between announcements of a head by its hash")
	flags.Var(seconds(&options.PollInterval, false), "wirex-poll-interval", "how often to ask whether the sync has finished")

	complete(cmd, "mode", append(mode.Names(), mode.AllName)...)
	complete(cmd, "wirex-bals", mode.Withhold, mode.Serve, mode.Both)
	complete(cmd, "wirex-eth-version", "auto", "68", "69", "70", "71", "72")
	cobra.CheckErr(cmd.MarkFlagDirname("resume"))
	cmd.MarkFlagsRequiredTogether("attach", "jwt-secret", "enode")
	cmd.MarkFlagsMutuallyExclusive("attach", "client")
	cmd.MarkFlagsMutuallyExclusive("attach", "client-profile")
	cmd.MarkFlagsMutuallyExclusive("attach", "client-arg")
	cmd.MarkFlagsMutuallyExclusive("attach", "confirm")
	cmd.MarkFlagsMutuallyExclusive("quick", "rerun-failed")
	cmd.MarkFlagsMutuallyExclusive("list", "json")
	cmd.MarkFlagsMutuallyExclusive("list", "resume")
}

// parseWorkers takes what pytest-xdist takes, where 0 means no parallelism.
func parseWorkers(text string) (int, error) {
	if text == "auto" || text == "logical" {
		return wirex.AutoWorkers, nil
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
