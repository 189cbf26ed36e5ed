package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// helpWidth is the number of columns that help fits in.
const helpWidth = 100

// flagGroup is a heading in a command's help, and the names of the flags below it.
type flagGroup struct{ title, names string }

const (
	gateFlags = "gate expect strict require-feature-proof skip-finalization-check " +
		"mev-threshold missed-threshold 5xx-threshold latency-threshold builder-threshold"
	reportFlags = "json html junit markdown"
)

// flagGroups is by command. A flag that is in no group is listed last.
var flagGroups = map[string][]flagGroup{
	"wirex": {
		{"Which tests to run", "input mode quick sim.limit fork format list rerun-failed"},
		{"Which client to test", "client client-arg client-profile attach jwt-secret enode"},
		{"Running in CI", "expect maxfail numprocesses shard resume"},
		{"Reports", "output-dir " + reportFlags},
		{"Debugging", "confirm trace timing-data no-timeouts"},
		{"What assay's peers do", "wirex-eth-version wirex-bals wirex-faults wirex-min-blocks wirex-no-sort-by-chain-length"},
		{"Timeouts and intervals", "wirex-sync-timeout wirex-verdict-grace wirex-silence wirex-poll-interval " +
			"wirex-announce-interval wirex-pre-merge-announce-interval wirex-sync-loop-interval"},
	},
	"run": {
		{"Which sidecar to test", "sidecar sidecar-arg sidecar-config sidecar-profile attach sidecar-metrics"},
		{"What to run", "case list config backend jobs"},
		{"The local chain", "fault relays subsidy window-slots slot-time fork fork-epoch beacon-node repeat"},
		{"The window in epochs", "target-epoch min-epochs timeout"},
		{"What fails a run", gateFlags},
		{"Reports and progress", "results-dir json-dir live-metrics verbose " + reportFlags},
		{"Kurtosis", "enclave enclave-prefix keep replace package target env-file skip-preflight image-download " +
			"probe-timeout launch-timeout low-mem-abort"},
	},
	"verify": {
		{"What to read", "beacon relay relay-rate execution enclave replay"},
		{"Your validators", "validators fee-recipient gas-limit"},
		{"Commit-Boost", "config cb-log cb-metrics signer show-logs"},
		{"Which slots to check", "slots target-epoch min-epochs timeout watch metrics-port"},
		{"What fails a run", gateFlags},
		{"Reports and progress", "output-dir live-metrics verbose " + reportFlags},
	},
}

// groupFlagsInHelp replaces the one list of flags in the help of every command.
func groupFlagsInHelp(root *cobra.Command) {
	cobra.AddTemplateFunc("groupedFlags", groupedFlags)
	const plainList = "Flags:\n{{.LocalFlags.FlagUsages | trimTrailingWhitespaces}}"
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), plainList, "{{groupedFlags .}}", 1))
}

func groupedFlags(cmd *cobra.Command) string {
	var sections, grouped []string
	for _, group := range flagGroups[cmd.Name()] {
		var flags pflag.FlagSet
		for name := range strings.FieldsSeq(group.names) {
			flags.AddFlag(cmd.Flags().Lookup(name))
			grouped = append(grouped, name)
		}
		sections = append(sections, group.title+":\n"+flags.FlagUsagesWrapped(helpWidth))
	}
	title := "Flags"
	if grouped != nil {
		title = "Other flags"
	}
	var others pflag.FlagSet
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains(grouped, flag.Name) {
			others.AddFlag(flag)
		}
	})
	sections = append(sections, title+":\n"+others.FlagUsagesWrapped(helpWidth))
	return strings.TrimSpace(strings.Join(sections, "\n"))
}
