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
		Long: `Test execution clients by making them sync test chains over devp2p.

assay starts the client, and acts as both its consensus client and its peers. A test is a genesis
and a chain of blocks. A mode is one way to use that chain, such as a full sync or a reorg.
With no flags, assay runs its built-in tests on the go-ethereum that is built into it.

The exit code is 0 if the client passes, 1 if it fails, and 2 if assay cannot tell.`,
		Example: `  assay wirex
  assay wirex --input fixtures.tar.gz --fork Osaka --output-dir results
  assay wirex --input tests@latest --client geth --client reth=target/release/reth`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("wirex takes no argument: to run the tests in a file or folder, give --input %s", redact.Argument(args[0]))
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
	flags.StringArrayVar(&f.Inputs, "input", nil, "run the consensus tests from this `source`: a file, folder, archive, URL, or a release such as tests@v20.0.0; repeatable (default: the built-in suite)")
	flags.StringVar(&f.Limit, "sim.limit", "", "run only the tests whose id matches this `regexp`; write id:TEXT to match TEXT literally")
	flags.StringSliceVar(&f.Forks, "fork", nil, "run only the tests of these `forks`, and of the transitions to them")
	flags.StringSliceVar(&f.Formats, "format", nil, "run only these fixture `formats`, such as blockchain_test; a test runs once in each format that you name")
	complete(cmd, "fork", network.ForkNames()...)
	complete(cmd, "format", fixture.Formats...)
}

func addClientFlags(cmd *cobra.Command, f *wirex.Clients, usage string) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.Specs, "client", nil, usage)
	flags.StringArrayVar(&f.ProfileFiles, "client-profile", nil, "load a profile, which is a YAML `file` that says how to start a client; repeatable")
	flags.StringArrayVar(&f.Args, "client-arg", nil, "add this `argument` to every client's command line; write NAME=ARGUMENT for one client only; repeatable")
	flags.UintVar(&f.SyncLoopMillis, "wirex-sync-loop-interval", 10, "set the sync timer of Nethermind and EthereumJS to this many `milliseconds`; 0 keeps the client's default")
	complete(cmd, "client", append(profile.Catalog.Names(), client.EmbeddedName)...)
}

// addWirexFlags keeps the names and meanings of the flags that upstream's simulator has.
func addWirexFlags(cmd *cobra.Command, f *wirex.Config) {
	f.Options = wirex.DefaultOptions()
	f.Workers = wirex.AutoWorkers
	options, flags := &f.Options, cmd.Flags()

	addTestFlags(cmd, &f.Tests)
	flags.StringSliceVar(&f.ModeNames, "mode", nil, "the `modes` to test in: one or more of "+strings.Join(mode.Names(), ", ")+", or all (default: all for the built-in suite, full with --input or --attach)")
	flags.BoolVar(&f.Quick, "quick", false, "run only a sample of the tests: one for each combination of fork, transaction types, expected exception and size")
	flags.BoolVar(&f.List, "list", false, "print the ids of the selected tests, and run none")
	addClientFlags(cmd, &f.Clients, "the client to test, as `NAME[=BINARY]`, such as geth or reth=target/release/reth; repeatable (default: embedded, the go-ethereum that is built into assay)")
	flags.StringVar(&f.Attach.EngineURL, "attach", "", "test a client that is already running, with its Engine API at this `URL` or host:port; needs --jwt-secret and --enode")
	flags.StringVar(&f.Attach.SecretFile, "jwt-secret", "", "the `file` with the attached client's JWT secret")
	flags.StringVar(&f.Attach.Peer, "enode", "", "the attached client's enode `URL`, or a JSON-RPC URL that answers admin_nodeInfo")
	flags.BoolVar(&f.NoTimeouts, "no-timeouts", false, "wait for the client without any time limit, for example while it is in a debugger")
	flags.VarP(&parsedValue[int]{&options.Workers, parseWorkers, "count", "auto"}, "numprocesses", "n", "how many tests to run at once")

	addExpectFlag(cmd, &f.ExpectFile)
	flags.StringVar(&f.RerunReport, "rerun-failed", "", "run only the tests that failed in this `report` (a report.json, or its folder)")
	flags.UintVar(&f.MaxFail, "maxfail", 0, "stop after `N` failures that --expect does not list")
	flags.IntVar(&options.Confirm, "confirm", 0, "repeat each failed test `N` times on a new client, to tell whether the failure is flaky")
	flags.StringVar(&f.ResumeDir, "resume", "", "finish the interrupted run that had this `folder` as its --output-dir")
	flags.Var(&parsedValue[*verdict.Shard]{&f.Shard, parseShard, "I/N", ""}, "shard", "split the tests into N parts and run part I, counting from 1; auto/N takes I from a Kubernetes Indexed Job")
	addCIOutputFlags(cmd, &f.Output)
	flags.BoolVar(&options.Trace, "trace", false, "write every devp2p message and Engine API call, decoded, to files in --output-dir, or to stderr if that is not set")
	flags.BoolVar(&options.Timing, "timing-data", false, "print and store how long each phase of each test took")

	flags.Var(oneOf(&options.AccessLists, mode.Withhold, mode.Serve, mode.Both), "wirex-bals", "what peers do with block access lists: withhold, serve, or both, which runs each test once in each way")
	flags.Var(&parsedValue[[]uint]{&options.EthVersions, parseEthVersion, "version", "auto"}, "wirex-eth-version", "offer only this version of the eth protocol, from 68 to 72; auto offers them all")
	flags.Var(&parsedValue[[]*devp2p.Fault]{&options.Faults, mode.NamedFaults, "names", "auto"}, "wirex-faults", "the faults that peers send in the mode faulty: a list of names, or all; auto gives each test a few")
	flags.Var(seconds(&options.Silence, false), "wirex-silence", "how long a silent or late peer leaves a request unanswered, in the mode faulty")
	flags.IntVar(&options.MinBlocks, "wirex-min-blocks", options.MinBlocks, "skip post-merge chains of fewer than `N` blocks, counting the empty block that assay adds on top")
	flags.BoolVar(&options.Unsorted, "wirex-no-sort-by-chain-length", false, "run the tests that share a client in the order of their files, instead of the shortest chain first")
	flags.Var(seconds(&options.SyncTimeout, true), "wirex-sync-timeout", "how long the client has to answer VALID or INVALID; 0 for no limit")
	flags.Var(seconds(&options.VerdictGrace, true), "wirex-verdict-grace", "how long the client has to answer after it has fetched every block; 0 for no limit")
	flags.Var(seconds(&options.AnnounceInterval, false), "wirex-announce-interval", "how often to repeat forkchoiceUpdated during a sync")
	flags.Var(seconds(&options.PreMergeAnnounceInterval, false), "wirex-pre-merge-announce-interval", "how often to repeat forkchoiceUpdated for a head that has no payload, as before the merge")
	flags.Var(seconds(&options.PollInterval, false), "wirex-poll-interval", "how often to ask the client whether its sync has finished")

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
			return nil, errors.New("auto/N needs JOB_COMPLETION_INDEX, which Kubernetes sets in an Indexed Job")
		}
	}
	index, indexErr := strconv.ParseUint(indexText, 10, 16)
	count, countErr := strconv.ParseUint(countText, 10, 16)
	if indexErr != nil || countErr != nil || index < first || index-first >= count {
		return nil, errors.New("want I/N with I from 1 to N, or auto/N")
	}
	return &verdict.Shard{Index: int(index - first + 1), Count: int(count)}, nil
}
