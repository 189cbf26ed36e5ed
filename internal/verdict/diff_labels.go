package verdict

import (
	"slices"
	"strings"
)

// relabel gives the earlier report with the later one's client names, so that
// geth@old is compared with geth@new. Equal names pair first. The rest pair where
// each report has just one build of that client left.
func (d *Diff) relabel(from, to *Report) (*Report, error) {
	if from.Wirex == nil {
		return from, nil
	}
	before, after := unpaired(from.Wirex.Clients, to.Wirex.Clients), unpaired(to.Wirex.Clients, from.Wirex.Clients)
	newNames := map[string]string{}
	for _, client := range keysOf(before, after) {
		if a, b := before[client], after[client]; len(a) == 1 && len(b) == 1 {
			newNames[a[0]], d.Clients = b[0], append(d.Clients, [2]string{a[0], b[0]})
		}
	}
	if len(newNames) == 0 {
		return from, nil
	}
	tests, err := from.Tests()
	if err != nil {
		return nil, err
	}
	relabelled := *from
	relabelled.Checks = slices.Clone(from.Checks)
	for i, test := range tests {
		check, name := &relabelled.Checks[i], newNames[test.Client]
		// Only the access-list mode can follow the client in an id.
		if at := strings.LastIndex(check.ID, "-"+test.Client); at >= 0 && name != "" {
			check.ID = check.ID[:at] + "-" + name + check.ID[at+1+len(test.Client):]
		}
	}
	return &relabelled, nil
}

// unpaired groups the names that the other report lacks by their client.
func unpaired(clients, others []Client) map[string][]string {
	names := map[string][]string{}
	for _, client := range clients {
		if !slices.ContainsFunc(others, func(other Client) bool { return other.Name == client.Name }) {
			names[WithoutLabel(client.Name)] = append(names[WithoutLabel(client.Name)], client.Name)
		}
	}
	return names
}
