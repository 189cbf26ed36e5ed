package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"assay/internal/verdict"
	"assay/internal/wirex"
)

func (r *wirexRun) resume() (err error) {
	if r.resumeDir == "" {
		return nil
	}
	if filepath.Clean(cmp.Or(r.output.dir, r.resumeDir)) != filepath.Clean(r.resumeDir) {
		return errors.New("--resume writes to its own folder: leave --output-dir out")
	}
	r.output.dir = r.resumeDir
	if r.journal, err = wirex.OpenJournal(r.resumeDir); err != nil {
		return err
	}
	return restoreFlags(r.cmd.Flags(), r.journal.Header.Flags)
}

func (r *wirexRun) openJournal(recorder *wirex.Recorder) error {
	if r.output.dir == "" {
		return nil
	}
	header, err := journalHeader(r.cmd.Flags(), r.jobs)
	switch {
	case err != nil:
		return err
	case r.journal == nil:
		r.journal, err = wirex.CreateJournal(r.output.dir, header)
		return err
	case r.journal.Header.Fingerprint != header.Fingerprint:
		return fmt.Errorf("--resume: these are not the tests and clients of that run, which was started in %s", r.journal.Header.Folder)
	}
	return r.journal.Replay(recorder.Restore)
}

// journalHeader records how this run was started.
func journalHeader(flags *pflag.FlagSet, jobs []*wirex.Job) (wirex.JournalHeader, error) {
	folder, err := os.Getwd()
	header := wirex.JournalHeader{Fingerprint: wirex.Fingerprint(jobs), Folder: folder}
	flags.Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range redacted(values) {
			if flag.Name != "output-dir" && flag.Name != "json" {
				header.Flags = append(header.Flags, verdict.Flag{Name: flag.Name, Value: value})
			}
		}
	})
	return header, err
}

// restoreFlags sets the flags of an earlier run, but for those given now.
func restoreFlags(flags *pflag.FlagSet, earlier []verdict.Flag) error {
	given := map[string]bool{}
	flags.Visit(func(flag *pflag.Flag) { given[flag.Name] = true })
	var err error
	for _, flag := range earlier {
		if !given[flag.Name] {
			err = errors.Join(err, flags.Set(flag.Name, flag.Value))
		}
	}
	return err
}
