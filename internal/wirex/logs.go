package wirex

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"

	json "github.com/go-json-experiment/json/v1"

	"assay/internal/outfile"
	"assay/internal/render"
	"assay/internal/verdict"
)

// logsFolder is in the output folder. It has the client's log of each failure, and any traces.
const logsFolder, logSuffix, traceSuffix = "logs", ".log", ".trace"

var unsafeInName = regexp.MustCompile(`[^\w.=-]+`)

// logFile keeps the end of a check's id, which has its parameters, client and mode.
func logFile(checkID, suffix string) string {
	const longest = 120
	name, digest := unsafeInName.ReplaceAllString(checkID, "_"), sha256.Sum256([]byte(checkID))
	return filepath.Join(logsFolder, fmt.Sprintf("%x-%s%s", digest[:4], name[max(len(name)-longest, 0):], suffix))
}

// logStore puts logs and traces into an output folder. Without one, traces go to the console.
type logStore struct {
	dir     string
	console io.Writer
}

// openLogs removes an earlier run's logs, which would pass for this one's.
func (r *run) openLogs() (*logStore, error) {
	store := &logStore{r.Output.Dir, r.Output.Stderr}
	if store.dir == "" || r.ResumeDir != "" || r.selected == 0 {
		return store, nil
	}
	folder := filepath.Join(store.dir, logsFolder)
	files, _ := os.ReadDir(folder) // There may be none.
	for _, file := range files {
		if path := filepath.Join(folder, file.Name()); file.Type().IsRegular() {
			if ours, _ := outfile.TestLog.Matches(path); ours {
				if err := os.Remove(path); err != nil {
					return nil, err
				}
			}
		}
	}
	return store, nil
}

// store leaves the result naming no file that it could not write.
func (s *logStore) store(result *Result) error {
	if err := s.write(result.Check.ID, logSuffix, "the client's log", result.log); err != nil {
		return errors.Join(fmt.Errorf("cannot store the client's log: %w", err), forgetLogFile(&result.Check))
	}
	if err := s.write(result.Check.ID, traceSuffix, "the trace", result.trace); err != nil {
		return fmt.Errorf("cannot store the trace: %w", err)
	}
	return nil
}

func forgetLogFile(check *verdict.Check) error {
	data, err := check.TestData()
	if err == nil {
		data.LogFile = ""
		check.Data, err = json.Marshal(data)
	}
	return err
}

func (s *logStore) write(checkID, suffix, what string, text []byte) error {
	write := func(w io.Writer) error {
		_, err := fmt.Fprintf(w, "# assay wirex: %s of %s\n%s", what, render.Plain(checkID), text)
		return err
	}
	switch {
	case len(text) == 0:
		return nil
	case s.dir == "":
		return write(s.console)
	}
	if err := os.MkdirAll(filepath.Join(s.dir, logsFolder), 0o755); err != nil {
		return err
	}
	return outfile.File{Path: filepath.Join(s.dir, logFile(checkID, suffix)), Kind: outfile.TestLog}.Write(write)
}
