package scenario_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"assay/internal/pbs/devnet/scenario"
)

func FuzzSpec(f *testing.F) {
	f.Add(`{"clients": "geth-teku", "get_header": {"stream": {"api_key": "file"}}, "min_bid": {"floor": 0.5}, "signer": true}`)
	f.Add("{\"topology\": \"mux\",\n}")
	f.Fuzz(func(t *testing.T, text string) {
		spec, err := scenario.ReadSpec(strings.NewReader(text))
		if err != nil {
			return
		}
		written, err := json.Marshal(spec)
		require.NoError(t, err)
		again, err := scenario.ReadSpec(bytes.NewReader(written))
		require.NoError(t, err)
		require.Equal(t, spec, again)
	})
}

// FuzzEnv checks that no image can break out of its line in an args-file.
func FuzzEnv(f *testing.F) {
	f.Add("# mine\r\nTAG='v1'\nexport MEV_BOOST_IMAGE=\"me/cb:${TAG}\" # built here\n")
	f.Add("A='1\n2'\nB=\"open\n")
	f.Fuzz(func(t *testing.T, text string) {
		if images, err := scenario.DefaultImages(scenario.Fork).Override(strings.NewReader(text)); err == nil {
			require.Regexp(t, `^[\w./:@+\[\]-]+$`, images.Sidecar)
		}
	})
}

func TestAnEditedMarkIsStillFound(t *testing.T) {
	want, err := scenario.SpecOf([]byte("# assay-spec: topology=mux\n"))
	require.NoError(t, err)
	require.NotEqual(t, scenario.Basic(), want)
	for _, text := range []string{"a: 1\r# assay-spec: topology=mux\rb: 2", "  #Assay-Spec : topology=mux \r\n"} {
		got, err := scenario.SpecOf([]byte(text))
		require.NoError(t, err)
		require.Equal(t, want, got, text)
	}
}
