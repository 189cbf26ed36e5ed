// Package cli is assay's command line: flags in, calls out.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/ethereum/go-ethereum/version"
	"github.com/spf13/cobra"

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
		// A script that forgot its subcommand must not pass.
		RunE: func(cmd *cobra.Command, _ []string) error {
			cmd.PrintErr(cmd.UsageString())
			return verdict.Exit(verdict.ExitNoVerdict)
		},
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})
	root.AddCommand(newWirex(), newGenesis(), newMerge(), newReport(), newVerify(), newChecks(), newDiff())
	root.AddCommand(newScenario(), newGenerate(), newPreflight(), newRun(), newRelay(), newTriage(), newDoctor())
	return root
}

func versionText() string {
	own := "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		own = build.Main.Version
	}
	return fmt.Sprintf("%s, go-ethereum v%d.%d.%d", own, version.Major, version.Minor, version.Patch)
}
