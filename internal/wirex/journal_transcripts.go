package wirex

import (
	"bufio"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"assay/internal/verdict"
)

// maxJournalLine is far above a full transcript, twice, with a client's log.
const maxJournalLine = 16 << 20

// Transcripts gives a function that looks passed checks up in the journal of a report's
// run. A journal that is absent, damaged or of another run just gives fewer.
func Transcripts(dir string, report *verdict.Report) func(passes []*verdict.Check) map[string][]verdict.Event {
	return func(passes []*verdict.Check) map[string][]verdict.Event {
		file, err := os.Open(filepath.Join(dir, JournalFile))
		if err != nil {
			return nil
		}
		defer file.Close()
		lines := bufio.NewScanner(file)
		lines.Buffer(nil, maxJournalLine)
		var header JournalHeader
		if dir == "" || !lines.Scan() || json.Unmarshal(lines.Bytes(), &header) != nil || header.RunID != report.Wirex.RunID {
			return nil
		}
		found := make(map[string][]verdict.Event, len(passes))
		for _, check := range passes {
			found[check.ID] = nil
		}
		for lines.Scan() {
			var line struct {
				Check struct {
					ID string `json:"id"`
				} `json:"check"`
				Transcript jsontext.Value `json:"transcript"`
			}
			if json.Unmarshal(lines.Bytes(), &line) != nil {
				continue
			}
			if events, wanted := found[line.Check.ID]; wanted && json.Unmarshal(line.Transcript, &events) == nil {
				found[line.Check.ID] = events
			}
		}
		return found
	}
}
