// Package cli is assay's command line: flags in, calls out.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/ethereum/go-ethereum/version"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"assay/internal/geth"
	"assay/internal/redact"
	"assay/internal/render"
	"assay/internal/verdict"
)

// Main runs the command line of this process, and returns its exit code.
func Main() int {
	geth.ServeIfHost()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// The first signal winds the run down. A second one ends it at once.
	context.AfterFunc(ctx, stop)

	err := newRoot().ExecuteContext(ctx)
	if code, said := errors.AsType[verdict.Exit](err); said {
		return int(code)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "assay:", render.Plain(redact.CommandLine(err.Error(), os.Args[1:])))
		return verdict.ExitNoVerdict
	}
	return verdict.ExitPass
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "assay",
		Short:         "Tell whether an execution client or a builder sidecar can be released",
		Version:       versionText(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			return cmp.Or(refuseEmptyValues(cmd), refuseConflicts(cmd))
		},
		// A script that forgot its subcommand must not pass.
		RunE: func(cmd *cobra.Command, _ []string) error {
			cmd.PrintErr(cmd.UsageString())
			return verdict.Exit(verdict.ExitNoVerdict)
		},
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})
	groupFlagsInHelp(root)
	root.AddCommand(newWirex(), newGenesis(), newMerge(), newReport(), newVerify(), newChecks(), newDiff())
	root.AddCommand(newScenario(), newGenerate(), newPreflight(), newRun(), newRelay(), newTriage(), newDoctor())
	for _, cmd := range root.Commands() {
		// With these, the last of several values would pass for all of them.
		for _, name := range []string{"sim.limit", "beacon", "execution", "signer", "config", "attach", "replay", "rerun-failed", "sidecar-profile", "sidecar-config"} {
			if flag := cmd.Flags().Lookup(name); flag != nil && flag.Value.Type() == "string" {
				flag.Value = &singleValue{Value: flag.Value}
			}
		}
	}
	return root
}

// refuseEmptyValues catches a shell variable that is not set, which would drop a
// source or an output in silence. An empty --sim.limit drops nothing.
func refuseEmptyValues(cmd *cobra.Command) error {
	for _, flag := range givenFlags(cmd.Flags()) {
		if strings.TrimSpace(flag.Value) == "" && flag.Name != "sim.limit" {
			return fmt.Errorf("--%s is empty: give it a value, or leave it out", flag.Name)
		}
	}
	return nil
}

// conflict finds the flags in cobra's message about mutually exclusive ones, which is hard to read.
var conflict = regexp.MustCompile(`\[([^\]]+)\] were all set$`)

func refuseConflicts(cmd *cobra.Command) error {
	err := cmd.ValidateFlagGroups()
	if names := conflict.FindStringSubmatch(fmt.Sprint(err)); names != nil {
		return fmt.Errorf("--%s cannot be used together", strings.ReplaceAll(names[1], " ", " and --"))
	}
	return err
}

type singleValue struct {
	pflag.Value
	isSet bool
}

func (v *singleValue) Set(text string) error {
	if v.isSet && text != v.String() {
		return errors.New("it can be given only once")
	}
	v.isSet = true
	return v.Value.Set(text)
}

func versionText() string {
	own := "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		own = build.Main.Version
	}
	return fmt.Sprintf("%s, go-ethereum v%d.%d.%d", own, version.Major, version.Minor, version.Patch)
}
