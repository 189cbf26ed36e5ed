package sidecar

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/semver"

	"assay/internal/launch"
	"assay/internal/pbs/builderapi"
	"assay/internal/redact"
)

// versionTimeout ends a binary that takes the question for an order to start.
const versionTimeout = 10 * time.Second

// Binary is the sidecar under test, with all that the user has set for it.
type Binary struct {
	*Profile
	Path string
	// Version is empty for a build that names none. It is taken for the newest.
	Version string
	// Secrets are those of the profile and the arguments.
	Secrets redact.Secrets

	choice Choice
	// own is what was taken from the user's config.
	own ownConfig
	// attachment is nil if assay starts the sidecar.
	attachment *attachment
}

// Feature is something that not every sidecar has. Profiles know it by its key.
type Feature struct {
	Used      bool
	Key, Name string
	// NeedsProcess marks one that is judged from the sidecar's log, or that takes a second program.
	NeedsProcess bool
}

// versionPattern starts at a word, to pass over the time in a log line.
var versionPattern = regexp.MustCompile(`(?:^|\s)v?(\d+\.\d+)(\.\d+)?(-[0-9A-Za-z.-]+)?`)

// parseVersion gives "" if the text names none. mev-boost leaves out a patch number of 0.
func parseVersion(text string) string {
	match := versionPattern.FindStringSubmatch(text)
	if match == nil {
		return ""
	}
	return semver.Canonical("v" + match[1] + cmp.Or(match[2], ".0") + match[3])
}

// askVersion gives "" for a binary that cannot run, which says why when it is started.
func askVersion(ctx context.Context, path string) string {
	var printed strings.Builder
	question := exec.Command(path, "--version")
	question.Stdout, question.WaitDelay = &printed, time.Second
	process, err := launch.Start(question)
	if err != nil {
		return ""
	}
	var logged []string
	select {
	case <-process.Exited():
		// mev-boost v1.8 logs its version. An error may name that of anything else.
		if process.Succeeded() {
			logged = process.LogSince(0)
		}
	case <-time.After(versionTimeout):
	case <-ctx.Done():
	}
	process.Kill()
	return cmp.Or(parseVersion(printed.String()), parseVersion(strings.Join(logged, "\n")))
}

func (b *Binary) String() string { return strings.TrimSpace(b.Name + " " + b.Version) }

// before counts a release candidate as its release.
func (b *Binary) before(version string) bool {
	return b.Version != "" && semver.Compare(semver.MajorMinor(b.Version), version) < 0
}

func (b *Binary) release() release {
	found := b.Releases[0]
	for _, later := range b.Releases[1:] {
		if !b.before(later.Since) {
			found = later
		}
	}
	return found
}

// NewestFork is the newest that the binary can serve.
func (b *Binary) NewestFork() builderapi.Fork { return b.release().Newest }

// OldestFork is the oldest that the binary must serve.
func (b *Binary) OldestFork() builderapi.Fork { return b.release().Oldest }

// Has says whether the profile lists a feature for this release.
func (b *Binary) Has(feature string) bool {
	since := b.Features[feature]
	return since != "" && !b.before(since) && !slices.Contains(b.release().Lacks, feature)
}

// Fits refuses a run that the binary would fail for no fault of its own.
func (b *Binary) Fits(features []Feature, fork builderapi.Fork) error {
	// A build between releases may be ahead of its number.
	if known := b.release(); fork < known.Oldest || (fork > known.Newest && semver.Prerelease(b.Version) == "") {
		return fmt.Errorf("%s does not support %s: it supports %s", b, fork, strings.Join(builderapi.ForkNames[known.Oldest-builderapi.Capella:known.Newest-builderapi.Capella+1], ", "))
	}
	for _, feature := range features {
		switch since := b.Features[feature.Key]; {
		case !feature.Used:
		case since == "" || slices.Contains(b.release().Lacks, feature.Key):
			return fmt.Errorf("%s has no %s", b, feature.Name)
		case b.before(since):
			return fmt.Errorf("%s has no %s, which was added in %s", b, feature.Name, since)
		case feature.NeedsProcess && b.Attached():
			return fmt.Errorf("to test the %s, assay must start the sidecar itself: leave out --attach", feature.Name)
		}
	}
	return nil
}

// MayLack names a feature in use that no release has yet.
func (b *Binary) MayLack(features []Feature) error {
	for _, feature := range features {
		if feature.Used && slices.Contains(b.Unreleased, feature.Key) {
			return fmt.Errorf("no release of %s has the %s yet: to test a build that has it, run this scenario by name", b.Family(), feature.Name)
		}
	}
	return nil
}
