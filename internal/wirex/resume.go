package wirex

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"assay/internal/verdict"
	"assay/internal/wirex/client"
	"assay/internal/wirex/mode"
)

// ResumedFlags gives the flags of the run in ResumeDir, if that is set.
func (c *Config) ResumedFlags() ([]verdict.Flag, error) {
	if c.ResumeDir == "" {
		return nil, nil
	}
	if filepath.Clean(cmp.Or(c.Output.Dir, c.ResumeDir)) != filepath.Clean(c.ResumeDir) {
		return nil, errors.New("--resume writes to the folder of the interrupted run: leave --output-dir out")
	}
	c.Output.Dir = c.ResumeDir
	// The flags name the files to lock, so the journal is opened again under the lock.
	journal, err := readJournal(c.ResumeDir)
	if err != nil {
		return nil, err
	}
	flags := journal.Header.Flags
	if c.resumesFirstRelease = !slices.ContainsFunc(flags, func(flag verdict.Flag) bool { return flag.Name == "mode" }); c.resumesFirstRelease {
		flags = append(flags, verdict.Flag{Name: "mode", Value: mode.Default})
	}
	return flags, journal.Close()
}

// openJournal starts none for a run with no test, which would set the last one aside.
func (r *run) openJournal(report *verdict.Report, recorder *Recorder) error {
	if r.Output.Dir == "" || (r.selected == 0 && r.ResumeDir == "") {
		return nil
	}
	header, err := r.journalHeader()
	if err != nil {
		return err
	}
	if r.ResumeDir == "" {
		report.Wirex.RunID = header.RunID
		r.journal, err = CreateJournal(r.Output.Dir, header)
		return err
	}
	if r.journal, err = OpenJournal(r.ResumeDir); err != nil {
		return err
	}
	if err := checkSameRun(&r.journal.Header, &header); err != nil {
		return fmt.Errorf("--resume: %w", err)
	}
	report.Wirex.RunID = r.journal.Header.RunID
	return r.journal.Replay(recorder.Restore)
}

// checkSameRun refuses to join results that one run could not have given.
func checkSameRun(earlier, now *JournalHeader) error {
	if earlier.Fingerprint != now.Fingerprint {
		return fmt.Errorf("the selected tests or clients differ from those of the interrupted run, which was started in the folder %s", earlier.Folder)
	}
	// A journal without digests can tell only by the flags.
	if earlier.Clients == nil && !slices.Equal(clientFlagsOf(earlier), clientFlagsOf(now)) {
		return errors.New("--client or --client-profile differs from the interrupted run: leave both out")
	}
	for _, name := range slices.Sorted(maps.Keys(earlier.Clients)) {
		switch before, after := earlier.Clients[name], now.Clients[name]; {
		case before.Binary != after.Binary:
			return fmt.Errorf("the binary of the client %s has changed since the interrupted run: start a new run", name)
		case before.Profile != after.Profile:
			return fmt.Errorf("the profile of the client %s has changed since the interrupted run: start a new run", name)
		}
	}
	return nil
}

func clientFlagsOf(header *JournalHeader) []string {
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
func (r *run) journalHeader() (JournalHeader, error) {
	folder, err := os.Getwd()
	header := JournalHeader{RunID: rand.Text(), Fingerprint: Fingerprint(r.jobs), Folder: folder, Clients: map[string]client.Identity{}}
	for _, source := range r.sources {
		identity, unread := client.Identify(source)
		header.Clients[source.Name()], err = identity, errors.Join(err, unread)
	}
	for _, flag := range r.Flags {
		// A resumed run is to finish, so it does not stop at --maxfail again.
		if !slices.Contains([]string{"output-dir", "json", "maxfail"}, flag.Name) {
			header.Flags = append(header.Flags, verdict.Flag{Name: flag.Name, Value: redacted(flag.Value)[0]})
		}
	}
	return header, err
}
