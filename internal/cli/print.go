package cli

import (
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"assay/internal/render"
)

// summaryOut is where text for people goes. With --json, stdout holds nothing else.
func summaryOut(cmd *cobra.Command, asJSON bool) io.Writer {
	if asJSON {
		return cmd.ErrOrStderr()
	}
	return cmd.OutOrStdout()
}

func printJSON[T any](cmd *cobra.Command, value T) error { return writeJSON(cmd.OutOrStdout(), value) }

func writeJSON[T any](w io.Writer, value T) error {
	return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)), value)
}

// printFindings gives a report as JSON, or else its lines of outside text.
func printFindings[T any](cmd *cobra.Command, asJSON bool, report T, lines []string) error {
	if asJSON {
		return printJSON(cmd, report)
	}
	for _, line := range lines {
		if _, err := fmt.Fprintln(cmd.OutOrStdout(), render.Plain(line)); err != nil {
			return err
		}
	}
	return nil
}

func replayHint(bundlePath string) string {
	return render.Plain("To judge this evidence again: " + shellquote.Join("assay", "verify", "--replay", bundlePath))
}
