// Package profile describes, as data, how to run an execution client.
package profile

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"assay/internal/bounded"
	"assay/internal/wirex/exception"
	"assay/internal/wirex/network"
)

// Profile is one YAML file. Init, Run, Env and Files are templates over Vars.
type Profile struct {
	Name string `yaml:"name"`
	// Extends names a built-in profile whose settings are the defaults.
	Extends string `yaml:"extends"`
	// Binary is looked up in PATH if the user names none.
	Binary string `yaml:"binary"`
	// HiveName is the client's folder in Hive, if that is not Name.
	HiveName string `yaml:"hive_name"`

	Genesis GenesisFormat     `yaml:"genesis"`
	Files   map[string]string `yaml:"files"`
	Env     map[string]string `yaml:"env"`
	// Init, if set, runs to its end before Run. Both are arguments of Binary.
	Init      []string `yaml:"init"`
	Run       []string `yaml:"run"`
	ExtraArgs []string `yaml:"extra_args"`
	// PrivateNetwork is for a client that cannot be told to listen on loopback alone.
	PrivateNetwork bool `yaml:"private_network"`

	// Lacks are the forks that the client cannot run, with all that build on them.
	Lacks []Fork `yaml:"lacks"`
	// DraftForks are forks that are still changing, and that the client has in the
	// revision of the built-in suite.
	DraftForks []Fork `yaml:"draft_forks"`
	// LacksNetworks says why it cannot run a network whose forks it has.
	LacksNetworks map[Network]string `yaml:"lacks_networks"`
	Quirks        Quirks             `yaml:"quirks"`
	// Exceptions says what the client's reasons for rejecting a block mean.
	Exceptions exception.Table `yaml:"exceptions"`
}

// Fork is a fork by any of its names.
type Fork network.Fork

// UnmarshalYAML implements yaml.Unmarshaler.
func (f *Fork) UnmarshalYAML(node *yaml.Node) error {
	fork, known := network.ForkNamed(strings.TrimSpace(node.Value))
	if !known {
		return fmt.Errorf("line %d: unknown fork %q", node.Line, node.Value)
	}
	*f = Fork(fork)
	return nil
}

// Network is a network by any of its names, whenever its transition comes.
type Network struct{ before, after network.Fork }

// UnmarshalYAML implements yaml.Unmarshaler.
func (n *Network) UnmarshalYAML(node *yaml.Node) error {
	rules, err := network.Parse(node.Value)
	if err != nil {
		return fmt.Errorf("line %d: %w", node.Line, err)
	}
	*n = Network{rules.Before, rules.After}
	return nil
}

// Unsupported says why the client cannot run a network, or is empty.
func (p *Profile) Unsupported(rules *network.Rules) string {
	for _, fork := range p.Lacks {
		if rules.After.Includes(network.Fork(fork)) {
			return fmt.Sprintf("%s lacks %s", p.Name, network.Fork(fork))
		}
	}
	if reason := p.LacksNetworks[Network{rules.Before, rules.After}]; reason != "" {
		return fmt.Sprintf("%s cannot run this network: %s", p.Name, reason)
	}
	if p.Quirks.NoPreMerge != "" && !rules.Before.Includes(network.Paris) {
		return fmt.Sprintf("%s runs no fork before Paris: %s", p.Name, p.Quirks.NoPreMerge)
	}
	return ""
}

//go:embed builtin/*.yaml
var builtin embed.FS

// Names lists the built-in profiles.
func Names() []string {
	names, _ := fs.Glob(builtin, "builtin/*.yaml") // The pattern is well formed.
	for i, name := range names {
		names[i] = strings.TrimSuffix(strings.TrimPrefix(name, "builtin/"), ".yaml")
	}
	return names
}

// Builtin gives a profile that comes with assay.
func Builtin(name string) (*Profile, error) {
	text, err := builtin.ReadFile("builtin/" + strings.ToLower(name) + ".yaml")
	if err != nil {
		return nil, fmt.Errorf("no profile is named %q: the built-in ones are %s", name, strings.Join(Names(), ", "))
	}
	return parse(text)
}

// ExceptionsOf gives the built-in table for the name in a client's devp2p Hello,
// such as Geth/v1.17.12. It is nil for a client that has no profile.
func ExceptionsOf(helloName string) exception.Table {
	product, _, _ := strings.Cut(strings.ToLower(helloName), "/")
	for _, name := range Names() {
		if family, _, _ := strings.Cut(name, "-"); strings.HasPrefix(product, family) {
			if known, err := Builtin(name); err == nil {
				return known.Exceptions
			}
		}
	}
	return nil
}

// Load reads a user's profile.
func Load(path string) (*Profile, error) {
	text, err := bounded.YAMLFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	profile, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return profile, nil
}

var validName = regexp.MustCompile(`^[\w.+-]+$`)

func parse(text []byte) (*Profile, error) {
	profile := new(Profile)
	if err := profile.overlay(text); err != nil {
		return nil, err
	}
	if !validName.MatchString(profile.Name) {
		return nil, errors.New(`"name" is required, and may hold only ASCII letters, digits and _.+-`)
	}
	if profile.Extends != "" {
		var err error
		if profile, err = Builtin(profile.Extends); err != nil {
			return nil, fmt.Errorf(`"extends": %w`, err)
		}
		profile.HiveName = cmp.Or(profile.HiveName, profile.Name)
		if err := profile.overlay(text); err != nil {
			return nil, err
		}
	}
	if len(profile.Run) == 0 {
		return nil, errors.New(`"run" must list the client's arguments`)
	}
	profile.Run = slices.Concat(profile.Run, profile.ExtraArgs)
	profile.ExtraArgs = nil
	return profile, profile.check()
}

func (p *Profile) overlay(text []byte) error {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(p); errors.Is(err, io.EOF) {
		return errors.New("the file is empty")
	} else if err != nil {
		return err
	}
	for {
		var next yaml.Node
		if err := decoder.Decode(&next); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if next.Content[0].Tag != "!!null" {
			return fmt.Errorf("line %d: a file holds one profile", next.Line)
		}
	}
}
