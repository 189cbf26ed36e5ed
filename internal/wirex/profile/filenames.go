package profile

import (
	"maps"
	"slices"
)

// FileNames lists the files that LayOut writes.
func (p *Profile) FileNames() []string {
	return append(slices.Sorted(maps.Keys(p.Files)), genesisName, secretName)
}
