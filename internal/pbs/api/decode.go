package api

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/buger/jsonparser"
	"github.com/go-json-experiment/json"
)

var errUnreadable = errors.New("unreadable answer")

// decode is json.Unmarshal, but every field of a struct must be there and not
// null, unless it is tagged omitzero. A missing number would be judged as 0.
func decode[T any](text []byte, value *T) error {
	*value = *new(T)
	err := json.Unmarshal(text, value)
	if err == nil {
		// It is valid JSON by now, as jsonparser needs.
		outer, kind, _, _ := jsonparser.Get(text)
		err = requireFields(reflect.TypeFor[T](), outer, kind)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errUnreadable, err)
	}
	return nil
}

func decodeInto[T any](value *T) func(io.Reader) error {
	return func(body io.Reader) error {
		text, err := io.ReadAll(body)
		if err != nil {
			return err
		}
		return decode(text, value)
	}
}

func requireFields(t reflect.Type, text []byte, kind jsonparser.ValueType) (err error) {
	switch {
	// A server in Go writes an empty list as null.
	case kind == jsonparser.Null && t.Kind() != reflect.Pointer && t.Kind() != reflect.Slice:
		return errors.New("it has null for a value")
	case t.Kind() == reflect.Pointer && kind != jsonparser.Null:
		return requireFields(t.Elem(), text, kind)
	case t.Kind() == reflect.Slice && kind == jsonparser.Array:
		_, _ = jsonparser.ArrayEach(text, func(item []byte, kind jsonparser.ValueType, _ int, _ error) {
			if err == nil {
				err = requireFields(t.Elem(), item, kind)
			}
		})
	case t.Kind() == reflect.Struct && kind == jsonparser.Object:
		for field := range t.Fields() {
			if err := requireField(field, text); err != nil {
				return err
			}
		}
	}
	return err
}

func requireField(field reflect.StructField, object []byte) error {
	name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
	if name == "" || name == "-" {
		return nil
	}
	member, kind, _, _ := jsonparser.Get(object, name) // The kind says if it is missing.
	switch {
	case kind != jsonparser.NotExist && kind != jsonparser.Null:
		return requireFields(field.Type, member, kind)
	case strings.Contains(options, "omitzero"):
		return nil
	default:
		return fmt.Errorf("it has no %q", name)
	}
}
