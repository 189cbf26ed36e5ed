package scenario_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"assay/internal/pbs/devnet/scenario"
)

func specOf(t require.TestingT, settings string) scenario.Spec {
	spec := scenario.Basic()
	require.NoError(t, spec.Apply(settings))
	return spec
}

func TestRefusals(t *testing.T) {
	for settings, reason := range map[string]string{
		"min_bid=1":                             "does not start",
		"min_bid=inf":                           "does not start",
		"min_bid=0.5,topology=divergent-relays": "would bid the same",
		"sigverify=skip-poisoned,topology=two-relays":      "topology=single",
		"sigverify=poisoned-control,topology=mux":          "topology=single",
		"min_bid=0.5,sigverify=skip-poisoned":              "before its signature",
		"sigverify=poisoned-control,extra_validation=true": "before extra_validation",
		"min_bid=0.5,get_header=stream":                    "only an accepted bid",
		"timing_games=true,get_header=stream-filekey":      "only to getHeader over HTTP",
	} {
		require.ErrorContains(t, specOf(t, settings).Validate(), reason, settings)
	}
	for _, settings := range []string{"min_bid=0", "min_bid=-1", "min_bid=nan", "min_bid=1e-30", "signer=yes", "signer", "color=red", "topology="} {
		require.Error(t, new(scenario.Basic()).Apply(settings), settings)
	}
}

func TestASpecSurvivesEachOfItsForms(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spec := scenario.Basic()
		for _, knob := range scenario.Knobs {
			require.NoError(t, spec.Apply(knob.Name+"="+rapid.SampledFrom(knob.Values).Draw(t, knob.Name)))
		}
		if spec.MinBid != scenario.NoMinBid {
			spec.MinBid = scenario.MinBid(rapid.Float64Range(1e-18, 2).Draw(t, "min-bid"))
		}
		require.Equal(t, spec, specOf(t, spec.Settings()))
		text, err := json.Marshal(spec)
		require.NoError(t, err)
		saved := rapid.SampledFrom([]string{"%s", "\ufeff%s\r\n"}).Draw(t, "saved as")
		read, err := scenario.ReadSpec(strings.NewReader(fmt.Sprintf(saved, text)))
		require.NoError(t, err)
		require.Equal(t, spec, *read)
	})
}

func TestReadSpec(t *testing.T) {
	for text, settings := range map[string]string{
		`{}`: "",
		`{"get_header": {"stream": {"api_key": "absent"}}, "min_bid": {"floor": 0.25}}`: "get_header=stream-nokey,min_bid=0.25",
		`{"Get_Header": "Stream", "min_bid": 0.25, "signer": "true"}`:                   "get_header=stream,min_bid=0.25,signer=true",
	} {
		spec, err := scenario.ReadSpec(strings.NewReader(text))
		require.NoError(t, err, text)
		require.Equal(t, settings, spec.Settings())
	}
	for text, problem := range map[string]string{
		"":                                  "line 1",
		"{\n// why\n}":                      "line 2",
		"[]":                                "want a JSON object",
		"null":                              "want a JSON object",
		`{"signer": null}`:                  "signer is",
		`{"signer": true, "Signer": false}`: "given twice",
		`{"get_header": {"stream": {}}}`:    "get_header is",
		`{"mux": true}`:                     "no option",
	} {
		_, err := scenario.ReadSpec(strings.NewReader(text))
		require.ErrorContains(t, err, problem, text)
	}
}

func TestImageOverrides(t *testing.T) {
	defaults := scenario.DefaultImages(scenario.Fork)
	want := defaults
	want.Sidecar = "me/cb:Dev"
	for _, env := range []string{
		"MEV_BOOST_IMAGE=me/cb:Dev",
		"# mine\rMEV_BOOST_IMAGE=me/cb:Dev\r",
		"\ufeffMEV_BOOST_IMAGE=me/cb:Dev\r\nHELIX_RELAY_IMAGE=\r\n",
		"# mine\n\nexport mev_boost_image = 'me/cb:Dev' # built here\nOTHER=\"a b\"\n",
	} {
		images, err := defaults.Override(strings.NewReader(env))
		require.NoError(t, err, env)
		require.Equal(t, want, *images, env)
	}
	for env, problem := range map[string]string{
		`MEV_BOOST_IMAGE='a" b: c'`:              "not the name of an image",
		"MEV_BOOST_IMAGE=a\nmev_boost_image=b":   "given twice",
		"A='1\n2'\n\nB C$\nD='4'\n":              "line 4",
		"A=1\n" + strings.Repeat("A=$A$A\n", 40): "limit of 16 MiB",
		"A=1\nB=2\nC='open\nD=4\n":               "line 3",
	} {
		_, err := defaults.Override(strings.NewReader(env))
		require.ErrorContains(t, err, problem, env)
	}
}
