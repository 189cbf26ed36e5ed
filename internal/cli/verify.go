package cli

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"assay/internal/pbs"
	"assay/internal/pbs/devnet/kurtosis"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/validatorlist"
	"assay/internal/pbs/verify"
	"assay/internal/verdict"
)

func newVerify() *cobra.Command {
	var config pbs.VerifyConfig
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check your validators, or the relays and sidecar of a running network",
		Long: `Check that blocks get from the relays, through the sidecar, onto the chain. With --validators,
check that your validators are registered with the relays, propose their blocks, and are paid.
assay only reads from the services that you give it.

Each line of the result is one check, and "assay checks" lists them all. Only checks of tier 1 can
fail the run. The exit code is 0 for a pass, 1 for a failure, and 2 if assay could not tell.`,
		Example: `  assay verify --beacon localhost:5052 --relay https://relay.example --validators keys.txt
  assay verify --beacon localhost:5052 --relay https://relay.example --validators keys.txt --watch
  assay verify --beacon localhost:5052 --relay https://relay.example --slots 9000..9064
  assay verify --enclave CB-Testnet --config cb-mux.yml --output-dir results
  assay verify --replay results/CB-Testnet.evidence.json --mev-threshold 0.9`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			for _, pair := range [][2]string{{"fee-recipient", "validators"}, {"gas-limit", "validators"}, {"metrics-port", "watch"}} {
				if cmd.Flags().Changed(pair[0]) && !cmd.Flags().Changed(pair[1]) {
					return fmt.Errorf("--%s needs --%s", pair[0], pair[1])
				}
			}
			return pbs.Verify(cmd.Context(), &config)
		},
	}
	addVerifyFlags(cmd, &config)
	return cmd
}

func addVerifyFlags(cmd *cobra.Command, c *pbs.VerifyConfig) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var(&parsedValue[kurtosis.Enclave]{&c.Enclave, kurtosis.ParseEnclave, "name", ""}, "enclave", "find the beacon node, relays and other services in this Kurtosis enclave, instead of giving their URLs")
	flags.StringVar(&c.Beacon, "beacon", "", "the `URL` of a beacon node's API")
	flags.StringArrayVar(&c.Relays, "relay", nil, "the `URL` of a relay; give the flag once for each relay")
	flags.StringVar(&c.Execution, "execution", "", "the `URL` of an execution client's JSON-RPC API; without it, payments are not checked")
	flags.StringArrayVar(&c.Metrics, "cb-metrics", nil, "the `URL` of Commit-Boost's metrics (repeatable)")
	flags.StringArrayVar(&c.LogFiles, "cb-log", nil, "Commit-Boost's log `file`, in text or JSON (repeatable)")
	flags.StringVar(&c.Signer, "signer", "", "the `URL` of Commit-Boost's signer; to log in, set the environment variable "+pbs.JWTVariable+" to MODULE_ID=secret")
	flags.StringVar(&c.SidecarConfig, "config", "", "Commit-Boost's TOML config `file`, or a Kurtosis args-file that contains it; assay checks that each feature it turns on is really used")
	flags.StringVar(&c.Replay, "replay", "", "repeat the checks offline, on an evidence `file` that --output-dir saved")
	flags.StringVar(&c.ValidatorsFile, "validators", "", "check the validators in this `file`. It can have a public key or an index on each line, or be CSV, or be the key manager API's JSON")
	flags.Var(&parsedValue[*common.Address]{&c.Expected.FeeRecipient, validatorlist.ParseAddress, "address", ""}, "fee-recipient", "the fee recipient to expect, for each validator that has none in the file")
	flags.Var(&parsedValue[uint64]{&c.Expected.GasLimit, validatorlist.ParseGasLimit, "gas", ""}, "gas-limit", "the registered gas limit to expect, for each validator that has none in the file")
	flags.Var(relayRate(&c.Plan.RelayRate), "relay-rate", "send each relay at most this many requests a second; 0 means no limit")
	flags.BoolVar(&c.Watch, "watch", false, "check each epoch as it ends, until you stop assay. The reports of epochs that do not pass are saved in ./"+pbs.FailedEpochsDir+", or in --output-dir")
	flags.Uint16Var(&c.MetricsPort, "metrics-port", 9662, "the `port` on 127.0.0.1 at which --watch serves Prometheus metrics; 0 picks a free port")

	addWindowFlags(flags, &c.Plan)
	flags.Var(&parsedValue[*verdict.Window]{&c.Plan.Slots, parseSlots, "A..B", ""}, "slots", "check the slots from A to B; if they are in the future, assay waits for them")
	addRuleFlags(flags, &c.Plan.Rules)
	c.OverrideRules = func(stored *evidence.Rules) error { return overrideRules(flags, stored) }

	addOutputFlags(cmd, &c.Output)
	addCIFileFlags(cmd, &c.Output.JUnit, &c.Output.Markdown)
	addExpectFlag(cmd, &c.Known.File)
	flags.BoolVar(&c.LiveMetrics, "live-metrics", false, "while waiting, print each increase of Commit-Boost's counters")
	flags.BoolVar(&c.ShowLogs, "show-logs", false, "print Commit-Boost's logs, and run no check")
	flags.BoolVarP(&c.Verbose, "verbose", "v", false, "print each request to a beacon node, relay or sidecar")

	for _, source := range []string{"beacon", "relay", "execution", "cb-metrics", "cb-log", "signer"} {
		cmd.MarkFlagsMutuallyExclusive("enclave", source)
	}
	for _, live := range []string{"enclave", "beacon", "relay", "execution", "cb-metrics", "cb-log", "signer", "config", "target-epoch", "min-epochs", "slots", "show-logs", "validators", "watch", "relay-rate"} {
		cmd.MarkFlagsMutuallyExclusive("replay", live)
	}
	cmd.MarkFlagsMutuallyExclusive("slots", "target-epoch")
	cmd.MarkFlagsMutuallyExclusive("slots", "min-epochs")
	for _, ofVerdict := range []string{"json", "junit", "markdown", "expect"} {
		cmd.MarkFlagsMutuallyExclusive("show-logs", ofVerdict)
	}
	for _, ofOneWindow := range []string{"enclave", "slots", "min-epochs", "show-logs", "html", "junit", "markdown"} {
		cmd.MarkFlagsMutuallyExclusive("watch", ofOneWindow)
	}
	cmd.MarkFlagsMutuallyExclusive("validators", "builder-threshold")
	complete(cmd, "gate", verdict.GateDefault, verdict.GateTier1)
	cobra.CheckErr(cmd.MarkFlagFilename("config", "toml", "yml", "yaml"))
}

// relayRate also sets the default.
func relayRate(target *int) *parsedValue[int] {
	*target = 10
	parse := func(text string) (int, error) {
		rate, err := strconv.ParseUint(text, 10, 16)
		if err != nil {
			return 0, fmt.Errorf("want a whole number from 0 to %d", math.MaxUint16)
		}
		return int(rate), nil
	}
	return &parsedValue[int]{target, parse, "int", strconv.Itoa(*target)}
}

// addWindowFlags also gives the plan its defaults.
func addWindowFlags(flags *pflag.FlagSet, plan *verify.Plan) {
	plan.Timeout, plan.Rules = time.Hour, evidence.DefaultRules()
	plan.TargetEpoch, plan.OrLatest = 7, true
	parseEpoch := func(text string) (uint32, error) {
		plan.OrLatest = false
		epoch, err := strconv.ParseUint(text, 0, 32)
		return uint32(epoch), errors.Unwrap(err)
	}
	flags.Var(&parsedValue[uint32]{&plan.TargetEpoch, parseEpoch, "epoch", ""}, "target-epoch", "the first epoch to check. By default, assay checks the latest complete epochs, but on a new chain it waits for epoch 7")
	flags.Uint32Var(&plan.Epochs, "min-epochs", 2, "how many `epochs` to check; 0 checks only the current slot, without waiting")
	flags.Var(seconds(&plan.Timeout, false), "timeout", "how long to wait for the last slot to check")
}

// addRuleFlags takes the rules' present values as the defaults.
func addRuleFlags(flags *pflag.FlagSet, rules *evidence.Rules) {
	gate := oneOf(&rules.Gate, verdict.GateDefault, verdict.GateTier1)
	gate.text = "" // Help would end with "(default default)".
	flags.Var(gate, "gate", "which results of a tier-1 check fail the run. By default, a FAIL does, and so does a WARN that is marked as an anomaly (something misbehaved) or as inconclusive (there was nothing to measure). With --gate tier1, only a FAIL does")
	flags.BoolVar(&rules.RequireFeatureProof, "require-feature-proof", rules.RequireFeatureProof, "with --gate tier1, also fail if a tier-1 check is inconclusive")
	flags.BoolVar(&rules.Strict, "strict", rules.Strict, "fail instead of warning if one of your blocks is built locally, a relay answers 5xx, no relay bids, submitBlindedBlock never succeeds, or a Gloas payload is late or not built on")
	flags.BoolVar(&rules.SkipFinality, "skip-finalization-check", rules.SkipFinality, "do not check that the chain finalizes")
	flags.Var(threshold(&rules.MinMEVRate, &rules.Given.MEV, "share", 1), "mev-threshold", "fail if the share of blocks that came from a relay is below this")
	flags.Var(threshold(&rules.MinBuilderRate, &rules.Given.Builder, "share", 1), "builder-threshold", "from the Gloas fork on, fail if the share of blocks that came from a builder is below this")
	flags.Var(threshold(&rules.MaxMissedRate, &rules.Given.Missed, "share", 1), "missed-threshold", "fail if the share of missed slots is this or more")
	flags.Var(threshold(&rules.Max5xxRate, &rules.Given.HTTP5xx, "share", 1), "5xx-threshold", "fail if the share of 5xx among the relays' answers is above this")
	flags.Var(threshold(&rules.MaxLatencyMillis, &rules.Given.Latency, "ms", float64(time.Hour.Milliseconds())), "latency-threshold", "fail if the relays' p95 latency is this or more")
	for _, name := range []string{"mev-threshold", "missed-threshold", "latency-threshold"} {
		flag := flags.Lookup(name)
		flag.Usage += ". Without this flag, assay uses " + flag.DefValue + " and only warns"
		flag.DefValue = "0" // The help then shows no default.
	}
}

// overrideRules applies the flags that were given, and leaves the other rules as stored.
func overrideRules(given *pflag.FlagSet, rules *evidence.Rules) (err error) {
	stored := pflag.NewFlagSet("", pflag.ContinueOnError)
	addRuleFlags(stored, rules)
	stored.VisitAll(func(rule *pflag.Flag) {
		if flag := given.Lookup(rule.Name); flag.Changed {
			err = errors.Join(err, rule.Value.Set(flag.Value.String()))
		}
	})
	return err
}

// threshold also notes that the user gave it.
func threshold(target *float64, given *bool, kind string, most float64) *parsedValue[float64] {
	parse := func(text string) (float64, error) {
		value, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(value) || value < 0 || value > most {
			return 0, fmt.Errorf("want a number from 0 to %.0f", most)
		}
		*given = true
		return value, nil
	}
	return &parsedValue[float64]{target, parse, kind, strconv.FormatFloat(*target, 'f', -1, 64)}
}

// slotRange stops at 12 digits, where a slot's time still fits a clock.
var slotRange = regexp.MustCompile(`^(\d{1,12})\.\.(\d{1,12})$`)

func parseSlots(text string) (*verdict.Window, error) {
	match := slotRange.FindStringSubmatch(strings.ReplaceAll(text, " ", ""))
	if match == nil {
		return nil, errors.New("want two slots, such as 224..288")
	}
	start, _ := strconv.ParseUint(match[1], 10, 64) // The pattern admits nothing else.
	end, _ := strconv.ParseUint(match[2], 10, 64)
	window := verdict.Window{Start: start, End: end}
	return &window, verify.CheckWindow(window)
}
