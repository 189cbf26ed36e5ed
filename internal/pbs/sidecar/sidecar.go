// Package sidecar knows how to start each sidecar with the same settings.
package sidecar

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"golang.org/x/mod/semver"

	"assay/internal/launch"
	"assay/internal/pbs/builderapi"
)

// versionTimeout ends a binary that takes the question for an order to start.
const versionTimeout = 10 * time.Second

//go:embed builtin/*.yaml
var builtinProfiles embed.FS

// Profiles are the sidecars that assay can start.
var Profiles = launch.Catalog[Profile, *Profile]{Files: builtinProfiles}

// Profile is what assay knows of one sidecar. Its templates are over Settings.
type Profile struct {
	launch.Profile `yaml:",inline"`
	// Download is where to get a binary.
	Download string `yaml:"download"`
	// Releases are in order. One from before the first cannot be started.
	Releases []release `yaml:"releases"`
	// Features has the first release with each feature, by its key.
	Features map[string]string `yaml:"features"`
	// Config names the one of its files that is the sidecar's config.
	Config string `yaml:"config"`
	// ChecksRelays says that it asks for its relays' status as it starts, and exits if none answers.
	ChecksRelays bool `yaml:"checks_relays"`
	// Signer is run by the same binary.
	Signer *launch.Profile `yaml:"signer"`
}

// release is the forks that a sidecar serves from one version on.
type release struct {
	Since  string          `yaml:"since"`
	Oldest builderapi.Fork `yaml:"oldest_fork"`
	Newest builderapi.Fork `yaml:"newest_fork"`
}

// Feature is something that not every sidecar has. Profiles know it by its key.
type Feature struct {
	Used      bool
	Key, Name string
}

// Check implements launch.Catalog's rule.
func (p *Profile) Check() error {
	if len(p.Releases) == 0 {
		return errors.New(`"releases" must say which forks the sidecar serves`)
	}
	return nil
}

// Binary is a sidecar that was found.
type Binary struct {
	*Profile
	Path string
	// Version is empty for a build that names none. It is taken for the newest.
	Version string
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

// Find takes NAME or NAME=BINARY.
func Find(ctx context.Context, choice string) (*Binary, error) {
	name, program, _ := strings.Cut(choice, "=")
	profile, err := Profiles.Builtin(strings.TrimSpace(name))
	if err != nil {
		return nil, fmt.Errorf("there is no sidecar %q: want %s, or either with =BINARY", name, strings.Join(Profiles.Names(), " or "))
	}
	binary := &Binary{Profile: profile}
	if binary.Path, err = launch.FindBinary(cmp.Or(program, profile.Binary)); err != nil {
		return nil, fmt.Errorf("%w: get a binary from %s, and put it on PATH or give --sidecar %s=PATH", err, binary.Download, binary.Name)
	}
	binary.Version = askVersion(ctx, binary.Path)
	if oldest := binary.Releases[0].Since; binary.before(oldest) {
		return nil, fmt.Errorf("%s is too old: assay starts %s and later, which you can get from %s", binary, oldest, binary.Download)
	}
	return binary, nil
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

// Fits refuses a run that the binary would fail for no fault of its own.
func (b *Binary) Fits(features []Feature, fork builderapi.Fork) error {
	// A build between releases may be ahead of its number.
	if known := b.release(); fork < known.Oldest || (fork > known.Newest && semver.Prerelease(b.Version) == "") {
		return fmt.Errorf("%s does not serve %s: it serves %s", b, fork, strings.Join(builderapi.ForkNames[known.Oldest-builderapi.Capella:known.Newest-builderapi.Capella+1], ", "))
	}
	for _, feature := range features {
		if since := b.Features[feature.Key]; feature.Used && since == "" {
			return fmt.Errorf("%s has no %s", b, feature.Name)
		} else if feature.Used && b.before(since) {
			return fmt.Errorf("%s has no %s, which came with %s", b, feature.Name, since)
		}
	}
	return nil
}
