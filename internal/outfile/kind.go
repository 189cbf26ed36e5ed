package outfile

import (
	"errors"
	"io"
	"os"
	"regexp"
)

// Kind is a format that assay writes. A file is replaced only by one of its own kind.
type Kind struct {
	name string
	// start matches the first bytes of the format, as every release has written them.
	start *regexp.Regexp
}

// The formats that name assay, or start with a field that only assay writes.
var (
	Report      = marked("a report", `\{\s*"schema_version":\s*\d+,\s*"enclave":`)
	BatchReport = marked("a batch report", `\{\s*"schema_version":\s*\d+,\s*"timestamp":\s*"[^"]*",\s*"result":\s*"\w+",\s*"total":`)
	Bundle      = marked("an evidence bundle", `\{\s*"bundle_version":`)
	Journal     = marked("a journal", `\{"journal_version":`)
	JUnit       = marked("a JUnit report", `<\?xml [^>]*>\s*<testsuites>\s*<testsuite name="(wirex|pbs)[."]`)
	Markdown    = marked("a Markdown summary", `## assay (wirex|pbs) (PASS|FAIL|ERROR): `)
	Page        = marked("an HTML page", `(?s)<!doctype html>.*<title>(PASS|FAIL|ERROR): assay `)
	TestLog     = marked("the log of a test", `# assay wirex: `)
	ArgsFile    = marked("an args-file", `# Written by assay\. `)
)

// Unmarked is a file in another program's format, such as a log or a genesis.
// It is known by the checksum that was recorded when it was written.
var Unmarked = &Kind{name: "a file"}

// startLength reaches the title of a page.
const startLength = 4096

func marked(name, start string) *Kind { return &Kind{name, regexp.MustCompile(`^` + start)} }

// Starts says whether a text starts as this kind does.
func (k *Kind) Starts(text []byte) bool { return k.start != nil && k.start.Match(text) }

// Matches says whether assay wrote the regular file at path, as this kind.
func (k *Kind) Matches(path string) (bool, error) {
	if k == Unmarked {
		return isRecorded(path)
	}
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	start, err := io.ReadAll(io.LimitReader(file, startLength))
	return k.Starts(start), errors.Join(err, file.Close())
}
