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
		Short: "Check a running network's builder pipeline, or your validators on it",
		Example: `  assay verify --enclave CB-Testnet --config cb-mux.yml --output-dir results
  assay verify --beacon localhost:5052 --relay https://relay.example --slots 9000..9064
  assay verify --beacon localhost:5052 --relay https://relay.example --validators keys.txt --watch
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
	flags.Var(&parsedValue[kurtosis.Enclave]{&c.Enclave, kurtosis.ParseEnclave, "name", ""}, "enclave", "find every source in this Kurtosis enclave")
	flags.StringVar(&c.Beacon, "beacon", "", "a beacon node's `URL`")
	flags.StringArrayVar(&c.Relays, "relay", nil, "a relay's `URL` (repeatable)")
	flags.StringVar(&c.Execution, "execution", "", "the `URL` of an execution client's JSON-RPC API, which shows what each block paid")
	flags.StringArrayVar(&c.Metrics, "cb-metrics", nil, "the `URL` of Commit-Boost's metrics (repeatable)")
	flags.StringArrayVar(&c.LogFiles, "cb-log", nil, "Commit-Boost's log `file`, in text or JSON (repeatable)")
	flags.StringVar(&c.Signer, "signer", "", "the `URL` of Commit-Boost's signer; "+pbs.JWTVariable+" holds MODULE_ID=secret")
	flags.StringVar(&c.SidecarConfig, "config", "", "Commit-Boost's TOML `file`, or a Kurtosis args-file: each feature that it turns on must be seen to work")
	flags.StringVar(&c.Replay, "replay", "", "check this stored evidence `file` again, offline")
	flags.StringVar(&c.ValidatorsFile, "validators", "", "judge only the validators in this `file`: public keys or indices, one a line, as CSV or as the key manager API's JSON")
	flags.Var(&parsedValue[*common.Address]{&c.Expected.FeeRecipient, validatorlist.ParseAddress, "address", ""}, "fee-recipient", "the fee recipient that they should have, unless the file gives one")
	flags.Var(&parsedValue[uint64]{&c.Expected.GasLimit, validatorlist.ParseGasLimit, "gas", ""}, "gas-limit", "the gas limit that they should register, unless the file gives one")
	flags.Var(relayRate(&c.Plan.RelayRate), "relay-rate", "the most requests a second to each relay; 0 is no limit")
	flags.BoolVar(&c.Watch, "watch", false, "judge epoch after epoch until stopped, and keep the evidence of those that fail in --output-dir (default "+pbs.FailedEpochsDir+")")
	flags.Uint16Var(&c.MetricsPort, "metrics-port", 9662, "the `port` on 127.0.0.1 at which --watch serves Prometheus metrics; 0 is any free one")

	addWindowFlags(flags, &c.Plan)
	flags.Var(&parsedValue[*verdict.Window]{&c.Plan.Slots, parseSlots, "A..B", ""}, "slots", "the window in slots, past or to come")
	addRuleFlags(flags, &c.Plan.Rules)
	c.OverrideRules = func(stored *evidence.Rules) error { return overrideRules(flags, stored) }

	addOutputFlags(cmd, &c.Output)
	addCIFileFlags(cmd, &c.Output.JUnit, &c.Output.Markdown)
	addExpectFlag(cmd, &c.Known.File)
	flags.BoolVar(&c.LiveMetrics, "live-metrics", false, "show Commit-Boost's counters as they grow")
	flags.BoolVar(&c.ShowLogs, "show-logs", false, "print Commit-Boost's logs, and run no check")
	flags.BoolVarP(&c.Verbose, "verbose", "v", false, "show every request")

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
	flags.Var(&parsedValue[uint32]{&plan.TargetEpoch, parseEpoch, "epoch", ""}, "target-epoch", "the epoch at which the window starts (default 7, or on an older chain the latest complete epochs)")
	flags.Uint32Var(&plan.Epochs, "min-epochs", 2, "the window's length in `epochs`; 0 checks the current slot, with no wait")
	flags.Var(seconds(&plan.Timeout, false), "timeout", "how long to wait for the window's end")
}

// addRuleFlags takes the rules' present values as the defaults.
func addRuleFlags(flags *pflag.FlagSet, rules *evidence.Rules) {
	flags.Var(oneOf(&rules.Gate, verdict.GateDefault, verdict.GateTier1), "gate", "which tier-1 results fail the run: with tier1 only a FAIL; with default also a WARN that proves misbehaviour or that measured nothing")
	flags.BoolVar(&rules.RequireFeatureProof, "require-feature-proof", rules.RequireFeatureProof, "make --gate tier1 fail on an inconclusive check too")
	flags.BoolVar(&rules.Strict, "strict", rules.Strict, "fail on any 5xx from a relay, on no bids, and on no block served")
	flags.BoolVar(&rules.SkipFinality, "skip-finalization-check", rules.SkipFinality, "skip chain_finality")
	flags.Var(threshold(&rules.MinMEVRate, &rules.Given.MEV, "rate", 1), "mev-threshold", "fail if a smaller share of the blocks came from a relay; without this flag, the default limit only warns")
	flags.Var(threshold(&rules.MinBuilderRate, &rules.Given.Builder, "rate", 1), "builder-threshold", "fail if builders won a smaller share of the Gloas blocks")
	flags.Var(threshold(&rules.MaxMissedRate, &rules.Given.Missed, "rate", 1), "missed-threshold", "fail if this share of the slots is missed; without this flag, the default limit only warns")
	flags.Var(threshold(&rules.Max5xxRate, &rules.Given.HTTP5xx, "rate", 1), "5xx-threshold", "fail if a larger share of the relays' answers is 5xx")
	flags.Var(threshold(&rules.MaxLatencyMillis, &rules.Given.Latency, "ms", float64(time.Hour.Milliseconds())), "latency-threshold", "fail if the relays' p95 latency reaches this; without this flag, the default limit only warns")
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
