package render

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"assay/internal/verdict"
)

// markdownWriter puts outside text only into code spans and blocks, where no markup, link
// or mention takes effect.
type markdownWriter struct{ *bufio.Writer }

// Markdown writes the summary of a report, for a CI page.
func Markdown(out io.Writer, report *verdict.Report) error {
	if report.Wirex == nil {
		return PipelineMarkdown(out, []*verdict.Report{report}, nil)
	}
	tests, err := testsOf(report)
	if err != nil {
		return err
	}
	w := markdownWriter{bufio.NewWriter(out)}
	fmt.Fprintf(w, "## assay wirex %s\n", headline(report))

	var clients, modes, failures, skips, matrix [][]string
	for _, client := range report.Wirex.Clients {
		clients = append(clients, []string{client.Name, client.Version, tally(countsOf(onClient(tests, client.Name)))})
	}
	for _, mode := range byMode(tests) {
		modes = append(modes, []string{mode.name, tally(countsOf(mode.tests))})
	}
	var reruns []string
	for _, class := range slices.Concat(byClass(report, withResult(tests, verdict.Fail)), byClass(report, withResult(tests, verdict.Skip))) {
		for _, cause := range groupBy(class.tests, test.cause) {
			row := []string{class.name, fmt.Sprint(len(cause.tests)), cause.tests[0].explanation(), modeCounts(cause.tests), where(cause.tests)}
			if cause.tests[0].Result == verdict.Skip {
				skips = append(skips, row)
			} else {
				failures, reruns = append(failures, row), append(reruns, cause.tests[0].Reproduce)
			}
		}
	}
	for _, row := range disagreements(tests) {
		matrix = append(matrix, []string{row.test, row.pass, row.failed})
	}
	w.table("Clients", clients, "Client", "Version", "Result")
	if len(modes) > 1 {
		w.table("Modes", modes, "Mode", "Result")
	}
	w.list("Errors", problems(report))
	w.table("Failures", failures, "Class", "Tests", "Cause", "Mode", "Test functions")
	w.block("Commands that rerun one test of each row", reruns)
	w.table("Disagreements", matrix, "Test", "Passes on", "Fails on")
	if len(matrix) == 0 && len(clients) > 1 {
		w.list("Agreement", []string{agreement(report.Wirex, tests)})
	}
	w.list("Notes", notes(tests))
	w.list("Stale known failures", staleExpectations(report))
	w.table("Skipped", skips, "Class", "Tests", "Reason", "Mode", "Test functions")
	return w.Flush()
}

func (w markdownWriter) table(title string, rows [][]string, columns ...string) {
	head := fmt.Sprintf("| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
	markdownSection(w, title, head, rows, func(row []string) {
		for _, cell := range row {
			// A table is cut into cells before code spans are seen.
			fmt.Fprintf(w, "| %s ", strings.ReplaceAll(code(cell), "|", `\|`))
		}
		fmt.Fprintln(w, "|")
	})
}

func (w markdownWriter) list(title string, items []string) {
	markdownSection(w, title, "", items, func(item string) { fmt.Fprintf(w, "- %s\n", code(item)) })
}

// block is a code block, which keeps the lines' alignment and can be copied.
func (w markdownWriter) block(title string, lines []string) {
	// An indented block has no end that a line could forge.
	markdownSection(w, title, "", lines, func(line string) { fmt.Fprintf(w, "    %s\n", Plain(line)) })
}

func markdownSection[T any](w io.Writer, title, head string, items []T, show func(T)) {
	if len(items) == 0 {
		return
	}
	fmt.Fprintf(w, "\n### %s\n\n%s", title, head)
	items, more := firstOf(items, maxRows)
	for _, item := range items {
		show(item)
	}
	if more > 0 {
		fmt.Fprintf(w, "\nThe JSON report has %d more.\n", more)
	}
}

func code(text string) string {
	if text = Plain(text); text == "" {
		return ""
	}
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + " " + text + " " + fence
}
