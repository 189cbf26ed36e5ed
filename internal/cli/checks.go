package cli

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"assay/internal/output"
	"assay/internal/pbs/verify/checks"
)

func newChecks() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "checks",
		Short: "List the checks of verify and run",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if asJSON {
				return output.WriteJSON(cmd.OutOrStdout(), struct {
					Rule   string         `json:"verdict_rule"`
					Checks []checks.Entry `json:"checks"`
				}{checks.VerdictRule, checks.Catalog})
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "ID\tTIER\tSOURCE\tPASSES IF")
			for _, entry := range checks.Catalog {
				fmt.Fprintf(table, "%s\t%d\t%s\t%s\n", entry.ID, entry.Tier, entry.Source, entry.Title)
			}
			fmt.Fprintf(table, "\n%s\n", checks.VerdictRule)
			return table.Flush()
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "give the catalog as JSON, with the conditions of every result")
	cmd.Flags().Bool("list", true, "accepted for scripts written for `sim checks`")
	cobra.CheckErr(cmd.Flags().MarkHidden("list"))
	return cmd
}
