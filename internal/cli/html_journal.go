package cli

import (
	"bufio"
	"os"
	"path/filepath"

	"github.com/buger/jsonparser"
	"github.com/go-json-experiment/json"

	"assay/internal/verdict"
	"assay/internal/wirex"
)

// journalIn looks transcripts up in a folder's journal. They only add to a page,
// so a journal that is absent, damaged or of another run just gives fewer.
func journalIn(dir string) func([]*verdict.Check) map[string][]verdict.Event {
	return func(checks []*verdict.Check) map[string][]verdict.Event {
		file, err := os.Open(filepath.Join(dir, "journal.jsonl"))
		if err != nil {
			return nil
		}
		defer file.Close()
		wanted, found := map[string]*verdict.Check{}, map[string][]verdict.Event{}
		for _, check := range checks {
			wanted[check.ID] = check
		}
		lines := bufio.NewScanner(file)
		lines.Buffer(nil, maxJournalLine)
		for len(found) < len(wanted) && lines.Scan() {
			id, _ := jsonparser.GetString(lines.Bytes(), "check", "id")
			var result wirex.Result
			if wanted[id] != nil && json.Unmarshal(lines.Bytes(), &result) == nil && tookEquallyLong(wanted[id], &result.Check) {
				found[id] = result.Transcript
			}
		}
		return found
	}
}

// maxJournalLine is far above a full transcript, twice, with a client's log.
const maxJournalLine = 16 << 20

// tookEquallyLong tells one run of a test from another, by the microsecond.
func tookEquallyLong(a, b *verdict.Check) bool {
	first, firstErr := a.TestData()
	second, secondErr := b.TestData()
	return firstErr == nil && secondErr == nil && first.Millis == second.Millis
}
