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
	Kind Kind
	// Location is the place in the program's source, if the log gives one.
	Location string
}

// Kind is the manner of a death.
type Kind string

const (
	// Panic is a crash, and Fatal an error that the program gave up on.
	Panic Kind = "Panic"
	Fatal Kind = "Fatal"
	// Killed is a death by a signal, or for want of memory.
	Killed Kind = "Killed"
)

// crashMarks are in order of how much they explain. Lines that only report
// another error's effects match none.
var crashMarks = []struct {
	kind    Kind
	pattern *regexp.Regexp
	// follow, if set, finds the explanation on a later line.
	follow *regexp.Regexp
	// last takes the last match: in a chain of causes, that is the root.
	last bool
	// final matches only the last line, as a program that lives on logs it too.
	final bool
}{
	{kind: Panic, pattern: regexp.MustCompile(`panicked at \S+\.rs:\d+:\d+:$`), follow: regexp.MustCompile(`\S`), last: true},
	{kind: Panic, pattern: regexp.MustCompile(`panicked at .*\.rs:\d+`), last: true},
	{kind: Panic, pattern: regexp.MustCompile(`^The application panicked \(crashed\)\.$`), follow: regexp.MustCompile(`^Message: `), last: true},
	{kind: Panic, pattern: regexp.MustCompile(`^(panic|fatal error|SIG[A-Z]+): `)},
	{kind: Killed, pattern: regexp.MustCompile(`OutOfMemory(Error|Exception)|JavaScript heap out of memory`)},
	{kind: Panic, pattern: regexp.MustCompile(`^Caused by: \S`), last: true},
	{kind: Panic, pattern: regexp.MustCompile(`^Exception in thread |^Unhandled exception|Error: unhandled exception`)},
	{kind: Fatal, pattern: regexp.MustCompile(`^(Fatal: |CRIT\b|FAT\b)|\[CRIT\]|\bFATAL\b`)},
	{kind: Fatal, pattern: regexp.MustCompile(`^Error:$`), follow: regexp.MustCompile(`\S`)},
	{kind: Fatal, pattern: regexp.MustCompile(`^(Uncaught )?\w*[Ee]rror( \[\w+\])?: `)},
	{kind: Fatal, pattern: regexp.MustCompile(`(?i)address already in use|flag provided but not defined|unknown (option|argument)|unexpected argument|os error`)},
	{kind: Killed, pattern: regexp.MustCompile(`(?i)\bkilled\b|sigkill|signal: 9|out of memory`), last: true},
	{kind: Fatal, pattern: regexp.MustCompile(`(?i)connection refused`), final: true},
}

// RootCause finds a crash of a Go, Rust, JVM, .NET, Nim or Node program.
func RootCause(log []string) (Cause, bool) {
	for _, mark := range crashMarks {
		found := -1
		for i, line := range log {
			if (found < 0 || mark.last) && (!mark.final || i == len(log)-1) && mark.pattern.MatchString(line) {
				found = i
			}
		}
		if found < 0 {
			continue
		}
		cause := Cause{Message: strings.TrimSpace(log[found]), Line: found, Kind: mark.kind, Location: location(log[found:])}
		if rest := log[found+1:]; mark.follow != nil {
			if i := slices.IndexFunc(rest, mark.follow.MatchString); i >= 0 {
				cause.Message += " " + strings.TrimSpace(rest[i])
			}
		}
		return cause, true
	}
	return Cause{}, false
}

// frameLines is how far below a crash its first frames are.
const frameLines = 12

var sourcePlace = regexp.MustCompile(`[^\s(']+\.(rs|go|java|kt|[cm]?[jt]s):\d+(:\d+)?`)

// location is on the crash's own line, or in the first of the indented frames
// below it that is not Go's runtime.
func location(crash []string) string {
	for i, line := range crash[:min(len(crash), frameLines)] {
		place := sourcePlace.FindString(line)
		if isFrame := strings.IndexAny(line, " \t") == 0; place != "" && (i == 0 || isFrame) && !strings.Contains(place, "src/runtime/") {
			return place
		}
	}
	return ""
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
