package wirex

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"assay/internal/verdict"
)

const (
	journalFile = "journal.jsonl"
	// previousJournalFile keeps a run from being lost to a forgotten --resume.
	previousJournalFile = "journal.previous.jsonl"
	journalVersion      = 1
)

// JournalHeader is the first line of a journal. Each later one is a Result.
type JournalHeader struct {
	Version int `json:"journal_version"`
	// Fingerprint is that of the run's jobs.
	Fingerprint string `json:"fingerprint"`
	// Folder is where the run was started, and Flags how.
	Folder string         `json:"folder"`
	Flags  []verdict.Flag `json:"flags"`
}

// Journal keeps each result as it comes, so that a kill loses none.
type Journal struct {
	Header JournalHeader
	file   *os.File
	lines  *bufio.Reader
	// intact is the length of the whole lines read so far.
	intact int64
}

// HasJournal says whether a folder is a run's own.
func HasJournal(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, journalFile))
	return dir != "" && err == nil
}

// CreateJournal starts a journal in dir.
func CreateJournal(dir string, header JournalHeader) (*Journal, error) {
	path := filepath.Join(dir, journalFile)
	old, err := openLocked(path, os.O_RDONLY)
	if err == nil {
		err = errors.Join(os.Rename(path, filepath.Join(dir, previousJournalFile)), old.Close())
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	file, err := openLocked(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND)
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
	file, err := openLocked(filepath.Join(dir, journalFile), os.O_RDWR|os.O_APPEND)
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

func openLocked(path string, flags int) (*os.File, error) {
	file, err := os.OpenFile(path, flags, 0o644)
	if err != nil {
		return nil, err
	}
	// A file system without locks is no reason not to run.
	if errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		return nil, errors.Join(fmt.Errorf("another run is writing %s", path), file.Close())
	}
	return file, nil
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

// Close releases the journal.
func (j *Journal) Close() error { return j.file.Close() }
