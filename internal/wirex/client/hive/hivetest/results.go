package hivetest

import "slices"

// Results is what the stand-in has seen so far.
type Results struct {
	Suites []Suite
	// Tests are in the order in which they started.
	Tests []Test
	// Refusals has a line for each request that failed.
	Refusals []string
	// Started counts nodes, and Running those that have not been removed.
	Started, Running int
	// MostBorrowing is the most tests that had a borrowed client at once.
	MostBorrowing int
}

// Suite is a suite of tests.
type Suite struct {
	Name  string
	Ended bool
}

// Test is a test case.
type Test struct {
	Name        string
	Ended, Pass bool
	Details     string
	// Context marks a test that lent a client. Hive's viewer does not count it.
	Context bool
	// Nodes are the test's clients as they were when it ended.
	Nodes []Node

	suite *Suite
	holds map[string]Node
}

// Node is a client that a test started or borrowed.
type Node struct {
	*node
	Running bool
	// Lendings counts how often the test was lent the client. It is zero for the owner.
	Lendings int
}

// Results takes a snapshot.
func (s *Server) Results() Results {
	s.mu.Lock()
	defer s.mu.Unlock()
	results := Results{Refusals: slices.Clone(s.refusals), Started: len(s.nodes), MostBorrowing: s.mostBorrowing}
	for _, suite := range s.suites {
		results.Suites = append(results.Suites, *suite)
	}
	for _, test := range s.tests {
		results.Tests = append(results.Tests, *test)
	}
	for _, started := range s.nodes {
		if started.running() {
			results.Running++
		}
	}
	return results
}

// Named finds the first test of a name.
func (r *Results) Named(name string) (Test, bool) {
	if i := slices.IndexFunc(r.Tests, func(test Test) bool { return test.Name == name }); i >= 0 {
		return r.Tests[i], true
	}
	return Test{}, false
}

// Green reports that no test failed. Hive fails those that a simulator leaves open.
func (r *Results) Green() bool {
	return !slices.ContainsFunc(r.Tests, func(test Test) bool { return !test.Pass })
}

// Tidy reports that one suite ran to its end and left no client running.
func (r *Results) Tidy() bool { return len(r.Suites) == 1 && r.Suites[0].Ended && r.Running == 0 }
