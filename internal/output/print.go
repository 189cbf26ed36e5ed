package output

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/kballard/go-shellquote"

	"assay/internal/render"
	"assay/internal/verdict"
)

// Console is the terminal of a command.
type Console struct {
	Stdout, Stderr io.Writer
	// JSON keeps everything but one JSON value off Stdout.
	JSON bool
}

// Summary is where text for people goes.
func (c Console) Summary() io.Writer {
	if c.JSON {
		return c.Stderr
	}
	return c.Stdout
}

// Note prints a line that may hold outside text.
func (c Console) Note(line string) { fmt.Fprintln(c.Stderr, render.Plain(line)) }

// Show prints a concluded report, and gives its exit code unless err is set.
func (c Console) Show(report *verdict.Report, err error) error {
	if c.JSON {
		err = errors.Join(err, WriteJSON(c.Stdout, report))
	}
	err = errors.Join(err, render.Text(c.Summary(), report))
	return cmp.Or[error](err, verdict.Exit(report.Outcome().ExitCode()))
}

// WriteJSON indents, and does not hold the text in memory.
func WriteJSON[T any](w io.Writer, value T) error {
	return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)), value)
}

// Findings prints a report as JSON, or else its lines of outside text.
func Findings[T any](c Console, report T, lines []string) error {
	if c.JSON {
		return WriteJSON(c.Stdout, report)
	}
	for _, line := range lines {
		if _, err := fmt.Fprintln(c.Stdout, render.Plain(line)); err != nil {
			return err
		}
	}
	return nil
}

// ReplayHint gives the command that judges a bundle again.
func ReplayHint(bundlePath string) string {
	return render.Plain("The run was recorded. To repeat its checks offline: " + shellquote.Join("assay", "verify", "--replay", bundlePath))
}
