package kurtosis_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"assay/internal/pbs/devnet/kurtosis"
)

func TestOnlyAConfigPanicFailsAProbeWhateverSurroundsIt(t *testing.T) {
	const inConfig = "thread 'main' panicked at crates/common/src/config.rs:209:51:"
	type probe struct {
		log   []string
		want  kurtosis.Answer
		field string
	}
	probes := []probe{
		{[]string{inConfig, "failed to parse config file: unknown variant `GetBid`, expected one of `All`"}, kurtosis.Fail, "GetBid"},
		{[]string{inConfig, "failed to parse config file: invalid type: sequence"}, kurtosis.Fail, "unknown"},
		{[]string{inConfig, "ADMIN_TOKEN should be set: NotPresent"}, kurtosis.Inconclusive, ""},
		{[]string{inConfig, "unable to find config file: '/tmp/config.yaml'"}, kurtosis.Inconclusive, ""},
		{[]string{"INFO starting metrics server", "Killed"}, kurtosis.Pass, ""},
		{[]string{"exec /usr/bin/sh: exec format error"}, kurtosis.Inconclusive, ""},
		{nil, kurtosis.Inconclusive, ""},
	}
	noise := rapid.SliceOf(rapid.SampledFrom([]string{
		"INFO starting up", "grpc: error while marshaling: invalid UTF-8", "WARN connection refused", "WARN unknown field `x` is ignored",
	}))
	rapid.Check(t, func(t *rapid.T) {
		probe := rapid.SampledFrom(probes).Draw(t, "probe")
		finding := kurtosis.ClassifyHelix(slices.Concat(noise.Draw(t, "before"), probe.log, noise.Draw(t, "after")), nil)
		require.Equal(t, probe.want, finding.Verdict)
		require.Equal(t, probe.field, finding.Field)
	})
}
