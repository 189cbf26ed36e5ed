// Package expect reads a list of known failures, and marks them in a report.
package expect

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	json "github.com/go-json-experiment/json/v1"
	"go.yaml.in/yaml/v3"

	"assay/internal/bounded"
	"assay/internal/verdict"
)

// List is the known failures of one file.
type List struct {
	entries []*entry
	// A list can name thousands of tests by id, and has few patterns.
	byID     map[string][]*entry
	patterns []*entry
}

type entry struct {
	verdict.Expectation
	pattern *regexp.Regexp
}

// Vocabulary is what an entry may name. Checks of pbs have neither.
type Vocabulary struct{ Classes, Modes []string }

// Load reads a YAML list of known failures.
func Load(path string, words Vocabulary) (*List, error) {
	text, err := bounded.YAMLFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	list, err := words.parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return list, nil
}

func (v Vocabulary) parse(text []byte) (*List, error) {
	list := &List{byID: map[string][]*entry{}}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var nodes []yaml.Node
		if err := decoder.Decode(&nodes); errors.Is(err, io.EOF) {
			return list, nil
		} else if err != nil {
			return nil, fmt.Errorf("want a YAML list of known failures: %w", err)
		}
		for i := range nodes {
			known, err := v.parseEntry(&nodes[i])
			if err != nil {
				return nil, fmt.Errorf("line %d: %w", nodes[i].Line, err)
			}
			list.entries = append(list.entries, known)
			if known.pattern != nil {
				list.patterns = append(list.patterns, known)
			} else {
				list.byID[known.ID] = append(list.byID[known.ID], known)
			}
		}
	}
}

func (v Vocabulary) parseEntry(node *yaml.Node) (*entry, error) {
	known := &entry{Expectation: verdict.Expectation{Line: node.Line}}
	fields := map[string]*string{"client": &known.Client, "id": &known.ID, "pattern": &known.Pattern, "class": &known.Class, "mode": &known.Mode, "reason": &known.Reason}
	var written map[string]string
	if err := node.Decode(&written); err != nil {
		return nil, err
	}
	for key, value := range written {
		field := fields[strings.ToLower(key)]
		if field == nil {
			return nil, fmt.Errorf("unknown key %q: use client, id, pattern, class, mode and reason", key)
		}
		*field = strings.TrimSpace(value)
	}
	known.Class, known.Mode = strings.ToLower(known.Class), strings.ToLower(known.Mode)
	switch {
	case (known.ID == "") == (known.Pattern == ""):
		return nil, errors.New(`give either "id" or "pattern"`)
	case known.Reason == "":
		return nil, errors.New(`a known failure needs a "reason"`)
	case known.Class+known.Mode != "" && len(v.Classes) == 0:
		return nil, errors.New(`"class" and "mode" are for wirex: the checks of assay run and assay verify have neither`)
	case known.Class != "" && !slices.Contains(v.Classes, known.Class):
		return nil, fmt.Errorf("unknown class %q: use one of %v", known.Class, v.Classes)
	case known.Mode != "" && !slices.Contains(v.Modes, known.Mode):
		return nil, fmt.Errorf("unknown mode %q: use one of %v", known.Mode, v.Modes)
	case known.Pattern == "":
		return known, nil
	}
	var err error
	known.pattern, err = regexp.Compile(known.Pattern)
	return known, err
}

// Apply turns the known failures of a report into warnings, and records how
// each entry of the list fared.
func (l *List) Apply(report *verdict.Report) error {
	for i := range report.Checks {
		if err := l.mark(&report.Checks[i]); err != nil {
			return err
		}
	}
	for _, known := range l.entries {
		// One file serves every client, so entries for others are not stale.
		inRun := func(client verdict.Client) bool { return known.isFor(client.Name) }
		if slices.ContainsFunc(report.Wirex.Clients, inRun) {
			report.Wirex.Expectations = append(report.Wirex.Expectations, known.Expectation)
		}
	}
	return nil
}

// Excuses reports whether a failure is a known one. The list may be nil.
func (l *List) Excuses(check *verdict.Check) bool {
	if l == nil {
		return false
	}
	data, err := check.TestData()
	return err == nil && slices.ContainsFunc(l.matching(check, &data), func(known *entry) bool { return known.excuses(data.Class) })
}

func (l *List) matching(check *verdict.Check, data *verdict.TestData) []*entry {
	return slices.DeleteFunc(slices.Concat(l.byID[data.Test], l.byID[check.ID], l.patterns), func(known *entry) bool {
		return !known.isFor(data.Client) || (known.Mode != "" && known.Mode != data.ModeName()) || (known.pattern != nil && !known.pattern.MatchString(data.Test))
	})
}

func (l *List) mark(check *verdict.Check) error {
	data, err := check.TestData()
	if err != nil {
		return err
	}
	result := check.Result
	var classless *entry
	for _, known := range l.matching(check, &data) {
		if known.Matched++; result == verdict.Fail {
			known.Failing++
		}
		switch {
		case result == verdict.Pass:
			known.NowPassing = append(known.NowPassing, check.ID)
		case result == verdict.Fail && data.Expected == "" && known.excuses(data.Class):
			check.Result, data.Expected = verdict.Warn, known.Reason
			check.Data, err = json.Marshal(&data)
		case result == verdict.Fail && known.Class == "":
			classless = known
		}
	}
	if check.Result == verdict.Fail && classless != nil {
		check.Detail += fmt.Sprintf(`; the known failure on line %d does not excuse this: it would need "class: %s"`, classless.Line, data.Class)
	}
	return err
}

// excuses a grave class only by name.
func (e *entry) excuses(class string) bool {
	if e.Class == "" {
		return !verdict.IsGrave(class)
	}
	return e.Class == class
}

func (e *entry) isFor(client string) bool {
	return e.Client == "" || strings.EqualFold(e.Client, client)
}
