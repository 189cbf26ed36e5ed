package api

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var errUnreadable = errors.New("unreadable answer")

// decode is json.Unmarshal, but every field of a struct must be there and not
// null, unless it is tagged omitzero. A missing number would be judged as 0.
func decode[T any](text []byte, value *T) error {
	*value = *new(T)
	err := json.Unmarshal(text, value)
	if err == nil {
		err = requireFields(reflect.TypeFor[T](), text)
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

// requireFields takes JSON that has been decoded into the type already. So if it
// is no list or object here, the type decodes itself, as a number or a hash does.
func requireFields(t reflect.Type, text jsontext.Value) (err error) {
	var items []jsontext.Value
	var members map[string]jsontext.Value
	switch kind := t.Kind(); {
	case text.Kind() == 'n':
		// A server in Go writes an empty list as null.
		if kind != reflect.Pointer && kind != reflect.Slice {
			return errors.New("it has null where a value is required")
		}
	case kind == reflect.Pointer:
		return requireFields(t.Elem(), text)
	case kind == reflect.Slice && json.Unmarshal(text, &items) == nil:
		for _, item := range items {
			err = cmp.Or(err, requireFields(t.Elem(), item))
		}
	case kind == reflect.Struct && t.NumField() > 0 && json.Unmarshal(text, &members) == nil:
		for field := range t.Fields() {
			name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
			if member := members[name]; member != nil && member.Kind() != 'n' {
				err = cmp.Or(err, requireFields(field.Type, member))
			} else if name != "" && name != "-" && !strings.Contains(options, "omitzero") {
				err = cmp.Or(err, fmt.Errorf("it has no %q", name))
			}
		}
	}
	return err
}
