package verdict

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// maxLog is what may come before the JSON.
const maxLog = 64 << 20

// ReadReport reads a stored report: one of ours, or one of cb-verify's.
func ReadReport(stored io.Reader) (*Report, error) {
	text, err := skipLogLines(bufio.NewReader(stored))
	if err != nil {
		return nil, err
	}
	var report Report
	err = json.UnmarshalRead(text, &report)
	// A newer report may also fail to decode, and its version says more.
	if report.SchemaVersion > SchemaVersion {
		return nil, fmt.Errorf("the report has schema version %d, and this assay reads up to %d", report.SchemaVersion, SchemaVersion)
	}
	if err == nil {
		err = report.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("not a report: %w", err)
	}
	if report.SchemaVersion == 0 {
		report.Gate = GateTier1
	}
	return &report, nil
}

// skipLogLines finds the JSON in cb-verify's stdout, which holds its log too.
func skipLogLines(text *bufio.Reader) (io.Reader, error) {
	const blank = " \t\r\n"
	for skipped := 0; skipped <= maxLog; {
		next, err := text.Peek(1)
		switch {
		case errors.Is(err, io.EOF):
			return nil, errors.New("not a report: it holds no JSON object")
		case err != nil:
			return nil, err
		case next[0] == '{':
			return text, nil
		case strings.Contains(blank, string(next)):
			_, _ = text.Discard(1) // It was peeked.
			skipped++
		default:
			line, _ := text.ReadSlice('\n') // The next Peek meets the same error.
			skipped += len(line)
		}
	}
	return nil, fmt.Errorf("not a report: no JSON object starts within the limit of %d MiB", maxLog>>20)
}

func (r *Report) validate() error {
	if r.Checks == nil {
		return errors.New(`it has no "checks"`)
	}
	if !slices.Contains([]Result{Pass, Fail, NoVerdict}, r.Result) {
		return fmt.Errorf("its result is %q", r.Result)
	}
	for i, check := range r.Checks {
		switch {
		case check.ID == "":
			return fmt.Errorf("check %d has no id", i+1)
		case check.Tier < TierMust || check.Tier > TierInfo:
			return fmt.Errorf("check %s has tier %d", check.ID, check.Tier)
		case !slices.Contains([]Result{Pass, Warn, Fail, Skip}, check.Result):
			return fmt.Errorf("check %s has result %q", check.ID, check.Result)
		}
	}
	return nil
}
