package cli

import (
	"github.com/spf13/cobra"

	"assay/internal/output"
	"assay/internal/stored"
)

func newReport() *cobra.Command {
	var out output.Output
	cmd := &cobra.Command{
		Use:   "report REPORT|FOLDER",
		Short: "Write the HTML page of a stored report",
		Long: `Write the HTML page of a stored report, with the evidence that lies beside it.

Without --html, the page goes beside the report. The exit code is the stored verdict's.`,
		Example: `  assay report results
  assay report results/CB-mux.json --html mux.html`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return stored.Report(cmd.Context(), args[0], &out) },
	}
	addHTMLFlag(cmd, &out.HTML)
	addJSONFlag(cmd, &out.Console, "put the JSON report, and nothing else, on stdout")
	return cmd
}

func newDiff() *cobra.Command {
	var out output.Output
	cmd := &cobra.Command{
		Use:   "diff BEFORE AFTER",
		Short: "Compare two reports, and fail on a regression",
		Long: `Compare two reports of wirex, two of verify, run or cb-verify, or two batch reports.
A folder stands for the report in it.

Exit 1 if a check got worse or newly fails, or a tier-1 pass is now skipped or gone.
Exit 2 if the later run gave no verdict.`,
		Example: "  assay diff old/report.json new/report.json",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return stored.Diff(cmd.Context(), args[0], args[1], &out)
		},
	}
	addJSONFlag(cmd, &out.Console, "put the comparison as JSON, and nothing else, on stdout")
	addHTMLFlag(cmd, &out.HTML)
	return cmd
}

func newMerge() *cobra.Command {
	var out output.Output
	cmd := &cobra.Command{
		Use:     "merge REPORT|FOLDER...",
		Short:   "Join the reports of a sharded wirex run into one verdict",
		Example: "  assay merge shard-*/ --output-dir results",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			return stored.Merge(cmd.Context(), paths, &out, checkSameSettings)
		},
	}
	addCIOutputFlags(cmd, &out)
	return cmd
}
