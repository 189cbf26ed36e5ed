package bounded

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// maxKeys is for one mapping, in which the decoder compares each key with every other.
const maxKeys = 10_000

// YAMLFile is TextFile for YAML that is safe to decode. It gives the line of
// every mistake in the syntax, which the library does not.
func YAMLFile(path string) ([]byte, error) {
	text, err := TextFile(path)
	if err != nil {
		return nil, err
	}
	notText := func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }
	for i, line := range bytes.Split(text, []byte("\n")) {
		if !utf8.Valid(line) || bytes.ContainsFunc(line, notText) {
			return nil, fmt.Errorf("line %d is not UTF-8 text", i+1)
		}
	}
	if err = checkYAML(text); err == nil {
		return text, nil
	}
	// The library takes a mistake on the first line for one that has no place.
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	if !strings.HasPrefix(cause, "line ") && !strings.HasPrefix(cause, "unknown anchor") {
		cause = "line 1: " + cause
	}
	return nil, errors.New(cause)
}

func checkYAML(text []byte) error {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := checkKeys(&document); err != nil {
			return err
		}
	}
}

func checkKeys(node *yaml.Node) error {
	if node.Kind == yaml.MappingNode {
		if len(node.Content) > 2*maxKeys {
			return fmt.Errorf("line %d: the mapping has more keys than the limit of %d", node.Line, maxKeys)
		}
		// The decoder would write an error for each pair of equal keys.
		lines := map[string]int{}
		for i := 0; i < len(node.Content); i += 2 {
			key := node.Content[i]
			if first, repeated := lines[key.Value]; repeated {
				return fmt.Errorf("line %d: the key %q is already on line %d", key.Line, key.Value, first)
			}
			lines[key.Value] = key.Line
		}
	}
	for _, child := range node.Content {
		if err := checkKeys(child); err != nil {
			return err
		}
	}
	return nil
}
