package sidecar

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"assay/internal/bounded"
)

// relaysKey holds the list of relays, in both sidecars' configs.
const relaysKey = "relays"

// ownConfig is what is taken from a user's config. The sidecar never gets that
// file, nor any text from it: only numbers and booleans, under keys that the
// profile lists. So it can learn no address and no secret.
type ownConfig struct {
	// options have passed their rules, and reach the sidecar as fields of Settings.
	options map[Option]string
	// isNative is false for a file of variables.
	isNative bool
	kept     []Kept
	// relays has an entry for each of the user's.
	relays  [][]Kept
	leftOut []string
}

// Kept is a key that a profile keeps, with the user's number or boolean.
type Kept struct{ Key, Value string }

// LeftOut names the keys of the user's config that the sidecar is not given.
func (b *Binary) LeftOut() []string { return b.own.leftOut }

// adopt reads the user's config. An option that it does not set has the sidecar's default, as in production.
func (b *Binary) adopt(path string) error {
	format := formatOf(path)
	keyOf := func(from source) string { return from.Env }
	if b.own.isNative = format != variablesFormat; b.own.isNative {
		keyOf = func(from source) string { return from.Key }
	}
	isRead := slices.ContainsFunc(allOptions(), func(o Option) bool { return keyOf(b.Reads[o]) != "" })
	if !isRead || (b.own.isNative && format != formatOf(b.Config)) {
		return fmt.Errorf("the file's name says that it is %s, but %s takes no config in that format", format, b.Name)
	}
	if since := b.Features["config-file"]; b.own.isNative && since != "" && b.before(since) {
		return fmt.Errorf("%s cannot read a config file, since that was added in %s: give its variables in a .env file, or its flags with --sidecar-arg", b, since)
	}
	read := bounded.TextFile
	if format == yamlFormat {
		read = bounded.YAMLFile
	}
	text, err := read(path)
	if err != nil {
		return err
	}
	config, err := parseDocument(path, text)
	if err != nil {
		return err
	}
	return b.own.take(config, b.Profile, keyOf)
}

func (c *ownConfig) take(config document, profile *Profile, keyOf func(source) string) (err error) {
	c.options = map[Option]string{}
	var used []string
	for _, option := range allOptions() {
		from, isRead := profile.Reads[option]
		if !isRead {
			continue
		}
		key := keyOf(from)
		c.options[option], used = cmp.Or(config.text(key), from.Default), append(used, key)
		if err := optionRules[option].set(new(Settings), c.options[option]); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	var generalKeys, relayKeys []string
	for _, key := range profile.Keeps {
		if relayKey, ofRelay := strings.CutPrefix(key, relaysKey+"."); ofRelay {
			relayKeys = append(relayKeys, relayKey)
		} else {
			generalKeys = append(generalKeys, key)
		}
	}
	if c.kept, err = config.keep(generalKeys); err != nil {
		return err
	}
	for _, relay := range tablesIn(config[relaysKey]) {
		kept, err := relay.keep(relayKeys)
		if err != nil {
			return fmt.Errorf("%s.%w", relaysKey, err)
		}
		c.relays = append(c.relays, kept)
	}
	used = slices.Concat(used, profile.Keeps)
	c.leftOut = config.keysBesides("", used)
	// Any text file would otherwise pass for a config with the defaults.
	if len(c.relays) == 0 && config.text("RELAYS") == "" && !config.hasAny(used) {
		return fmt.Errorf("the file has no relays, and none of the settings of %s", profile.Name)
	}
	return nil
}

// passOn gives our relays the options of the user's, in turn. A scenario's timing games come first.
func (c *ownConfig) passOn(s *Settings) {
	s.OwnConfig, s.Kept = c.isNative, c.kept
	for i := range s.Relays {
		if len(c.relays) > 0 && !s.TimingGames && !s.Stream {
			s.Relays[i].Kept = c.relays[i%len(c.relays)]
		}
	}
}

type format string

const (
	tomlFormat      format = "TOML"
	yamlFormat      format = "YAML"
	variablesFormat format = "a list of environment variables"
)

func formatOf(name string) format {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".toml":
		return tomlFormat
	case ".yaml", ".yml":
		return yamlFormat
	default:
		return variablesFormat
	}
}

// document is a config whose schema is not ours to know.
type document map[string]any

// parseDocument passes on no message of a parser, which may quote a secret.
func parseDocument(name string, text []byte) (document, error) {
	parsed := map[string]any{}
	switch formatOf(name) {
	case tomlFormat:
		if err := bounded.CheckTOML(text); err != nil {
			return nil, err
		}
		err := toml.Unmarshal(text, &parsed)
		if broken, hasLine := errors.AsType[*toml.DecodeError](err); hasLine {
			line, column := broken.Position()
			return nil, fmt.Errorf("line %d, column %d: it is not valid TOML", line, column)
		} else if err != nil {
			return nil, errors.New("it is not valid TOML")
		}
	case yamlFormat:
		if yaml.Unmarshal(text, &parsed) != nil {
			return nil, errors.New("want a YAML mapping of keys to values")
		}
	default:
		variables, err := bounded.Variables(text)
		if err != nil {
			return nil, fmt.Errorf("%w, and the file's name does not end in .toml or .yaml", err)
		}
		for name, value := range variables {
			parsed[name] = value
		}
	}
	return parsed, nil
}

// tablesIn takes a table, or a list of them.
func tablesIn(value any) (tables []document) {
	switch value := value.(type) {
	case map[string]any:
		return []document{value}
	case []any:
		for _, element := range value {
			tables = append(tables, tablesIn(element)...)
		}
	}
	return tables
}

// text gives the value of a dotted key, or "" if there is none.
func (d document) text(key string) string {
	name, rest, isNested := strings.Cut(key, ".")
	if table, isTable := d[name].(map[string]any); isNested && isTable {
		return document(table).text(rest)
	} else if isNested || key == "" || d[name] == nil {
		return ""
	}
	return strings.TrimSpace(fmt.Sprint(d[name]))
}

func (d document) hasAny(keys []string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return d.text(key) != "" })
}

// keep writes each value anew, from the number or boolean that it was read as.
func (d document) keep(keys []string) (kept []Kept, _ error) {
	for _, key := range keys {
		text, name := d.text(key), key[strings.LastIndex(key, ".")+1:]
		if number, err := strconv.ParseUint(text, 10, 63); err == nil {
			kept = append(kept, Kept{name, strconv.FormatUint(number, 10)})
		} else if on, err := strconv.ParseBool(text); err == nil {
			kept = append(kept, Kept{name, strconv.FormatBool(on)})
		} else if text != "" {
			return nil, fmt.Errorf("%s: want a whole number, true or false", key)
		}
	}
	return kept, nil
}

// keysBesides gives the dotted keys that are not used. A table of which nothing is used counts as one.
func (d document) keysBesides(prefix string, used []string) (keys []string) {
	for name := range d {
		key := prefix + name
		if slices.ContainsFunc(used, func(other string) bool { return strings.HasPrefix(other, key+".") }) {
			for _, table := range tablesIn(d[name]) {
				keys = append(keys, table.keysBesides(key+".", used)...)
			}
		} else if !slices.Contains(used, key) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
