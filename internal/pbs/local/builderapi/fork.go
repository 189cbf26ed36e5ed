// Package builderapi is the messages of the builder API from Capella to Fulu,
// on the mainnet preset: their forms, encodings and signatures.
package builderapi

import (
	"errors"
	"slices"
	"strings"
)

// Fork counts as the consensus layer does, from phase 0.
type Fork uint8

const (
	Capella Fork = iota + 3
	Deneb
	Electra
	Fulu
)

// ForkNames are those of Capella to Fulu.
var ForkNames = []string{"capella", "deneb", "electra", "fulu"}

// ParseFork takes a name in any letter case.
func ParseFork(name string) (Fork, error) {
	i := slices.Index(ForkNames, strings.ToLower(name))
	if i < 0 {
		return 0, errors.New("want one of " + strings.Join(ForkNames, ", "))
	}
	return Capella + Fork(i), nil
}

func (f Fork) String() string { return ForkNames[f-Capella] }
