// Package plural words a count for a message.
package plural

import (
	"fmt"
	"strings"
)

// Of gives "1 slot" or "2 slots". The noun's last word must have a regular plural.
func Of[N ~int | ~int64 | ~uint64](n N, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "ch") && !strings.HasSuffix(noun, "epoch"):
		noun += "es"
	default:
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
