// Package builderapi is the messages of the builder API from Capella to Fulu,
// on the mainnet preset: their forms, encodings and signatures.
package builderapi

import (
	"errors"
	"slices"
	"strings"

	electraapi "github.com/attestantio/go-eth2-client/api/v1/electra"
	"github.com/attestantio/go-eth2-client/spec/phase0"
)

// Fork counts as the consensus layer does, from phase 0.
type Fork uint8

const (
	Capella Fork = iota + 3
	Deneb
	Electra
	Fulu
	endOfForks
)

// ForkNames are those of Capella to Fulu.
var ForkNames = []string{"capella", "deneb", "electra", "fulu"}

// forms converts between one fork's containers and the types that the rest of assay uses.
type forms interface {
	bid(*Bid, phase0.BLSSignature) (unsigned, withSignature any)
	contents(*Contents) any
	blind(*electraapi.BlindedBeaconBlock) *BlindedBlock
	unblind(*BlindedBlock, *Contents) (full, publication any)
	decodeBid(Body) (*SignedBid, error)
	decodeContents(Body) (*Contents, error)
	decodeBlinded(Body) (*BlindedBlock, error)
	decodePublication(Body) (*Publication, error)
}

// forms does not compile once there is a fork that it lacks.
func (f Fork) forms() forms {
	return [endOfForks]forms([...]forms{Capella: capellaForms{}, Deneb: denebForms{}, Electra: electraForms{}, Fulu: fuluForms{}})[f] //nolint:unconvert // It checks the length.
}

// ParseFork takes a name in any letter case.
func ParseFork(name string) (Fork, error) {
	i := slices.Index(ForkNames, strings.ToLower(name))
	if i < 0 {
		return 0, errors.New("want one of " + strings.Join(ForkNames, ", "))
	}
	return Capella + Fork(i), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (f *Fork) UnmarshalText(name []byte) (err error) {
	*f, err = ParseFork(string(name))
	return err
}

func (f Fork) String() string { return ForkNames[f-Capella] }
