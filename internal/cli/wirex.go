package cli

import (
	"bufio"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"assay/internal/render"
	"assay/internal/verdict"
	"assay/internal/wirex"
	"assay/internal/wirex/client"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/suite"
)

func newWirex() *cobra.Command {
	var flags wirexFlags
	cmd := &cobra.Command{
		Use:   "wirex",
		Short: "Make an execution client full-sync consensus tests over devp2p",
		Example: `  assay wirex
  assay wirex --input fixtures.tar.gz --fork Osaka --output-dir results`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return runWirex(cmd, &flags) },
	}
	flags.addTo(cmd)
	return cmd
}

func runWirex(cmd *cobra.Command, flags *wirexFlags) (err error) {
	start := time.Now()
	inHive, err := joinHive(cmd, flags)
	if err != nil {
		return err
	}
	defer func() { err = inHive.leave(cmd.Context(), err) }()
	selection, err := flags.selection()
	if err != nil {
		return err
	}
	if err := flags.output.prepare(); err != nil {
		return err
	}
	index := readTests(cmd, flags.inputs, selection)
	defer index.Close()
	if cmd.Context().Err() != nil {
		return errors.New("interrupted")
	}
	if flags.list {
		return listTests(cmd, index)
	}

	embedded, err := client.NewEmbedded(runtime.GOMAXPROCS(0) / flags.options.Workers)
	if err != nil {
		return err
	}
	defer embedded.Close()
	clients := inHive.sources()
	if len(clients) == 0 {
		clients = []client.Source{embedded}
	}
	jobs := wirex.Jobs(index.Entries, clients, flags.options.AccessLists)
	recorder, err := wirex.NewRecorder(start, flags.inputs, index, clients, len(jobs), flags.output.dir)
	if err != nil {
		return err
	}
	flags.options.Reproduce = reproducer(cmd.Flags())
	progress := render.NewProgress(cmd.ErrOrStderr(), "syncing", "tests", int64(len(jobs)))
	failed := 0
	err = wirex.Run(cmd.Context(), jobs, &flags.options, func(result *wirex.Result) {
		recorder.Add(result)
		if result.Class.Fails() {
			failed++
			progress.Describe(fmt.Sprintf("syncing, %d failed", failed))
		}
		progress.Add(1)
	})
	progress.Close()
	if err != nil {
		return err
	}
	report := recorder.Finish(time.Since(start))
	inHive.finish(cmd.Context(), report)
	return flags.output.publish(cmd, report)
}

func readTests(cmd *cobra.Command, inputs []string, selection *fixture.Selection) *fixture.Index {
	var index *fixture.Index
	if len(inputs) == 0 {
		index = &fixture.Index{Entries: selection.Apply(suite.Entries())}
	} else {
		progress := render.NewProgress(cmd.ErrOrStderr(), "reading", "tests", render.Unknown)
		index = fixture.Scan(cmd.Context(), inputs, selection, progress.Add)
		progress.Close()
	}
	if len(index.Entries) == 0 && len(index.Errors) == 0 {
		index.Errors = []fixture.FileError{{File: "selection", Err: errors.New("no blockchain test matches")}}
	}
	return index
}

func listTests(cmd *cobra.Command, index *fixture.Index) error {
	out := bufio.NewWriter(cmd.OutOrStdout())
	problems := index.Errors
	for _, entry := range index.Entries {
		fmt.Fprintln(out, render.Plain(entry.ID))
		if entry.Err != nil {
			problems = append(problems, fixture.FileError{File: entry.File, Err: entry.Err})
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	for _, problem := range problems {
		cmd.PrintErrln(render.Plain(fmt.Sprintf("ERROR %s: %v", problem.File, problem.Err)))
	}
	if len(problems) > 0 {
		return exitCode(verdict.ExitNoVerdict)
	}
	return nil
}
