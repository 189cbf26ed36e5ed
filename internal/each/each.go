// Package each converts the items of a list.
package each

import "strings"

// Map gives what convert makes of each item. The result is never nil.
func Map[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// Join describes each item, with the separator between them.
func Join[T any](items []T, separator string, describe func(T) string) string {
	return strings.Join(Map(items, describe), separator)
}
