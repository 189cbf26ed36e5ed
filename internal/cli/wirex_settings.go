package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"assay/internal/verdict"
	"assay/internal/wirex"
)

// restoreEarlierRun takes the flags that --resume and --rerun-failed stand for.
func restoreEarlierRun(flags *pflag.FlagSet, config *wirex.Config) error {
	resumed, err := config.ResumedFlags()
	if err == nil {
		err = restoreFlags(flags, resumed)
	}
	if err != nil {
		return err
	}
	if err := checkSameSettings(resumed, givenFlags(flags)); err != nil && config.ResumeDir != "" {
		return fmt.Errorf("--resume: the interrupted run and this one have different settings: %w", err)
	}
	rerun, err := config.RerunFlags()
	return errors.Join(err, restoreFlags(flags, rerun))
}

// restoreFlags sets the flags of an earlier run, but for those given now.
func restoreFlags(flags *pflag.FlagSet, earlier []verdict.Flag) error {
	given := map[string]bool{}
	flags.Visit(func(flag *pflag.Flag) { given[flag.Name] = true })
	var err error
	for _, flag := range earlier {
		if !given[flag.Name] {
			err = errors.Join(err, flags.Set(flag.Name, flag.Value))
		}
	}
	return err
}

func givenFlags(flags *pflag.FlagSet) (given []verdict.Flag) {
	flags.Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			if values = list.GetSlice(); len(values) == 0 {
				values = []string{""}
			}
		}
		for _, value := range values {
			given = append(given, verdict.Flag{Name: flag.Name, Value: value})
		}
	})
	return given
}

// checkSameSettings compares values, not spellings: 60, 1m and a default of 60 s are equal.
func checkSameSettings(first, second []verdict.Flag) error {
	for _, flag := range slices.Concat(first, second) {
		if !wirex.ChangesVerdicts(flag) {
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
	addWirexFlags(&cmd, new(wirex.Config))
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
