package bounded

import (
	"fmt"

	"github.com/pelletier/go-toml/v2/unstable"
)

// CheckTOML refuses text that would be slow to decode: the decoder compares each key
// with every other, up to the next [[table]]. It leaves the syntax to the decoder.
func CheckTOML(text []byte) error {
	var parser unstable.Parser
	parser.Reset(text)
	for keys := 0; parser.NextExpression(); {
		node := parser.Expression()
		if keys += countKeys(node); node.Kind == unstable.ArrayTable {
			keys = 0
		}
		if keys > maxKeys {
			return fmt.Errorf("a table has more keys than the limit of %d", maxKeys)
		}
	}
	return nil
}

func countKeys(node *unstable.Node) (count int) {
	if node.Kind == unstable.Key {
		return 1
	}
	for children := node.Children(); children.Next(); {
		// The elements of an array are tables apart.
		if below := countKeys(children.Node()); node.Kind == unstable.Array {
			count = max(count, below)
		} else {
			count += below
		}
	}
	return count
}
