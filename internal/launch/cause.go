package launch

import (
	"regexp"
	"slices"
	"strings"
)

// Cause is why a program died, as its log has it.
type Cause struct {
	Message string
	// Line is where the log gives the message.
	Line int
}

// crashMarks are in order of how much they explain. Lines that only report
// another error's effects match none.
var crashMarks = []struct {
	pattern *regexp.Regexp
	// follow, if set, finds the explanation on a later line.
	follow *regexp.Regexp
	// last takes the last match: in a chain of causes, that is the root.
	last bool
}{
	{pattern: regexp.MustCompile(`panicked at \S+\.rs:\d+:\d+:$`), follow: regexp.MustCompile(`\S`), last: true},
	{pattern: regexp.MustCompile(`panicked at .*\.rs:\d+`), last: true},
	{pattern: regexp.MustCompile(`^(panic|fatal error|SIG[A-Z]+): `)},
	{pattern: regexp.MustCompile(`OutOfMemory(Error|Exception)|JavaScript heap out of memory`)},
	{pattern: regexp.MustCompile(`^Caused by: \S`), last: true},
	{pattern: regexp.MustCompile(`^Exception in thread |^Unhandled exception|Error: unhandled exception`)},
	{pattern: regexp.MustCompile(`^(Fatal: |CRIT\b|FAT\b)|\[CRIT\]|\bFATAL\b`)},
	{pattern: regexp.MustCompile(`^(Uncaught )?\w*[Ee]rror( \[\w+\])?: `)},
	{pattern: regexp.MustCompile(`(?i)address already in use|flag provided but not defined|unknown (option|argument)|unexpected argument|os error`)},
	{pattern: regexp.MustCompile(`(?i)\bkilled\b|sigkill|signal: 9|out of memory`), last: true},
}

// RootCause finds a crash of a Go, Rust, JVM, .NET, Nim or Node program.
func RootCause(log []string) (Cause, bool) {
	for _, mark := range crashMarks {
		found := -1
		for i, line := range log {
			if (found < 0 || mark.last) && mark.pattern.MatchString(line) {
				found = i
			}
		}
		if found < 0 {
			continue
		}
		cause := Cause{Message: strings.TrimSpace(log[found]), Line: found}
		if rest := log[found+1:]; mark.follow != nil {
			if i := slices.IndexFunc(rest, mark.follow.MatchString); i >= 0 {
				cause.Message += " " + strings.TrimSpace(rest[i])
			}
		}
		return cause, true
	}
	return Cause{}, false
}

const (
	excerptLines = 60
	// excerptLead is how many lines before a crash an excerpt starts.
	excerptLead   = 15
	maxLineLength = 600
)

// Excerpt is the part of a log that a report keeps: the lines around a crash,
// or else the last ones.
func Excerpt(log []string) []string {
	start := max(len(log)-excerptLines, 0)
	if cause, found := RootCause(log); found {
		start = min(start, max(cause.Line-excerptLead, 0))
	}
	excerpt := slices.Clone(log[start:min(start+excerptLines, len(log))])
	for i, line := range excerpt {
		// A copy, or the line would keep the whole log in memory.
		excerpt[i] = strings.Clone(line[:min(len(line), maxLineLength)])
	}
	return excerpt
}

// Death says how a process ended and, if its log tells, why.
func Death(status string, log []string) string {
	if cause, found := RootCause(log); found {
		return status + ": " + cause.Message[:min(len(cause.Message), maxLineLength)]
	}
	return status
}
