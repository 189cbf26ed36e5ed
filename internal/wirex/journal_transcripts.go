package wirex

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"assay/internal/verdict"
)

// Transcripts gives a function that looks passed checks up in the journal of a report's
// run. A journal that is absent, damaged or of another run just gives fewer.
func Transcripts(dir string, report *verdict.Report) func(passes []*verdict.Check) map[string][]verdict.Event {
	return func(passes []*verdict.Check) map[string][]verdict.Event {
		if dir == "" {
			return nil
		}
		journal, err := readJournal(dir)
		if err != nil {
			return nil
		}
		defer journal.Close()
		if journal.Header.RunID != report.Wirex.RunID {
			return nil
		}
		found := make(map[string][]verdict.Event, len(passes))
		for _, check := range passes {
			found[check.ID] = nil
		}
		// Only the wanted transcripts are decoded, since a journal can have 100,000 of them.
		_ = journal.eachResult(func(encoded []byte) error {
			var result struct {
				Check struct {
					ID string `json:"id"`
				} `json:"check"`
				Transcript jsontext.Value `json:"transcript"`
			}
			if json.Unmarshal(encoded, &result) == nil {
				if events, wanted := found[result.Check.ID]; wanted && json.Unmarshal(result.Transcript, &events) == nil {
					found[result.Check.ID] = events
				}
			}
			return nil
		})
		return found
	}
}
