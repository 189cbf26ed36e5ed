// Package sidecar starts any sidecar with the same settings, and finds out which
// of them the user has changed.
package sidecar

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/mod/semver"

	"assay/internal/launch"
	"assay/internal/pbs/builderapi"
)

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
	// Unreleased are the features that only a build from source may have.
	Unreleased []string `yaml:"unreleased"`
	// Config names the one of its files that is the sidecar's config.
	Config string `yaml:"config"`
	// ChecksRelays says that it asks for its relays' status as it starts, and exits if none answers.
	ChecksRelays bool `yaml:"checks_relays"`
	// Signer is run by the same binary.
	Signer *launch.Profile `yaml:"signer"`

	// Fixed has the values that take the place of assay's own.
	Fixed map[Option]string `yaml:"settings"`
	// Reads says where the sidecar looks for each option.
	Reads map[Option]source `yaml:"reads"`
	// Keeps are the further keys of a user's config that are passed on, if they hold a number or a boolean.
	Keeps []string `yaml:"keeps"`
	// ReservedFlags would take the sidecar out of the rig, so --sidecar-arg refuses them.
	ReservedFlags []string `yaml:"reserved_flags"`
	// FloatMinBid says that it turns its min-bid into wei in floating point.
	FloatMinBid bool `yaml:"float_min_bid"`
}

// release is the forks that a sidecar serves from one version on.
type release struct {
	Since  string          `yaml:"since"`
	Oldest builderapi.Fork `yaml:"oldest_fork"`
	Newest builderapi.Fork `yaml:"newest_fork"`
	// Lacks are the features of earlier releases that it has dropped.
	Lacks []string `yaml:"lacks"`
}

// Family is the name of the built-in profile that this one extends, or else its own.
func (p *Profile) Family() string { return cmp.Or(strings.ToLower(p.Extends), p.Name) }

// Check implements launch.Catalog's rule.
func (p *Profile) Check() error {
	switch _, hasConfig := p.Files[p.Config]; {
	case len(p.Releases) == 0:
		return errors.New(`"releases" must say which forks the sidecar serves`)
	case p.PrivateNetwork:
		return errors.New(`"private_network" would cut a sidecar off from its relays`)
	case p.Config != "" && !hasConfig:
		return fmt.Errorf(`"config" is %q, which is not among "files"`, p.Config)
	case p.Features["signer"] != "" && p.Signer == nil:
		return errors.New(`"features" has a signer, so "signer" must say how to run it`)
	}
	for _, known := range p.Releases {
		if known.Oldest == 0 || known.Newest < known.Oldest {
			return errors.New(`each of "releases" needs an "oldest_fork", and a "newest_fork" that is not before it`)
		}
		if known.Since != "" && !semver.IsValid(known.Since) {
			return fmt.Errorf(`"since" is %q: want a version such as v1.2`, known.Since)
		}
	}
	return p.checkOptions()
}
