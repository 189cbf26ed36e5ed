package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"assay/internal/verdict"
	"assay/internal/wirex"
	"assay/internal/wirex/client"
)

func (r *wirexRun) resume() error {
	if r.resumeDir == "" {
		return nil
	}
	if filepath.Clean(cmp.Or(r.output.dir, r.resumeDir)) != filepath.Clean(r.resumeDir) {
		return errors.New("--resume writes to its own folder: leave --output-dir out")
	}
	r.output.dir = r.resumeDir
	// The flags name the files to lock, so the journal is opened again under the lock.
	journal, err := wirex.OpenJournal(r.resumeDir)
	if err != nil {
		return err
	}
	defer journal.Close()
	return restoreFlags(r.cmd.Flags(), journal.Header.Flags)
}

// openJournal starts none for a run with no test, which would set the last one aside.
func (r *wirexRun) openJournal(recorder *wirex.Recorder) error {
	if r.output.dir == "" || (r.selected == 0 && r.resumeDir == "") {
		return nil
	}
	header, err := r.journalHeader()
	if err != nil {
		return err
	}
	if r.resumeDir == "" {
		r.journal, err = wirex.CreateJournal(r.output.dir, header)
		return err
	}
	if r.journal, err = wirex.OpenJournal(r.resumeDir); err != nil {
		return err
	}
	if err := checkSameRun(&r.journal.Header, &header); err != nil {
		return fmt.Errorf("--resume: %w", err)
	}
	return r.journal.Replay(recorder.Restore)
}

// checkSameRun refuses to join results that one run could not have given.
func checkSameRun(earlier, now *wirex.JournalHeader) error {
	if earlier.Fingerprint != now.Fingerprint {
		return fmt.Errorf("these are not the tests and clients of that run, which was started in %s", earlier.Folder)
	}
	if err := checkSameSettings(earlier.Flags, now.Flags); err != nil {
		return fmt.Errorf("that run and this one have different settings: %w", err)
	}
	// A journal without digests can tell only by the flags.
	if earlier.Clients == nil && !slices.Equal(clientFlagsOf(earlier), clientFlagsOf(now)) {
		return errors.New("--client or --client-profile is not as in that run: leave both out")
	}
	for _, name := range slices.Sorted(maps.Keys(earlier.Clients)) {
		switch before, after := earlier.Clients[name], now.Clients[name]; {
		case before.Binary != after.Binary:
			return fmt.Errorf("the binary of the client %s has changed since that run: start a new one", name)
		case before.Profile != after.Profile:
			return fmt.Errorf("the profile of the client %s has changed since that run: start a new one", name)
		}
	}
	return nil
}

func clientFlagsOf(header *wirex.JournalHeader) []string {
	var words []string
	for _, flag := range header.Flags {
		if flag.Name == "client" || flag.Name == "client-profile" {
			words = append(words, flag.Name+"="+flag.Value)
		}
	}
	slices.Sort(words)
	return words
}

// journalHeader records how this run was started.
func (r *wirexRun) journalHeader() (wirex.JournalHeader, error) {
	folder, err := os.Getwd()
	header := wirex.JournalHeader{Fingerprint: wirex.Fingerprint(r.jobs), Folder: folder, Clients: map[string]client.Identity{}}
	for _, source := range r.sources {
		identity, unread := client.Identify(source)
		header.Clients[source.Name()], err = identity, errors.Join(err, unread)
	}
	r.cmd.Flags().Visit(func(flag *pflag.Flag) {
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
