package commitboost

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"assay/internal/bounded"
	"assay/internal/pbs/evidence"
)

// knownKeys has each key's dotted path, and whether what is under it is free.
var knownKeys = keysOf(reflect.TypeFor[document](), "", map[string]bool{})

func keysOf(table reflect.Type, prefix string, keys map[string]bool) map[string]bool {
	for _, field := range reflect.VisibleFields(table) {
		if field.Anonymous {
			continue
		}
		key, value := prefix+field.Tag.Get("toml"), field.Type
		if value.Kind() == reflect.Pointer || value.Kind() == reflect.Slice {
			value = value.Elem()
		}
		keys[key] = value.Kind() != reflect.Struct
		if value.Kind() == reflect.Struct {
			keysOf(value, key+".", keys)
		}
	}
	return keys
}

// maxUnknownKeys is there as finding the line of each takes a pass over the text.
const maxUnknownKeys = 1000

// keyWalk finds unknown keys. The decoder's strict mode would not do: it takes
// keys in any letter case, and Commit-Boost does not.
type keyWalk struct {
	parser  unstable.Parser
	unknown []evidence.UnknownKey
	// spans are where the unknown keys stand in the text.
	spans []unstable.Range
}

func walkKeys(text []byte) (*keyWalk, error) {
	if err := bounded.CheckTOML(text); err != nil {
		return nil, err
	}
	walk := &keyWalk{}
	walk.parser.Reset(text)
	table, inKnownTable := toml.Key(nil), true
	for walk.parser.NextExpression() {
		switch node := walk.parser.Expression(); {
		case node.Kind != unstable.KeyValue:
			table, inKnownTable = walk.key(nil, node)
		case inKnownTable:
			walk.pair(table, node)
		}
	}
	if len(walk.unknown) > maxUnknownKeys {
		return nil, fmt.Errorf("line %d: more unknown keys than the limit of %d", walk.unknown[maxUnknownKeys].Line, maxUnknownKeys)
	}
	return walk, nil
}

// key extends a path, and says whether the keys under it are ours to check.
func (w *keyWalk) key(path toml.Key, node *unstable.Node) (toml.Key, bool) {
	path = slices.Clone(path)
	for parts := node.Key(); parts.Next(); {
		part := parts.Node()
		path = append(path, string(part.Data))
		dotted := strings.Join(path, ".")
		free, known := knownKeys[dotted]
		if !known && len(w.unknown) <= maxUnknownKeys {
			line := w.parser.Shape(part.Raw).Start.Line
			w.unknown = append(w.unknown, evidence.UnknownKey{Key: dotted, Line: line, Meant: meant(path)})
			w.spans = append(w.spans, part.Raw)
		}
		if free || !known {
			return nil, false
		}
	}
	return path, true
}

func (w *keyWalk) pair(table toml.Key, node *unstable.Node) {
	if path, ours := w.key(table, node); ours {
		w.value(path, node.Value())
	}
}

func (w *keyWalk) value(path toml.Key, node *unstable.Node) {
	for children := node.Children(); children.Next(); {
		if child := children.Node(); child.Kind == unstable.KeyValue {
			w.pair(path, child)
		} else {
			w.value(path, child)
		}
	}
}

// meant finds the key that an unknown one is a slip for: a near spelling in its
// own table, or else the key of a feature that belongs in another.
func meant(path toml.Key) string {
	name := strings.ToLower(path[len(path)-1])
	table := strings.TrimSuffix(strings.Join(path, "."), path[len(path)-1])
	// A longer name leaves room for more slips, short of becoming another word.
	best, nearest := "", min((len(name)+1)/3, 3)+1
	for key := range knownKeys {
		sibling, inTable := strings.CutPrefix(key, table)
		if !inTable || strings.Contains(sibling, ".") {
			continue
		}
		distance := levenshtein.ComputeDistance(name, sibling)
		if strings.Contains(name, "_") && strings.HasPrefix(sibling, name+"_") {
			distance = 1
		}
		if distance < nearest || (distance == nearest && key < best) {
			best, nearest = key, distance
		}
	}
	if best != "" {
		return best
	}
	for _, key := range []string{"pbs.min_bid_eth", "pbs.skip_sigverify", "pbs.extra_validation_enabled", "relays.enable_timing_games", "relays.get_header"} {
		if strings.HasSuffix(key, "."+name) {
			return key
		}
	}
	return ""
}
