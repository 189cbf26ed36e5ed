package wirex

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	json "github.com/go-json-experiment/json/v1"

	"assay/internal/verdict"
	"assay/internal/wirex/client"
)

// The journals in an output folder.
const (
	JournalFile = "journal.jsonl"
	// PreviousJournalFile keeps a run from being lost to a forgotten --resume.
	PreviousJournalFile = "journal.previous.jsonl"
)

const (
	journalVersion = 1
	// maxJournalLine is far above a full transcript, twice, with a client's log.
	maxJournalLine = 64 << 20
)

// JournalHeader is the first line of a journal. Each later one is a Result.
type JournalHeader struct {
	Version int `json:"journal_version"`
	// RunID is also in the report of the run.
	RunID string `json:"run_id,omitempty"`
	// Fingerprint is that of the run's jobs.
	Fingerprint string `json:"fingerprint"`
	// Folder is where the run was started, and Flags how.
	Folder string         `json:"folder"`
	Flags  []verdict.Flag `json:"flags"`
	// Clients are by name. The first release did not record them.
	Clients map[string]client.Identity `json:"clients,omitempty"`
}

// Journal keeps each result as it comes, so that a kill loses none.
type Journal struct {
	Header JournalHeader
	file   *os.File
	// lines gives only whole lines, and intact is the length of those read so far.
	lines  *bufio.Scanner
	intact int64
}

// CreateJournal starts a journal in dir, which the caller has locked.
func CreateJournal(dir string, header JournalHeader) (*Journal, error) {
	path := filepath.Join(dir, JournalFile)
	if err := os.Rename(path, filepath.Join(dir, PreviousJournalFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	header.Version = journalVersion
	if err := json.NewEncoder(file).Encode(header); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Journal{Header: header, file: file}, nil
}

// OpenJournal reads the header of the journal in dir. Replay it before adding to it.
func OpenJournal(dir string) (*Journal, error) { return openJournalFile(dir, os.O_RDWR|os.O_APPEND) }

// readJournal is OpenJournal for a caller that changes nothing.
func readJournal(dir string) (*Journal, error) { return openJournalFile(dir, os.O_RDONLY) }

func openJournalFile(dir string, flag int) (*Journal, error) {
	file, err := os.OpenFile(filepath.Join(dir, JournalFile), flag, 0)
	if err != nil {
		return nil, err
	}
	j := &Journal{file: file, lines: bufio.NewScanner(file)}
	j.lines.Buffer(nil, maxJournalLine)
	j.lines.Split(j.splitWholeLines)
	if err := j.readHeader(); err != nil {
		return nil, errors.Join(fmt.Errorf("%s is not a journal that assay can resume: %w", file.Name(), err), file.Close())
	}
	return j, nil
}

// splitWholeLines leaves out a last line that a kill cut short.
func (j *Journal) splitWholeLines(data []byte, _ bool) (advance int, line []byte, err error) {
	length := bytes.IndexByte(data, '\n') + 1
	if length == 0 {
		return 0, nil, nil
	}
	j.intact += int64(length)
	return length, data[:length], nil
}

func (j *Journal) readHeader() error {
	if !j.lines.Scan() {
		return cmp.Or(j.lines.Err(), io.ErrUnexpectedEOF)
	}
	if err := json.Unmarshal(j.lines.Bytes(), &j.Header); err != nil {
		return err
	}
	if j.Header.Version != journalVersion {
		return fmt.Errorf("it has version %d, and this release of assay reads only version %d", j.Header.Version, journalVersion)
	}
	return nil
}

// eachResult gives the JSON of each stored result, until take returns an error.
func (j *Journal) eachResult(take func(encoded []byte) error) (err error) {
	number := 2
	for ; j.lines.Scan(); number++ {
		if err = take(j.lines.Bytes()); err != nil {
			break
		}
	}
	if err = cmp.Or(err, j.lines.Err()); err != nil {
		return fmt.Errorf("%s, line %d: %w", j.file.Name(), number, err)
	}
	return nil
}

// Replay gives each stored result, and removes a last line that a kill cut short.
func (j *Journal) Replay(take func(*Result) error) error {
	err := j.eachResult(func(encoded []byte) error {
		var result Result
		if err := json.Unmarshal(encoded, &result); err != nil {
			return err
		}
		return take(&result)
	})
	if err != nil {
		return err
	}
	return j.file.Truncate(j.intact)
}

// Add stores a result with one write.
func (j *Journal) Add(result *Result) error { return json.NewEncoder(j.file).Encode(result) }

// Close closes the file.
func (j *Journal) Close() error { return j.file.Close() }
