package verdict

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
)

// Direction is what a change of one check's result means.
type Direction string

const (
	Regressed      Direction = "regressed"
	Improved       Direction = "improved"
	CoverageLost   Direction = "coveragelost"
	CoverageGained Direction = "coveragegained"
)

// Diff is what changed from one report to another.
type Diff struct {
	From             Result     `json:"from_overall"`
	To               Result     `json:"to_overall"`
	OverallRegressed bool       `json:"overall_regressed"`
	Changed          []Change   `json:"changed"`
	Added            []Presence `json:"added"`
	Removed          []Presence `json:"removed"`
	// ConfigHash is the two hashes if they differ.
	ConfigHash *[2]*string   `json:"config_hash"`
	Images     []ImageChange `json:"images"`

	// noVerdict is the later run's, which To does not show under GateTier1.
	noVerdict bool
}

// Change is a check whose result differs.
type Change struct {
	ID        string    `json:"id"`
	From      Result    `json:"from"`
	To        Result    `json:"to"`
	Direction Direction `json:"direction"`
	// Detail is the later check's own.
	Detail string `json:"detail,omitempty"`
}

// Presence is a check that only one report has.
type Presence struct {
	ID     string `json:"id"`
	Status Result `json:"status"`
}

// ImageChange is a role whose image differs.
type ImageChange struct {
	Role     string  `json:"role"`
	FromName *string `json:"from_name"`
	ToName   *string `json:"to_name"`
	FromID   *string `json:"from_id"`
	ToID     *string `json:"to_id"`
}

// Compare gives the difference between two reports of the same half.
func Compare(from, to *Report) (*Diff, error) {
	if (from.Wirex == nil) != (to.Wirex == nil) {
		return nil, errors.New("a wirex report and a pbs report have no check in common")
	}
	diff := &Diff{From: from.Result, To: to.Result, OverallRegressed: to.Result == Fail && from.Result != Fail}
	diff.noVerdict = to.ExitCode() == ExitNoVerdict
	compared := 0
	for before, after := from.sortedChecks(), to.sortedChecks(); len(before)+len(after) > 0; {
		switch {
		case len(before) == 0 || (len(after) > 0 && after[0].ID < before[0].ID):
			diff.Added, after = append(diff.Added, Presence{after[0].ID, after[0].Result}), after[1:]
		case len(after) == 0 || before[0].ID < after[0].ID:
			diff.Removed, before = append(diff.Removed, Presence{before[0].ID, before[0].Result}), before[1:]
		default:
			if a, b := before[0], after[0]; a.Severity() != b.Severity() {
				diff.Changed = append(diff.Changed, Change{a.ID, a.Result, b.Result, direction(a, b), b.Detail})
			}
			before, after, compared = before[1:], after[1:], compared+1
		}
	}
	diff.compareScenarios(from.Scenario, to.Scenario)
	// With nothing compared, "no regression" would be a pass without evidence.
	if compared == 0 && diff.ExitCode() == ExitPass {
		return nil, errors.New("the two reports have no check in common")
	}
	diff.compareProvenance(cmp.Or(from.Provenance, &Provenance{}), cmp.Or(to.Provenance, &Provenance{}))
	return diff, nil
}

// compareScenarios sees what no check shows as worse: a control that passes, or
// a feature that is no longer proven.
func (d *Diff) compareScenarios(from, to *Outcome) {
	const id = "scenario"
	switch {
	case to == nil:
		return
	case from == nil:
		d.Added = append(d.Added, Presence{id, to.Result})
	case to.Result == Fail && from.Result != Fail:
		d.Changed = append(d.Changed, Change{id, from.Result, to.Result, Regressed, to.Reason})
	case to.Result == Pass && from.Result == Fail:
		d.Changed = append(d.Changed, Change{id, from.Result, to.Result, Improved, to.Reason})
	}
	d.noVerdict = d.noVerdict || to.Result == NoVerdict
}

// Regressions counts the checks that got worse. A new FAIL is one, whatever
// stood before it.
func (d *Diff) Regressions() int {
	n := 0
	for _, change := range d.Changed {
		if change.Direction == Regressed {
			n++
		}
	}
	for _, added := range d.Added {
		if added.Status == Fail {
			n++
		}
	}
	return n
}

// Result does not let a later run that gave no verdict pass as "no worse".
func (d *Diff) Result() Result {
	switch {
	case d.OverallRegressed || d.Regressions() > 0:
		return Fail
	case d.noVerdict:
		return NoVerdict
	default:
		return Pass
	}
}

// ExitCode is the code that the comparison's command exits with.
func (d *Diff) ExitCode() int { return d.Result().exitCode() }

// Severity orders results: SKIP, PASS, WARN, a WARN that is an anomaly, FAIL.
func (c *Check) Severity() int {
	switch {
	case c.Result == Fail:
		return 4
	case c.Anomaly:
		return 3
	default:
		return slices.Index([]Result{Skip, Pass, Warn}, c.Result)
	}
}

func direction(from, to *Check) Direction {
	switch {
	case to.Result == Skip:
		return CoverageLost
	case from.Result == Skip && to.Result != Fail && !to.Anomaly:
		return CoverageGained
	case to.Severity() > from.Severity():
		return Regressed
	default:
		return Improved
	}
}

// sortedChecks keeps the worst of checks that share an id. A wirex report is in
// order already, which makes this far quicker than a map.
func (r *Report) sortedChecks() []*Check {
	checks := make([]*Check, len(r.Checks))
	for i := range r.Checks {
		checks[i] = &r.Checks[i]
	}
	slices.SortStableFunc(checks, func(a, b *Check) int { return cmp.Or(strings.Compare(a.ID, b.ID), b.Severity()-a.Severity()) })
	return slices.CompactFunc(checks, func(a, b *Check) bool { return a.ID == b.ID })
}

func (d *Diff) compareProvenance(from, to *Provenance) {
	if from.ConfigHash != to.ConfigHash {
		d.ConfigHash = &[2]*string{orNull(from.ConfigHash), orNull(to.ConfigHash)}
	}
	before, after := from.imagesByRole(), to.imagesByRole()
	for _, role := range keysOf(before, after) {
		a, b := before[role], after[role]
		if a.Name != b.Name || *cmp.Or(a.ID, new("")) != *cmp.Or(b.ID, new("")) {
			d.Images = append(d.Images, ImageChange{role, orNull(a.Name), orNull(b.Name), a.ID, b.ID})
		}
	}
}

func (p *Provenance) imagesByRole() map[string]Image {
	images := map[string]Image{}
	for _, image := range p.Images {
		images[image.Role] = image
	}
	return images
}

func keysOf[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
