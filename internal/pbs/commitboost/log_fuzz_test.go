package commitboost_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/pbs/commitboost"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/pbstest"
	"assay/internal/verdict"
)

// FuzzDigest checks that a log reads the same wherever a write ends.
func FuzzDigest(f *testing.F) {
	for _, format := range pbstest.LogFormats {
		for line := range strings.Lines(pbstest.BusySlot(5, format)) {
			f.Add([]byte(line), uint(len(line)/2))
		}
	}
	f.Fuzz(func(t *testing.T, text []byte, cut uint) {
		read := func(parts ...[]byte) (log evidence.Log, problem string) {
			digest := commitboost.NewDigest(&verdict.Window{End: 9}, nil)
			for _, part := range parts {
				_, _ = digest.Write(part) // It never fails.
			}
			problem = fmt.Sprint(digest.AddTo(&log))
			return log, problem
		}
		cut %= uint(len(text) + 1)
		whole, wholeProblem := read(text)
		split, splitProblem := read(text[:cut], text[cut:])
		require.Equal(t, whole, split)
		require.Equal(t, wholeProblem, splitProblem)
	})
}
