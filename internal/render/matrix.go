package render

import (
	"cmp"
	"slices"
	"strings"

	"assay/internal/verdict"
)

// disagreement is a test that some clients pass and others fail. A client that
// skipped it stands on neither side.
type disagreement struct {
	test         string
	pass, failed []string
}

func disagreements(tests []test) []disagreement {
	// Grouping all of a release would be most of a summary's time.
	failing := map[string]bool{}
	for _, t := range tests {
		if t.Result == verdict.Fail || t.Result == verdict.Warn {
			failing[t.Test] = true
		}
	}
	candidates := slices.DeleteFunc(slices.Clone(tests), func(t test) bool { return !failing[t.Test] })
	var found []disagreement
	for _, same := range groupBy(candidates, test.name) {
		sides := disagreement{test: same.name}
		for _, t := range same.tests {
			switch t.Result {
			case verdict.Pass:
				sides.pass = append(sides.pass, t.Client)
			case verdict.Fail, verdict.Warn:
				sides.failed = append(sides.failed, t.Client+" ("+t.Class+")")
			}
		}
		if len(sides.pass) > 0 && len(sides.failed) > 0 {
			found = append(found, sides)
		}
	}
	slices.SortFunc(found, func(a, b disagreement) int { return cmp.Compare(a.test, b.test) })
	return found
}

func (d disagreement) sides() (pass, failed string) {
	return strings.Join(d.pass, ", "), strings.Join(d.failed, ", ")
}

func countsOf(tests []test, client string) verdict.Counts {
	var counts verdict.Counts
	for _, t := range tests {
		if t.Client == client {
			counts.Add(t.Result)
		}
	}
	return counts
}
