package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"assay/internal/verdict"
)

// isSetting says whether a flag changes how a test is run, and so is repeated
// by a rerun. The access-list mode is left out, as it is part of each check.
func isSetting(name string) bool { return strings.HasPrefix(name, "wirex-") && name != "wirex-bals" }

// changesVerdicts says whether results with different values of a flag must not
// be joined in one report.
func changesVerdicts(name string) bool { return isSetting(name) || name == "no-timeouts" }

func givenFlags(flags *pflag.FlagSet, wanted func(name string) bool) (given []verdict.Flag) {
	flags.Visit(func(flag *pflag.Flag) {
		if wanted(flag.Name) {
			given = append(given, verdict.Flag{Name: flag.Name, Value: flag.Value.String()})
		}
	})
	return given
}

// checkSameSettings compares values, not spellings: 60, 1m and a default of 60 s are equal.
func checkSameSettings(first, second []verdict.Flag) error {
	for _, flag := range slices.Concat(first, second) {
		if !changesVerdicts(flag.Name) {
			continue
		}
		if a, b := effectiveValue(first, flag.Name), effectiveValue(second, flag.Name); a != b {
			return fmt.Errorf("--%s is %s in one and %s in the other", flag.Name, a, b)
		}
	}
	return nil
}

func effectiveValue(given []verdict.Flag, name string) string {
	var cmd cobra.Command
	new(wirexFlags).addTo(&cmd)
	for _, flag := range given {
		if flag.Name == name && cmd.Flags().Set(name, flag.Value) != nil {
			return flag.Value // Another version of assay wrote it.
		}
	}
	flag := cmd.Flags().Lookup(name)
	if flag == nil {
		return "not given"
	}
	if value, ok := flag.Value.(interface{ parsed() string }); ok {
		return value.parsed()
	}
	return flag.Value.String()
}

func (v *parsedValue[T]) parsed() string { return fmt.Sprint(*v.target) }
