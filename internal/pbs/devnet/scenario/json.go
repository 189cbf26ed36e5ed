package scenario

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"assay/internal/bounded"
)

// tagged is how cb-testing writes a stream or a min-bid in a spec.
type tagged struct {
	Stream *streamTag `json:"stream,omitzero"`
	MinBid *float64   `json:"floor,omitzero"`
}

type streamTag struct {
	APIKey string `json:"api_key"`
}

var apiKeyTags = map[Transport]string{Stream: "present", StreamNoKey: "absent", StreamFileKey: "file"}

func (t Transport) MarshalJSON() ([]byte, error) {
	if t == HTTP {
		return json.Marshal(string(t))
	}
	return json.Marshal(tagged{Stream: &streamTag{apiKeyTags[t]}})
}

func (f MinBid) MarshalJSON() ([]byte, error) {
	if f == NoMinBid {
		return json.Marshal(f.String())
	}
	return json.Marshal(tagged{MinBid: new(float64(f))})
}

// ReadSpec reads a JSON object of knobs. Those that it leaves out are as in Basic.
func ReadSpec(file io.Reader) (*Spec, error) {
	text, err := bounded.Text(file)
	if err != nil {
		return nil, err
	}
	var members map[string]jsontext.Value
	err = json.Unmarshal(text, &members)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, fmt.Errorf("line %d is not plain JSON: %w", bytes.Count(text[:syntax.ByteOffset], []byte("\n"))+1, syntax.Err)
	}
	if err != nil || members == nil {
		return nil, errors.New(`want a JSON object of knobs, such as {"topology": "mux"}`)
	}
	spec, seen := Basic(), map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if seen[folded(name)] {
			return nil, fmt.Errorf("%s is given twice", folded(name))
		}
		seen[folded(name)] = true
		if err := spec.set(name, settingOf(members[name])); err != nil {
			return nil, err
		}
	}
	return &spec, nil
}

// settingOf is a value as Apply takes it. One that is unknown stays as it is,
// for the knob to refuse.
func settingOf(value jsontext.Value) string {
	var text string
	if value.Kind() == '"' && json.Unmarshal(value, &text) == nil {
		return text
	}
	var tag tagged
	if json.Unmarshal(value, &tag, json.RejectUnknownMembers(true), json.MatchCaseInsensitiveNames(true)) != nil {
		return string(value)
	}
	if tag.MinBid != nil && tag.Stream == nil {
		return fmt.Sprint(*tag.MinBid)
	}
	for transport, key := range apiKeyTags {
		if tag.MinBid == nil && tag.Stream != nil && folded(tag.Stream.APIKey) == key {
			return string(transport)
		}
	}
	return string(value)
}
