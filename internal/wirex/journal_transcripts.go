package wirex

import (
	"bufio"
	"os"
	"path/filepath"

	"github.com/buger/jsonparser"
	"github.com/go-json-experiment/json"

	"assay/internal/verdict"
)

// maxJournalLine is far above a full transcript, twice, with a client's log.
const maxJournalLine = 16 << 20

// Transcripts looks checks up in a folder's journal, and gives their transcripts
// by id. A journal that is absent, damaged or of another run just gives fewer.
func Transcripts(dir string, checks []*verdict.Check) map[string][]verdict.Event {
	file, err := os.Open(filepath.Join(dir, JournalFile))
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
		var result Result
		if wanted[id] != nil && json.Unmarshal(lines.Bytes(), &result) == nil && tookEquallyLong(wanted[id], &result.Check) {
			found[id] = result.Transcript
		}
	}
	return found
}

// tookEquallyLong tells one run of a test from another, by the microsecond.
func tookEquallyLong(a, b *verdict.Check) bool {
	first, firstErr := a.TestData()
	second, secondErr := b.TestData()
	return firstErr == nil && secondErr == nil && first.Millis == second.Millis
}
