// Package profile describes, as data, how to run an execution client.
package profile

import (
	"embed"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"assay/internal/launch"
	"assay/internal/wirex/exception"
	"assay/internal/wirex/network"
)

// Profile is one YAML file. Its templates are over Vars.
type Profile struct {
	launch.Profile `yaml:",inline"`
	// HiveName is the client's folder in Hive, if that is not Name.
	HiveName string        `yaml:"hive_name"`
	Genesis  GenesisFormat `yaml:"genesis"`

	// Features are what the client can do besides a full sync.
	Features Features `yaml:"features"`
	// Lacks are the forks that the client cannot run, with all that build on them.
	Lacks []Fork `yaml:"lacks"`
	// DraftForks are forks that are still changing, and that the client has in the
	// revision of the built-in suite.
	DraftForks []Fork `yaml:"draft_forks"`
	// GethVersionPrefix is what a binary prints for --version before the number of its go-ethereum
	// release. If that release is the one that generates the built-in suite, it has the draft fork.
	GethVersionPrefix string `yaml:"geth_version_prefix"`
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
			return fmt.Sprintf("the profile of %s says that it does not support %s", p.Name, network.Fork(fork))
		}
	}
	if reason := p.LacksNetworks[Network{rules.Before, rules.After}]; reason != "" {
		return fmt.Sprintf("%s cannot run this network: %s", p.Name, reason)
	}
	if p.Quirks.NoPreMerge != "" && !rules.Before.Includes(network.Paris) {
		return fmt.Sprintf("%s cannot run forks before Paris: %s", p.Name, p.Quirks.NoPreMerge)
	}
	return ""
}

//go:embed builtin/*.yaml
var builtin embed.FS

// Catalog has the built-in profiles, and reads others.
var Catalog = launch.Catalog[Profile, *Profile]{Files: builtin}

// Bare is for a client of which only the name is known.
func Bare(name string) *Profile { return &Profile{Profile: launch.Profile{Name: name}} }

// ExceptionsOf gives the built-in table for the name that a client gives over devp2p or
// the Engine API, such as Geth/v1.17.12 or go-ethereum. It is nil for a client that has no profile.
func ExceptionsOf(clientName string) exception.Table {
	product, _, _ := strings.Cut(strings.ToLower(clientName), "/")
	if product == "go-ethereum" {
		product = "geth"
	}
	for _, name := range Catalog.Names() {
		if family, _, _ := strings.Cut(name, "-"); strings.HasPrefix(product, family) {
			if known, err := Catalog.Builtin(name); err == nil {
				return known.Exceptions
			}
		}
	}
	return nil
}
