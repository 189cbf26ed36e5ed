package builderapi

import (
	"reflect"
	"slices"

	"github.com/holiman/uint256"
)

// recast copies the fields that two containers share by name, at any depth.
// The forks' containers, blinded or full, differ in a field or two of a dozen,
// and go-eth2-client has an unrelated type for each. A list that is left out
// is empty, since a null is not valid JSON for one.
func recast[To, From any](from *From) *To {
	to := new(To)
	copyFields(reflect.ValueOf(to).Elem(), reflect.ValueOf(from).Elem())
	return to
}

func copyFields(to, from reflect.Value) {
	for field, target := range to.Fields() {
		if source := from.FieldByName(field.Name); source.IsValid() && !source.IsZero() {
			copyValue(target, source)
		}
		if target.Kind() == reflect.Slice && target.IsNil() {
			target.Set(reflect.MakeSlice(field.Type, 0, 0))
		}
	}
}

func copyValue(to, from reflect.Value) {
	number, fromNumber := reflect.TypeAssert[*uint256.Int](from)
	switch {
	case from.Kind() == reflect.Pointer && !fromNumber:
		to.Set(reflect.New(to.Type().Elem()))
		copyFields(to.Elem(), from.Elem())
	case from.CanConvert(to.Type()):
		to.Set(from.Convert(to.Type()))
	// Capella's type holds the base fee as little-endian bytes.
	case fromNumber:
		bytes := number.Bytes32()
		slices.Reverse(bytes[:])
		to.Set(reflect.ValueOf(bytes))
	case from.Kind() == reflect.Array:
		bytes, _ := reflect.TypeAssert[[32]byte](from)
		slices.Reverse(bytes[:])
		to.Set(reflect.ValueOf(new(uint256.Int).SetBytes32(bytes[:])))
	}
}
