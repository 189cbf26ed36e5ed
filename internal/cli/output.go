package cli

import (
	"cmp"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"assay/internal/render"
	"assay/internal/verdict"
)

const reportFile = "report.json"

// output is where a command that gives a verdict puts it.
type output struct {
	json bool
	dir  string
	// file is the stored report's name, if it is not reportFile.
	file string
}

func (o *output) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.json, "json", false, "put the JSON report, and nothing else, on stdout")
	cmd.Flags().StringVar(&o.dir, "output-dir", "", "keep the report and its evidence in this `folder`")
	cobra.CheckErr(cmd.MarkFlagDirname("output-dir"))
}

// prepare comes before the work, so that a bad folder costs no run.
func (o *output) prepare() error {
	if o.dir == "" {
		return nil
	}
	return os.MkdirAll(o.dir, 0o755)
}

// publish concludes the report, shows and stores it, and gives the exit code.
func (o *output) publish(cmd *cobra.Command, report *verdict.Report) error {
	report.Conclude()
	summary := cmd.OutOrStdout()
	if o.json {
		summary = cmd.ErrOrStderr()
		if err := render.JSON(cmd.OutOrStdout(), report); err != nil {
			return err
		}
	}
	if err := render.Text(summary, report); err != nil {
		return err
	}
	if o.dir != "" {
		if err := writeFile(filepath.Join(o.dir, cmp.Or(o.file, reportFile)), report, render.JSON); err != nil {
			return err
		}
	}
	return exitCode(report.ExitCode())
}

// writeFile leaves either the whole file or the one that was there.
func writeFile(path string, report *verdict.Report, format func(io.Writer, *verdict.Report) error) error {
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o644))
	if err != nil {
		return err
	}
	defer file.Cleanup()
	if err := format(file, report); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
