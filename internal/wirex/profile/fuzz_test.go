package profile

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzProfile(f *testing.F) {
	f.Add([]byte("name: mine\nextends: nethermind\nextra_args: ['{{.Port \"x\"}}']\nlacks: [Osaka]\nfiles: {a: b}\nquirks: {refusal_log: (.*)}\ngenesis:\n  transitions:\n    Bogota: [eip7805]\n"))
	for _, name := range Catalog.Names() {
		text, err := builtin.ReadFile("builtin/" + name + ".yaml")
		require.NoError(f, err)
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		profile, err := Catalog.Parse(text)
		if err != nil {
			return
		}
		for name := range profile.Files {
			require.NotContains(t, name, "/", "it would be written outside the client's folder")
		}
	})
}
