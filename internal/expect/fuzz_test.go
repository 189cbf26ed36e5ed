package expect

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzList holds that no entry excuses a failure without naming it, or without a reason.
func FuzzList(f *testing.F) {
	f.Add([]byte("- pattern: a.*b\n  client: geth\n  class: rejected\n  reason: known\n---\n- {id: t, reason: &r x}\n- {id: u, reason: *r}\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		list, err := words.parse(text)
		if err != nil {
			return
		}
		for _, known := range list.entries {
			require.NotEmpty(t, known.Reason)
			require.NotEmpty(t, known.ID+known.Pattern)
		}
	})
}
