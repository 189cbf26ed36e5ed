// Package sidecar knows how to start each sidecar with a scenario's settings.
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
	"assay/internal/pbs/api"
	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/devnet/scenario"
)

// versionTimeout ends a binary that takes the question for an order to start.
const versionTimeout = 10 * time.Second

// Profile is what assay knows of one sidecar.
type Profile struct {
	Name string
	// Releases is where to get a binary.
	Releases string
	// eras are in order. A release from before the first cannot be started.
	eras []era
	// lacks names what a scenario needs and a version does not have.
	lacks func(spec scenario.Spec, before func(version string) bool) string
	// layOut writes the files that the commands need, beside the Commit-Boost config.
	layOut func(*Setup) (*Layout, error)
}

// era is the forks that the releases from one on can serve.
type era struct {
	since          string
	oldest, newest builderapi.Fork
}

// Profiles are all the sidecars.
var Profiles = []*Profile{&commitBoost, &mevBoost}

// Setup is what a sidecar is started with.
type Setup struct {
	Spec scenario.Spec
	Site scenario.Site
	// ConfigFile has the scenario as Commit-Boost reads it. It lies in the sidecar's folder.
	ConfigFile string
	Network    *builderapi.Network
	Validators []*builderapi.Key
	// MetricsPort is 0 for no metrics.
	MetricsPort int
	Module      api.Module
}

// Layout is how to start a sidecar.
type Layout struct {
	PBS *launch.Layout
	// Signer is nil unless the scenario has one.
	Signer *launch.Layout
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
	i := slices.IndexFunc(Profiles, func(p *Profile) bool { return strings.EqualFold(p.Name, strings.TrimSpace(name)) })
	if i < 0 {
		return nil, fmt.Errorf("there is no sidecar %q: want %s or %s, or either with =BINARY", name, commitBoost.Name, mevBoost.Name)
	}
	path, err := launch.FindBinary(cmp.Or(program, Profiles[i].Name))
	binary := &Binary{Profile: Profiles[i], Path: path}
	if err != nil {
		return nil, fmt.Errorf("%w: get a binary from %s, and put it on PATH or give --sidecar %s=PATH", err, binary.Releases, binary.Name)
	}
	ctx, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	question := exec.CommandContext(ctx, binary.Path, "--version")
	question.WaitDelay = time.Second
	var logged strings.Builder
	question.Stderr = &logged
	// A binary that cannot run says why when it is started.
	answer, err := question.Output()
	// mev-boost v1.8 logs its version. An error may name that of anything else.
	if binary.Version = parseVersion(string(answer)); binary.Version == "" && err == nil {
		binary.Version = parseVersion(logged.String())
	}
	if binary.before(binary.eras[0].since) {
		return nil, fmt.Errorf("%s is too old: assay starts %s and later, which you can get from %s", binary, binary.eras[0].since, binary.Releases)
	}
	return binary, nil
}

func (b *Binary) String() string { return strings.TrimSpace(b.Name + " " + b.Version) }

// before counts a release candidate as its release.
func (b *Binary) before(version string) bool {
	return b.Version != "" && semver.Compare(semver.MajorMinor(b.Version), version) < 0
}

func (b *Binary) era() era {
	found := b.eras[0]
	for _, later := range b.eras[1:] {
		if !b.before(later.since) {
			found = later
		}
	}
	return found
}

// NewestFork is the newest that the binary can serve.
func (b *Binary) NewestFork() builderapi.Fork { return b.era().newest }

// Fits refuses a run that the binary would fail for no fault of its own.
func (b *Binary) Fits(spec scenario.Spec, fork builderapi.Fork) error {
	// A build between releases may be ahead of its number.
	if known := b.era(); fork < known.oldest || (fork > known.newest && semver.Prerelease(b.Version) == "") {
		return fmt.Errorf("%s does not serve %s: it serves %s", b, fork, strings.Join(builderapi.ForkNames[known.oldest-builderapi.Capella:known.newest-builderapi.Capella+1], ", "))
	}
	if missing := b.lacks(spec, b.before); missing != "" {
		return fmt.Errorf("%s has no %s", b, missing)
	}
	return nil
}

// LayOut prepares the binary's commands.
func (b *Binary) LayOut(setup *Setup) (*Layout, error) { return b.layOut(setup) }
