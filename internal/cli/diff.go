package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"assay/internal/render"
	"assay/internal/verdict"
)

func newDiff() *cobra.Command {
	var out output
	cmd := &cobra.Command{
		Use:   "diff BEFORE AFTER",
		Short: "Compare two reports, and fail on a regression",
		Long: `Compare two reports of wirex, or two of verify, run or cb-verify.

Exit 1 if a check got worse or newly fails, 2 if the later run gave no verdict.`,
		Example: "  assay diff old/report.json new/report.json",
		Args:    cobra.ExactArgs(2),
		RunE:    func(cmd *cobra.Command, args []string) error { return runDiff(cmd, args[0], args[1], &out) },
	}
	cmd.Flags().BoolVar(&out.json, "json", false, "put the comparison as JSON, and nothing else, on stdout")
	addHTMLFlag(cmd, &out.html)
	return cmd
}

func runDiff(cmd *cobra.Command, beforePath, afterPath string, out *output) error {
	if out.overwrites(reportPath(beforePath)) || out.overwrites(reportPath(afterPath)) {
		return fmt.Errorf("the page would overwrite the report %s: give another --html", out.html)
	}
	if err := out.prepare(); err != nil {
		return err
	}
	if err := out.clear(); err != nil {
		return err
	}
	reports, err := loadReports(beforePath, afterPath)
	if err != nil {
		return err
	}
	diff, err := verdict.Compare(reports[0], reports[1])
	if err != nil {
		return err
	}
	if out.html != "" {
		err = writeFile(out.html, func(w io.Writer) error { return render.DiffHTML(w, diff) })
	}
	if out.json {
		err = errors.Join(err, printJSON(cmd, diff))
	}
	err = errors.Join(err, render.Diff(summaryOut(cmd, out.json), diff))
	return cmp.Or[error](err, exitCode(diff.ExitCode()))
}
