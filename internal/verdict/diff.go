package verdict

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// scenarioID stands for a scenario's own result among the checks.
const scenarioID = "scenario"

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
	// ConfigHash is the two hashes if they differ: in a batch, of the first scenario in which they do.
	ConfigHash *[2]*string   `json:"config_hash"`
	Images     []ImageChange `json:"images"`
	// Clients are the pairs of clients that were compared although their labels differ.
	Clients [][2]string `json:"clients,omitempty"`

	// Measurements are those of both reports that have changed notably. None is a regression.
	Measurements []MeasurementChange `json:"measurements,omitempty"`
	// NotPicked counts the earlier checks that the later run left out by --quick. They are not compared.
	NotPicked int `json:"not_picked,omitzero"`

	// noVerdict is the later run's, which To does not show under GateTier1.
	noVerdict bool
}

// Change is a check whose result differs, or whose failure has become grave.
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
	// Regressed marks an added check that fails, and a removed one that was a tier-1 pass.
	Regressed bool `json:"regressed,omitzero"`
	// Detail says why an added check fails.
	Detail string `json:"detail,omitempty"`
}

func added(id string, result Result, regressed bool, detail string) Presence {
	if result != Fail {
		detail = ""
	}
	return Presence{id, result, regressed, detail}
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
	diff := newDiff(from.Result, to.Result)
	from, err := diff.relabel(from, to)
	if err != nil {
		return nil, err
	}
	if to.Wirex != nil && to.Wirex.Quick != nil && from.Wirex.Quick == nil {
		if from, err = diff.keepPicked(from, to); err != nil {
			return nil, err
		}
	}
	compared := diff.compareChecks("", from, to)
	diff.compareScenarios("", from.Scenario, to.Scenario)
	if err := diff.requireCommon(compared, "check"); err != nil {
		return nil, err
	}
	diff.compareProvenance("", from.Provenance, to.Provenance)
	return diff, nil
}

// keepPicked narrows a whole run to the tests that a quick one has picked. A pass of
// such a test must still stay, on every client and in every mode.
func (d *Diff) keepPicked(whole, quick *Report) (*Report, error) {
	before, err := whole.Tests()
	after, afterErr := quick.Tests()
	if err = errors.Join(err, afterErr); err != nil {
		return nil, err
	}
	// --quick picks from every network, so one that is gone was left out for another reason.
	picked, networks := map[string]bool{}, map[string]bool{}
	for _, test := range after {
		picked[test.Test], networks[test.Network] = true, true
	}
	narrowed := *whole
	narrowed.Checks, narrowed.tests = nil, nil
	for i, test := range before {
		if picked[test.Test] || !networks[test.Network] {
			narrowed.Checks = append(narrowed.Checks, whole.Checks[i])
		}
	}
	d.NotPicked = len(whole.Checks) - len(narrowed.Checks)
	return &narrowed, nil
}

func newDiff(from, to Result) *Diff {
	return &Diff{From: from, To: to, OverallRegressed: to == Fail && from != Fail}
}

// requireCommon refuses reports of unrelated runs, unless the later one shows a
// failure or gave no verdict. That all passes are gone says nothing of its program.
func (d *Diff) requireCommon(compared int, what string) error {
	withoutRemoved := *d
	if withoutRemoved.Removed = nil; compared == 0 && withoutRemoved.Result() == Pass {
		return fmt.Errorf("the two reports have no %s in common", what)
	}
	return nil
}

// compareChecks gives the number of checks that both reports have.
func (d *Diff) compareChecks(prefix string, from, to *Report) (compared int) {
	d.compareMeasurements(prefix, from.Measurements, to.Measurements)
	// A run that gave no verdict lost its passes to that, and is not blamed for them.
	noVerdict := to.ExitCode() == ExitNoVerdict
	d.noVerdict = d.noVerdict || noVerdict
	mustStay := func(check *Check) bool { return check.Tier == TierMust && check.Result == Pass && !noVerdict }
	// A failed set-up or an unread source is no failure of the program either.
	isFailure := func(check *Check) bool { return check.Result == Fail && check.ID != SetupID && !check.Unread }
	for before, after := from.sortedChecks(), to.sortedChecks(); len(before)+len(after) > 0; {
		switch {
		case len(before) == 0 || (len(after) > 0 && after[0].ID < before[0].ID):
			d.Added, after = append(d.Added, added(prefix+after[0].ID, after[0].Result, isFailure(after[0]), after[0].Detail)), after[1:]
		case len(after) == 0 || before[0].ID < after[0].ID:
			d.Removed, before = append(d.Removed, Presence{ID: prefix + before[0].ID, Status: before[0].Result, Regressed: mustStay(before[0])}), before[1:]
		default:
			a, b := before[0], after[0]
			if turn := graveTurn(a, b); turn != "" {
				d.Changed = append(d.Changed, Change{prefix + a.ID, a.Result, b.Result, Regressed, turn})
			} else if a.Severity() != b.Severity() {
				d.Changed = append(d.Changed, Change{prefix + a.ID, a.Result, b.Result, direction(a, b, mustStay(a)), b.Detail})
			}
			before, after, compared = before[1:], after[1:], compared+1
		}
	}
	return compared
}

// graveTurn describes a test that fails in both reports, as expected or not, and
// whose class has changed into a grave one. It is empty for any other check.
func graveTurn(from, to *Check) string {
	failed := func(check *Check) bool { return check.Result == Fail || check.Result == Warn }
	if !failed(from) || !failed(to) {
		return ""
	}
	before, _ := from.TestData() // A pbs check has no class.
	after, _ := to.TestData()
	if before.Class == after.Class || !IsGrave(after.Class) {
		return ""
	}
	return fmt.Sprintf("the class was %s, and is now %s: %s", before.Class, after.Class, to.Detail)
}

// compareScenarios sees what no check shows as worse: a control that passes, or
// a feature that is no longer proven.
func (d *Diff) compareScenarios(prefix string, from, to *Outcome) {
	id := prefix + scenarioID
	switch {
	case to == nil:
		return
	case from == nil:
		d.Added = append(d.Added, added(id, to.Result, to.Result == Fail, to.Reason))
	case to.Result == Fail && from.Result != Fail:
		d.Changed = append(d.Changed, Change{id, from.Result, to.Result, Regressed, to.Reason})
	case to.Result == Pass && from.Result == Fail:
		d.Changed = append(d.Changed, Change{id, from.Result, to.Result, Improved, to.Reason})
	}
	d.noVerdict = d.noVerdict || to.Result == NoVerdict
}

// Regressions counts the checks that got worse. A new FAIL is one, whatever
// stood before it, and so is a tier-1 pass that is gone.
func (d *Diff) Regressions() int {
	n := 0
	for _, change := range d.Changed {
		if change.Direction == Regressed {
			n++
		}
	}
	for _, check := range slices.Concat(d.Added, d.Removed) {
		if check.Regressed {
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
func (d *Diff) ExitCode() int { return d.Result().ExitCode() }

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

func direction(from, to *Check, mustStay bool) Direction {
	switch {
	case to.Result == Skip && mustStay:
		return Regressed
	case to.Unread || to.Result == Skip:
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

func (d *Diff) compareProvenance(prefix string, from, to *Provenance) {
	from, to = cmp.Or(from, &Provenance{}), cmp.Or(to, &Provenance{})
	if from.ConfigHash != to.ConfigHash && d.ConfigHash == nil {
		d.ConfigHash = &[2]*string{orNull(from.ConfigHash), orNull(to.ConfigHash)}
	}
	before, after := from.imagesByRole(), to.imagesByRole()
	for _, role := range keysOf(before, after) {
		a, b := before[role], after[role]
		if a.Name != b.Name || *cmp.Or(a.ID, new("")) != *cmp.Or(b.ID, new("")) {
			d.Images = append(d.Images, ImageChange{prefix + role, orNull(a.Name), orNull(b.Name), a.ID, b.ID})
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
