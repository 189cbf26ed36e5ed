package render

import (
	"bufio"
	"cmp"
	"io"
	"slices"

	"assay/internal/verdict"
)

// maxChanges is for each kind of change. The JSON has them all.
const maxChanges = 50

// Diff writes a comparison of two reports, regressions first.
func Diff(out io.Writer, diff *verdict.Diff) error {
	w := textWriter{bufio.NewWriter(out)}
	lost := filter(diff.Removed, func(check verdict.Presence) bool { return check.Regressed })
	removed := filter(diff.Removed, func(check verdict.Presence) bool { return !check.Regressed })
	listSome(w, lost, "REGRESSED", func(check verdict.Presence) {
		w.line("REGRESSED %s: %s -> not in the later report", check.ID, check.Status)
	})
	for _, kind := range []struct {
		direction verdict.Direction
		label     string
	}{
		{verdict.Regressed, "REGRESSED"}, {verdict.Improved, "improved"},
		{verdict.CoverageLost, "coverage lost"}, {verdict.CoverageGained, "coverage gained"},
	} {
		changes := filter(diff.Changed, func(c verdict.Change) bool { return c.Direction == kind.direction })
		listSome(w, changes, kind.label, func(change verdict.Change) {
			w.line("%s %s: %s -> %s", kind.label, change.ID, change.From, change.To)
			if change.Direction == verdict.Regressed && change.Detail != "" {
				w.line("  %s", shorten(change.Detail, maxDetailLength))
			}
		})
	}
	failing := filter(diff.Added, func(check verdict.Presence) bool { return check.Status == verdict.Fail })
	others := filter(diff.Added, func(check verdict.Presence) bool { return check.Status != verdict.Fail })
	listSome(w, append(failing, others...), "added", func(check verdict.Presence) {
		if w.line("added %s: %s", check.ID, check.Status); check.Detail != "" {
			w.line("  %s", shorten(check.Detail, maxDetailLength))
		}
	})
	listSome(w, removed, "removed", func(check verdict.Presence) { w.line("removed %s: %s", check.ID, check.Status) })
	for _, change := range diff.Measurements {
		w.line("measured %s: %g -> %g %s", change.Name, change.From, change.To, change.Unit)
	}
	if diff.NotPicked > 0 {
		w.line("not compared: %s that --quick left out of the later run", count(diff.NotPicked, "check"))
	}
	for _, pair := range diff.Clients {
		w.line("client: %s -> %s", pair[0], pair[1])
	}
	if hash := diff.ConfigHash; hash != nil {
		w.line("config: %s -> %s", orNone(hash[0]), orNone(hash[1]))
	}
	for _, image := range diff.Images {
		w.line("image %s: %s (%s) -> %s (%s)", image.Role, orNone(image.FromName), orNone(image.FromID), orNone(image.ToName), orNone(image.ToID))
	}
	for _, note := range regressionNotes(diff) {
		w.line("%s", note)
	}
	w.line("%s -> %s: %s", diff.From, diff.To, count(diff.Regressions(), "regression"))
	return w.Flush()
}

// regressionNotes explain the regressions that are no change from one result to another.
func regressionNotes(diff *verdict.Diff) (notes []string) {
	regressed := func(check verdict.Presence) bool { return check.Regressed }
	if slices.ContainsFunc(diff.Added, regressed) {
		notes = append(notes, "A new check that fails counts as a regression.")
	}
	if slices.ContainsFunc(diff.Removed, regressed) {
		notes = append(notes, "A check that passed and is no longer run counts as a regression.")
	}
	return notes
}

func listSome[T any](w textWriter, items []T, label string, show func(T)) {
	shown, more := firstOf(items, maxChanges)
	for _, item := range shown {
		show(item)
	}
	if more > 0 {
		w.line("%s: %d more", label, more)
	}
}

func orNone(text *string) string { return *cmp.Or(text, new("none")) }
