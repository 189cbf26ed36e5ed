package profile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Features is a set of things that a client can do besides a full sync.
type Features uint8

const (
	// SnapSync is a client that downloads the state of a recent block from its peers.
	SnapSync Features = 1 << iota
	// SnapServe is a client that answers the snap protocol's requests.
	SnapServe
	// Restart is a client that can be stopped, and started again on the same data.
	Restart

	// AllFeatures has each of them.
	AllFeatures = SnapSync | SnapServe | Restart
)

// featureNames are in the order of the bits.
var featureNames = []string{"snap_sync", "snap_serve", "restart"}

// Has reports whether the set has all the wanted features.
func (f Features) Has(wanted Features) bool { return f&wanted == wanted }

func (f Features) String() string {
	var names []string
	for bit, name := range featureNames {
		if f.Has(1 << bit) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (f *Features) UnmarshalYAML(node *yaml.Node) error {
	var names []string
	if err := node.Decode(&names); err != nil {
		return err
	}
	*f = 0
	for _, name := range names {
		bit := slices.Index(featureNames, name)
		if bit < 0 {
			return fmt.Errorf("line %d: unknown feature %q: the features are %s", node.Line, name, AllFeatures)
		}
		*f |= 1 << bit
	}
	return nil
}

// LocalFeatures are those of a client that is started from the profile's templates. A profile
// that extends another, and replaces its arguments, may have lost the one that turns snap sync on.
func (p *Profile) LocalFeatures() Features {
	templates := slices.Concat(p.Run, p.ExtraArgs, slices.Collect(maps.Values(p.Files)), slices.Collect(maps.Values(p.Env)))
	if slices.ContainsFunc(templates, func(text string) bool { return strings.Contains(text, ".SnapSync") }) {
		return p.Features
	}
	return p.Features &^ SnapSync
}
