package render

import (
	"errors"
	"fmt"
	"html"
	"io"
	"strings"

	"assay/internal/verdict"
)

// Run is a report, with the evidence that its page shows.
type Run struct {
	Report *verdict.Report
}

// HTML writes the summaries of runs as one page. The batch may be nil.
func HTML(w io.Writer, batch *verdict.Batch, runs ...Run) (err error) {
	var text strings.Builder
	for _, run := range runs {
		err = errors.Join(err, Text(&text, run.Report))
	}
	if batch != nil {
		err = errors.Join(err, Batch(&text, batch))
	}
	if err == nil {
		_, err = fmt.Fprintf(w, "<!doctype html><meta charset=utf-8><title>assay</title><pre>%s</pre>\n", html.EscapeString(text.String()))
	}
	return err
}
