package wirex

import (
	"cmp"
	"slices"

	"assay/internal/wirex/fixture"
)

// costlyGas is where executing a test starts to take as long as a client's start.
const costlyGas = 10_000_000

// oneOfEachShape picks the tests of --quick, whatever their order. It keeps every
// damaged test, so that none is passed over in silence.
func oneOfEachShape(entries []*fixture.Entry) []*fixture.Entry {
	shapesIn := map[fixture.Group]map[fixture.Shape]bool{}
	var candidates []*fixture.Entry
	for _, entry := range entries {
		if entry.Generate != nil {
			if test, err := entry.Generate(); err == nil {
				entry.Traits = fixture.TraitsOf(entry, test.Blocks)
			}
		}
		if entry.Traits == nil {
			continue
		}
		if shapesIn[entry.Group] == nil {
			shapesIn[entry.Group] = map[fixture.Shape]bool{}
		}
		shapesIn[entry.Group][entry.Traits.Shape], candidates = true, append(candidates, entry)
	}
	// Starting clients takes most of the time, so a genesis that serves several shapes comes first.
	slices.SortFunc(candidates, func(a, b *fixture.Entry) int {
		return cmp.Or(
			cmp.Compare(a.Traits.GasUsed/costlyGas, b.Traits.GasUsed/costlyGas),
			cmp.Compare(len(shapesIn[b.Group]), len(shapesIn[a.Group])),
			cmp.Compare(a.Group.Genesis, b.Group.Genesis),
			cmp.Compare(a.ID, b.ID),
			cmp.Compare(a.Digest(), b.Digest()),
		)
	})
	picked := map[fixture.Shape]*fixture.Entry{}
	for _, entry := range slices.Backward(candidates) {
		picked[entry.Traits.Shape] = entry
	}
	return slices.DeleteFunc(slices.Clone(entries), func(entry *fixture.Entry) bool {
		return entry.Traits != nil && picked[entry.Traits.Shape] != entry
	})
}
