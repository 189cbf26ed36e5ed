package evidence

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"assay/internal/verdict"
)

// Version changes when a stored bundle would be judged differently.
const Version = 1

// Write stores the bundle as JSON.
func (b *Bundle) Write(w io.Writer) error {
	return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.WithIndent(" "), jsontext.AllowInvalidUTF8(true)), b, json.Deterministic(true))
}

// Read loads a stored bundle.
func Read(stored io.Reader) (*Bundle, error) {
	bundle := &Bundle{Rules: DefaultRules()}
	err := json.UnmarshalRead(stored, bundle)
	if bundle.Version > Version {
		return nil, fmt.Errorf("the bundle has version %d, and this assay reads up to %d", bundle.Version, Version)
	}
	if err == nil {
		err = bundle.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("not an evidence bundle: %w", err)
	}
	return bundle, nil
}

func (b *Bundle) validate() error {
	switch {
	case b.Version < 1:
		return errors.New(`it has no "bundle_version"`)
	case !slices.Contains([]Ending{Complete, Stalled, CutShort, Aborted}, b.Ending):
		return fmt.Errorf("its ending is %q", b.Ending)
	case b.Expects != nil && b.Expects.Verdict != verdict.Pass && b.Expects.Verdict != verdict.Fail:
		return fmt.Errorf("it expects %q, and a scenario expects PASS or FAIL", b.Expects.Verdict)
	case b.Ending == Aborted:
		return nil
	case b.Window == nil && (b.Chain != nil || len(b.Relays) > 0):
		return errors.New("it has slots and no window")
	case b.Operator != nil && b.Chain == nil:
		return errors.New("it has an operator's validators and no chain")
	case b.Chain != nil && b.Chain.SlotsPerEpoch == 0:
		return errors.New("its chain has no epoch length")
	}
	return nil
}
