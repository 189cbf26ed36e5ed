package wirex

import (
	"bufio"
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

const journalVersion = 1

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
	lines  *bufio.Reader
	// intact is the length of the whole lines read so far.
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
func OpenJournal(dir string) (*Journal, error) {
	file, err := os.OpenFile(filepath.Join(dir, JournalFile), os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return nil, err
	}
	j := &Journal{file: file, lines: bufio.NewReader(file)}
	line, err := j.readLine()
	if err == nil {
		err = json.Unmarshal(line, &j.Header)
	}
	if err == nil && j.Header.Version != journalVersion {
		err = fmt.Errorf("its version is %d, and this assay reads %d", j.Header.Version, journalVersion)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s is not a journal to resume: %w", file.Name(), err), file.Close())
	}
	return j, nil
}

func (j *Journal) readLine() ([]byte, error) {
	line, err := j.lines.ReadBytes('\n')
	if err == nil {
		j.intact += int64(len(line))
	}
	return line, err
}

// Replay gives each stored result, and drops a last line that a kill cut short.
func (j *Journal) Replay(take func(*Result) error) error {
	for number := 2; ; number++ {
		line, err := j.readLine()
		if errors.Is(err, io.EOF) {
			return j.file.Truncate(j.intact)
		}
		var result Result
		if err == nil {
			err = json.Unmarshal(line, &result)
		}
		if err == nil {
			err = take(&result)
		}
		if err != nil {
			return fmt.Errorf("%s, line %d: %w", j.file.Name(), number, err)
		}
	}
}

// Add stores a result with one write.
func (j *Journal) Add(result *Result) error { return json.NewEncoder(j.file).Encode(result) }

// Close closes the file.
func (j *Journal) Close() error { return j.file.Close() }
