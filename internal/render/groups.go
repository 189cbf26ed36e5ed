package render

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"assay/internal/each"
	"assay/internal/verdict"
)

// test is a wirex check with its data decoded.
type test struct {
	*verdict.Check
	*verdict.TestData
}

func testsOf(report *verdict.Report) ([]test, error) {
	data, err := report.Tests()
	tests := make([]test, len(data))
	for i := range data {
		tests[i] = test{&report.Checks[i], &data[i]}
	}
	return tests, err
}

// splitID gives what a check's id has before and after the client's name. The
// suffix names the mode, or what the peer does with access lists.
func (t test) splitID() (test, suffix string) {
	if i := strings.LastIndex(t.ID, "-"+t.Client); i >= 0 {
		return t.ID[:i], t.ID[i+1+len(t.Client):]
	}
	return t.Test, ""
}

// name is the same on every client.
func (t test) name() string {
	test, suffix := t.splitID()
	return test + suffix
}

// function is a test's id without its parameters.
func (t test) function() string {
	function, _, _ := strings.Cut(t.Test, "[")
	return function
}

type group struct {
	name  string
	tests []test
}

// groupBy puts the largest group first.
func groupBy(tests []test, key func(test) string) []group {
	members := map[string][]test{}
	for _, t := range tests {
		members[key(t)] = append(members[key(t)], t)
	}
	groups := make([]group, 0, len(members))
	for name, tests := range members {
		groups = append(groups, group{name, tests})
	}
	slices.SortFunc(groups, func(a, b group) int {
		return cmp.Or(cmp.Compare(len(b.tests), len(a.tests)), cmp.Compare(a.name, b.name))
	})
	return groups
}

func filter[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func withResult(tests []test, result verdict.Result) []test {
	return filter(tests, func(t test) bool { return t.Result == result })
}

// byClass tells clients apart only where there are several.
func byClass(report *verdict.Report, tests []test) []group {
	return groupBy(tests, func(t test) string {
		if len(report.Wirex.Clients) > 1 {
			return t.Class + " on " + t.Client
		}
		return t.Class
	})
}

// particulars are the numbers and hashes in a detail, and lists of them.
var particulars = regexp.MustCompile(`(?:#?\b(?:0x[[:xdigit:]]+|[[:xdigit:]]{6,}|\d+)[., ]*)+`)

// cause is equal for details that differ only in their numbers and hashes.
func (t test) cause() string {
	return particulars.ReplaceAllString(shorten(t.Detail, maxDetailLength), "#")
}

// byMode puts the mode with the most tests first.
func byMode(tests []test) []group { return groupBy(tests, test.ModeName) }

// modeCounts gives "3 in full, 2 in engine", or the name alone of a single mode.
func modeCounts(tests []test) string {
	modes := byMode(tests)
	if len(modes) == 1 {
		return modes[0].name
	}
	return each.Join(modes, ", ", func(mode group) string { return fmt.Sprint(len(mode.tests), " in ", mode.name) })
}

// where names the test function that has most of the tests, and counts the others.
func where(tests []test) string {
	functions := groupBy(tests, test.function)
	if len(functions) == 1 {
		return functions[0].name
	}
	return functions[0].name + " and " + count(len(functions)-1, "other test function")
}
