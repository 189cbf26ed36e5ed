package validatorlist

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// jsonEntries takes a list, or an API's answer that has one under "data". Several
// may follow each other, as when the answers of several clients go into one file.
func jsonEntries(text []byte) (entries []entry, _ error) {
	for decoder := jsontext.NewDecoder(bytes.NewReader(text)); ; {
		document, err := decoder.ReadValue()
		if errors.Is(err, io.EOF) {
			return entries, nil
		} else if syntax, malformed := errors.AsType[*jsontext.SyntacticError](err); malformed {
			return nil, fmt.Errorf("line %d is not valid JSON", 1+bytes.Count(text[:min(syntax.ByteOffset, int64(len(text)))], []byte("\n")))
		} else if err != nil {
			return nil, err
		}
		if data := members(document)["data"]; data != nil {
			document = data
		}
		var items []jsontext.Value
		if json.Unmarshal(document, &items) != nil {
			items = []jsontext.Value{document}
		}
		for _, item := range items {
			found := jsonEntry(item)
			if found.place = fmt.Sprintf("entry %d", len(entries)+1); found.id == "" {
				return nil, fmt.Errorf(`%s has no "validating_pubkey", "pubkey" or "index"`, found.place)
			}
			entries = append(entries, found)
		}
	}
}

func jsonEntry(item jsontext.Value) entry {
	if item.Kind() != '{' {
		return entry{id: scalar(item)}
	}
	var values [columnKinds]string
	fields := members(item)
	// The Beacon API has the key one level down.
	for _, object := range []map[string]jsontext.Value{members(fields["validator"]), fields} {
		for name, value := range object {
			if kind := columnOf(name); value.Kind() != '{' {
				values[kind] = max(values[kind], scalar(value))
			}
		}
	}
	return entry{id: cmp.Or(values[pubkeyColumn], values[indexColumn]), feeRecipient: values[feeRecipientColumn], gasLimit: values[gasLimitColumn]}
}

// members is empty for anything but an object.
func members(value jsontext.Value) (fields map[string]jsontext.Value) {
	_ = json.Unmarshal(value, &fields)
	return fields
}

// scalar is the text of a string or a number. It is empty for null.
func scalar(value jsontext.Value) (text string) {
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return strings.TrimSpace(text)
}
