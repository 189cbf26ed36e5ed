package checks_test

import (
	"bytes"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"assay/internal/pbs/evidence"
	"assay/internal/pbs/verify/checks"
)

// FuzzReplay judges any bundle that can be read, and the same way each time.
func FuzzReplay(f *testing.F) {
	for _, change := range []fault{all(), noBeacon, noLog, cutShort} {
		bundle := healthy()
		change(bundle)
		var stored bytes.Buffer
		require.NoError(f, bundle.Write(&stored))
		text := jsontext.Value(stored.Bytes())
		require.NoError(f, text.Compact())
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		bundle, err := evidence.Read(bytes.NewReader(text))
		if err != nil {
			return
		}
		if first, err := checks.Judge(bundle); err == nil {
			second, err := checks.Judge(bundle)
			require.NoError(t, err)
			require.Equal(t, first, second)
		}
	})
}
