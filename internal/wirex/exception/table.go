package exception

import (
	"fmt"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Table maps one client's error messages to exceptions.
type Table []row

type row struct {
	message    *regexp.Regexp
	exceptions []Name
}

// MarshalText lets a profile's digest cover its table.
func (r row) MarshalText() ([]byte, error) { return fmt.Append(nil, r.message, r.exceptions), nil }

// UnmarshalYAML adds rows to the table, and replaces those with the same message.
func (t *Table) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: want a mapping from a message to its exceptions", node.Line)
	}
	for pair := range slices.Chunk(node.Content, 2) {
		added, err := parseRow(pair[0].Value, pair[1])
		if err != nil {
			return fmt.Errorf("line %d: %w", pair[0].Line, err)
		}
		*t = append(slices.DeleteFunc(*t, func(old row) bool { return old.message.String() == added.message.String() }), added)
	}
	return nil
}

func parseRow(message string, exceptions *yaml.Node) (parsed row, err error) {
	if parsed.message, err = regexp.Compile(message); err != nil {
		return parsed, err
	}
	if parsed.message.MatchString("") {
		return parsed, fmt.Errorf("the expression %q matches every message", message)
	}
	written := []string{exceptions.Value}
	if exceptions.Kind != yaml.ScalarNode {
		err = exceptions.Decode(&written)
	}
	for _, text := range written {
		name, unknown := Parse(text)
		if unknown != nil {
			return parsed, unknown
		}
		parsed.exceptions = append(parsed.exceptions, name)
	}
	return parsed, err
}

// Lookup gives the exceptions of every row that matches the message.
func (t Table) Lookup(message string) []Name {
	var names []Name
	for _, row := range t {
		if row.message.MatchString(message) {
			names = append(names, row.exceptions...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Match is how a client's reason compares with a fixture's exceptions.
type Match int

// The matches, from the least telling to the most.
const (
	// Unchecked means that the table lacks the reason, or assay the fixture's exception.
	Unchecked Match = iota
	Different
	Same
)

// Match compares a message with a fixture's exceptions, which are joined by "|".
func (t Table) Match(message, declared string) Match {
	stated := t.Lookup(message)
	wanted, complete := Split(declared)
	isWanted := func(name Name) bool { return slices.Contains(wanted, name) }
	for _, name := range stated {
		if isWanted(name) || slices.ContainsFunc(alsoDeclaredAs[name], isWanted) {
			return Same
		}
	}
	if len(stated) == 0 || !complete {
		return Unchecked
	}
	return Different
}
