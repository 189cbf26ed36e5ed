package cli

import (
	"github.com/spf13/cobra"

	"assay/internal/render"
	"assay/internal/verdict"
)

func newDiff() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "diff BEFORE AFTER",
		Short: "Compare two reports, and fail on a regression",
		Long: `Compare two reports of wirex, or two of verify, run or cb-verify.

Exit 1 if a check got worse or newly fails, 2 if the later run gave no verdict.`,
		Example: "  assay diff old/report.json new/report.json",
		Args:    cobra.ExactArgs(2),
		RunE:    func(cmd *cobra.Command, args []string) error { return runDiff(cmd, args[0], args[1], asJSON) },
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "put the comparison as JSON, and nothing else, on stdout")
	return cmd
}

func runDiff(cmd *cobra.Command, beforePath, afterPath string, asJSON bool) error {
	reports, err := loadReports(beforePath, afterPath)
	if err != nil {
		return err
	}
	diff, err := verdict.Compare(reports[0], reports[1])
	if err != nil {
		return err
	}
	if asJSON {
		if err := printJSON(cmd, diff); err != nil {
			return err
		}
	}
	if err := render.Diff(summaryOut(cmd, asJSON), diff); err != nil {
		return err
	}
	return exitCode(diff.ExitCode())
}
