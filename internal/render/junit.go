package render

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"assay/internal/verdict"
)

type junitSuites struct {
	XMLName xml.Name      `xml:"testsuites"`
	Suites  []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name      string      `xml:"name,attr"`
	Tests     int         `xml:"tests,attr"`
	Failures  int         `xml:"failures,attr"`
	Errors    int         `xml:"errors,attr"`
	Skipped   int         `xml:"skipped,attr"`
	Timestamp string      `xml:"timestamp,attr"`
	Cases     []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Seconds string        `xml:"time,attr,omitempty"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

func (s *junitSuite) add(c junitCase) {
	s.Tests++
	switch {
	case c.Failure != nil:
		s.Failures++
	case c.Error != nil:
		s.Errors++
	case c.Skipped != nil:
		s.Skipped++
	}
	s.Cases = append(s.Cases, c)
}

// JUnit writes a report as JUnit XML, with a suite for each client.
// Whatever keeps the run from a verdict is an error, so no viewer shows green.
func JUnit(w io.Writer, report *verdict.Report) error {
	if report.Wirex == nil {
		return PipelineJUnit(w, []*verdict.Report{report}, nil)
	}
	tests, err := testsOf(report)
	if err != nil {
		return err
	}
	var all junitSuites
	newSuite := func(name string) *junitSuite {
		all.Suites = append(all.Suites, &junitSuite{Name: Plain(name), Timestamp: report.Timestamp.Format(time.RFC3339)})
		return all.Suites[len(all.Suites)-1]
	}
	for _, client := range groupBy(tests, func(t test) string { return t.Client }) {
		suite := newSuite("wirex." + client.name)
		suite.Cases = make([]junitCase, 0, len(client.tests))
		for _, t := range client.tests {
			suite.add(t.junit())
		}
	}
	obstacles := report.Errors
	if report.Partial || (report.Result == verdict.NoVerdict && len(obstacles) == 0) {
		obstacles = append(slices.Clone(obstacles), verdict.Problem{Source: "run", Detail: headline(report)})
	}
	if len(obstacles) > 0 {
		suite := newSuite("wirex")
		for _, problem := range obstacles {
			suite.add(junitCase{Name: Plain(problem.Source), Class: "assay", Error: &junitMessage{Message: Plain(problem.Detail)}})
		}
	}
	return all.write(w)
}

func (all junitSuites) write(w io.Writer) error {
	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	encoder := xml.NewEncoder(w)
	encoder.Indent("", "  ")
	return encoder.Encode(all)
}

func (t test) junit() junitCase {
	c := junitCase{Name: Plain(t.ID), Class: Plain(t.function()), Seconds: fmt.Sprintf("%.3f", t.Millis/1000)}
	message := &junitMessage{Message: Plain(t.explanation()), Type: Plain(t.Class)}
	switch t.Result {
	case verdict.Fail:
		lines := append([]string{"Rerun: " + t.Reproduce}, t.evidence()...)
		for i, line := range lines {
			lines[i] = Plain(line)
		}
		message.Text = strings.Join(lines, "\n")
		c.Failure = message
	case verdict.Warn:
		message.Message = Plain("known failure: " + t.Expected)
		c.Skipped = message
	case verdict.Skip:
		c.Skipped = message
	}
	return c
}
