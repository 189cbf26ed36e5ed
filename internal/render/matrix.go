package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"assay/internal/each"
	"assay/internal/verdict"
)

// disagreement is a test that some clients pass and others fail. A client that
// skipped it stands on neither side.
type disagreement struct{ test, pass, failed string }

func disagreements(tests []test) []disagreement {
	// Grouping all of a release would be most of a summary's time.
	failing := map[string]bool{}
	for _, t := range tests {
		if t.Result == verdict.Fail || t.Result == verdict.Warn {
			failing[t.Test] = true
		}
	}
	candidates := filter(tests, func(t test) bool { return failing[t.Test] })
	var found []disagreement
	for _, same := range groupBy(candidates, test.name) {
		var pass, failed []string
		for _, t := range same.tests {
			switch t.Result {
			case verdict.Pass:
				pass = append(pass, t.Client)
			case verdict.Fail, verdict.Warn:
				failed = append(failed, t.Client+" ("+t.Class+")")
			}
		}
		if len(pass) > 0 && len(failed) > 0 {
			found = append(found, disagreement{same.name, strings.Join(pass, ", "), strings.Join(failed, ", ")})
		}
	}
	slices.SortFunc(found, func(a, b disagreement) int { return cmp.Compare(a.test, b.test) })
	return found
}

// agreement is the sentence for clients that have no disagreement. It is empty for a single client.
func agreement(run *verdict.WirexRun, tests []test) string {
	if len(run.Clients) < 2 {
		return ""
	}
	verdicts, shared, failing := map[string]int{}, 0, 0
	for _, t := range tests {
		if t.Result == verdict.Skip {
			continue
		}
		name := t.name()
		if verdicts[name]++; verdicts[name] == 2 {
			if shared++; t.Result != verdict.Pass {
				failing++
			}
		}
	}
	if shared == 0 {
		return "The clients cannot be compared: no test ran on more than one of them."
	}
	who := "both"
	if len(run.Clients) > 2 {
		who = "two or more of them"
	}
	return fmt.Sprintf("%s agree on the %s that %s ran: %d passed, %d failed.", joinNames(clientNames(run)), count(shared, "test"), who, shared-failing, failing)
}

func clientNames(run *verdict.WirexRun) []string {
	return each.Map(run.Clients, func(client verdict.Client) string { return client.Name })
}

func onClient(tests []test, client string) []test {
	return filter(tests, func(t test) bool { return t.Client == client })
}

func countsOf(tests []test) verdict.Counts {
	var counts verdict.Counts
	for _, t := range tests {
		counts.Add(t.Result)
	}
	return counts
}
