package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"assay/internal/bounded"
	"assay/internal/render"
	"assay/internal/verdict"
)

func newDiff() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "diff BEFORE AFTER",
		Short: "Compare two reports, and fail on a regression",
		Long: `Compare two reports of wirex, or two of verify or cb-verify.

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
	summary := cmd.OutOrStdout()
	if asJSON {
		summary = cmd.ErrOrStderr()
		if err := printJSON(cmd, diff); err != nil {
			return err
		}
	}
	if err := render.Diff(summary, diff); err != nil {
		return err
	}
	return exitCode(diff.ExitCode())
}

// maxStored holds the report of a whole release on thirty clients.
const maxStored = 8 * bounded.GiB

// readStored reads a report or a bundle, and names the file in any error.
func readStored[T any](path string, read func(io.Reader) (*T, error)) (*T, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && maxStored.Check(info.Size()) != nil {
		return nil, fmt.Errorf("%s: %w", path, maxStored)
	}
	stored, err := read(maxStored.Reader(file))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return stored, nil
}

func printJSON[T any](cmd *cobra.Command, value T) error { return writeJSON(cmd.OutOrStdout(), value) }

func writeJSON[T any](w io.Writer, value T) error {
	return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)), value)
}
