package scenario_test

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/pbs/commitboost"
	"assay/internal/pbs/devnet/scenario"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/pbstest"
	"assay/internal/pbs/verify/checks"
	"assay/internal/testenv"
	"assay/internal/verdict"
)

var update = flag.Bool("update", false, "write the golden files anew")

func TestMain(m *testing.M) { testenv.Main(m) }

func TestGoldenFiles(t *testing.T) {
	golden := func(name string, spec scenario.Spec, target scenario.Target) {
		text, err := spec.ArgsFile(target, scenario.DefaultImages(target))
		require.NoError(t, err, name)
		path := filepath.Join("testdata", string(target), name+".yml")
		if *update {
			require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
			require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
		}
		want, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Equal(t, string(want), text, path)
	}
	for _, named := range scenario.Catalog {
		golden(named.Name, named.Spec, scenario.Fork)
	}
	// With the test of two relays, these have every line in which the stock package's files differ.
	golden("basic", scenario.Basic(), scenario.Stock)
	golden("skip-poisoned", specOf(t, "sigverify=skip-poisoned"), scenario.Stock)
}

func TestTheStockPackageStartsOnlyAHelixThatTheUserNames(t *testing.T) {
	images := scenario.DefaultImages(scenario.Stock)
	text, err := specOf(t, "topology=mux").ArgsFile(scenario.Stock, images)
	require.NoError(t, err)
	require.NotContains(t, text, "run_multiple_relays")
	require.NotContains(t, text, "index .Relays 1")
	_, err = specOf(t, "topology=two-relays").ArgsFile(scenario.Stock, images)
	require.ErrorIs(t, err, scenario.ErrNeedsFork)

	images.Helix = "team/helix:2026-01"
	for _, topology := range []string{"mux", "two-relays"} {
		text, err := specOf(t, "topology="+topology).ArgsFile(scenario.Stock, images)
		require.NoError(t, err)
		devnet, err := pbstest.Interpret([]byte(text), true)
		require.NoError(t, err)
		require.Equal(t, 2, devnet.Relays)
		require.Contains(t, devnet.Images, images.Helix)
		require.Contains(t, text, "index .Relays 1")
	}
}

func everySpec(t *testing.T) []scenario.Spec {
	t.Helper()
	specs := []scenario.Spec{scenario.Basic()}
	for _, knob := range scenario.Knobs {
		var turned []scenario.Spec
		for _, spec := range specs {
			for _, value := range knob.Values {
				require.NoError(t, spec.Apply(knob.Name+"="+value))
				turned = append(turned, spec)
			}
		}
		specs = turned
	}
	return specs
}

func TestEveryCombinationIsRefusedOrSetsUpWhatItExpects(t *testing.T) {
	if testing.Short() {
		t.Skip("every combination is not short")
	}
	specs := everySpec(t)
	require.Len(t, specs, 5*4*4*4*2*2*2*2*2)
	// The clients change only two names in the file, so they take turns: each combination of the other knobs gets one pair.
	pairs := scenario.Knobs[0].Values
	perPair := len(specs) / len(pairs)
	for i := range perPair {
		specs[i] = specs[i%len(pairs)*perPair+i]
	}
	specs = specs[:perPair]
	for _, target := range []scenario.Target{scenario.Fork, scenario.Stock} {
		t.Run(string(target), func(t *testing.T) {
			t.Parallel()
			path, written := filepath.Join(t.TempDir(), "args.yml"), 0
			for _, spec := range specs {
				text, err := spec.ArgsFile(target, scenario.DefaultImages(target))
				if spec.Validate() != nil || (target == scenario.Stock && spec.FitsStock() != nil) {
					require.Error(t, err, spec.Settings())
					continue
				}
				require.NoError(t, err, spec.Settings())
				require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
				requireLoads(t, spec, target, text)
				requireArms(t, spec, path)
				written++
			}
			require.NotZero(t, written)
			t.Logf("%d of %d combinations are written", written, len(specs))
		})
	}
}

func requireLoads(t *testing.T, spec scenario.Spec, target scenario.Target, text string) {
	t.Helper()
	devnet, err := pbstest.Interpret([]byte(text), target == scenario.Stock)
	require.NoError(t, err, text)
	if target == scenario.Fork {
		require.Equal(t, spec.Relays(), devnet.Relays, text)
	} else {
		require.Equal(t, 1, devnet.Relays, text)
	}
	require.Equal(t, spec.Validators(), devnet.Validators, text)
	if target == scenario.Fork {
		require.NoError(t, pbstest.LoadHelixConfig(devnet.Helix), text)
	}
	// The clients bear on no mux, whose 256 keys take long to check.
	if spec.Topology != scenario.Mux || spec.Clients == scenario.GethLighthouse {
		unknown, refusal := commitboost.CheckLoad(devnet.CommitBoost)
		require.Nil(t, refusal, text)
		require.Empty(t, unknown, text)
	}
	marked, err := scenario.SpecOf([]byte(text))
	require.NoError(t, err)
	require.Equal(t, spec, marked)
}

// requireArms reads the file as verify does.
func requireArms(t *testing.T, spec scenario.Spec, path string) {
	t.Helper()
	file, err := commitboost.LoadConfig(path, true)
	require.NoError(t, err, spec.Settings())
	c := file.Features
	require.Equal(t,
		[]bool{
			spec.TimingGames, spec.ExtraValidation, spec.Signer, spec.MinBid != scenario.NoMinBid, spec.Topology == scenario.Mux,
			spec.GetHeader != scenario.HTTP, spec.GetHeader == scenario.StreamNoKey, spec.GetHeader == scenario.StreamFileKey,
			spec.Sigverify == scenario.Skip || spec.Sigverify == scenario.SkipPoisoned,
			spec.Sigverify == scenario.PoisonedControl || spec.Sigverify == scenario.SkipPoisoned,
		},
		[]bool{
			c.TimingGames, c.ExtraValidation, c.Signer, !c.MinBid.IsZero(), len(c.Muxes) == 2,
			c.Stream, c.StreamRefused, file.APIKey != "", c.SkipSigverify, len(c.PoisonedRelays) == 1,
		}, spec.Settings())

	report, err := checks.Judge(&evidence.Bundle{Config: &c, Ending: evidence.Complete, Window: &verdict.Window{}})
	require.NoError(t, err)
	var judged []string
	for _, check := range report.Checks {
		judged = append(judged, check.ID)
	}
	require.Subset(t, judged, spec.Expect().Features, spec.Settings())
}

func TestValidatorKeys(t *testing.T) {
	keys := scenario.ValidatorKeys(256)
	for index, pattern := range map[int]string{
		0: "^0xaaf6c1251e73fb600624937760fef218aace5b253bf068ed45398aeb29d821e4d2899343ddcbbe37cb3f6cf500dff26c$",
		1: "^0x8aa5bbee.{80}7159e8e6$", 128: "^0xb05cafec.{80}2c8d679b$", 255: "^0xa09202a9.{80}621112ed$",
	} {
		require.Regexp(t, pattern, string(keys[index]))
	}
	file, err := commitboost.LoadConfig("testdata/fork/cb-mux.yml", true)
	require.NoError(t, err)
	require.Equal(t, keys[:128], file.Features.Muxes[0].Validators)
	require.Equal(t, keys[128:], file.Features.Muxes[1].Validators)
}
