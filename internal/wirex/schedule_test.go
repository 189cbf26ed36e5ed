package wirex_test

import (
	"math"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"assay/internal/verdict"
	"assay/internal/wirex"
	"assay/internal/wirex/client"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/mode"
)

func TestAnAttachedClientTakesOneGenesisAndOneMode(t *testing.T) {
	check := func(modes []*mode.Mode, tests ...string) error {
		return wirex.CheckAttachable(wirex.Jobs(builtIn(tests...), []client.Source{new(client.Attached)}, &wirex.Options{Modes: modes}))
	}
	require.NoError(t, check(mode.All[:1], validTest))
	require.ErrorContains(t, check(mode.All[:1], validTest, invalidTest), "narrow them with --sim.limit")
	require.ErrorContains(t, check(mode.All, validTest), "give one --mode")
}

func TestHugeTestsAreLoadedOneAtATime(t *testing.T) {
	t.Parallel()
	var inMemory atomic.Int32
	entries := builtIn(validTest, invalidTest)
	for i, entry := range entries {
		huge := *entry
		huge.Size, huge.Generate = math.MaxInt64, func() (*fixture.Test, error) {
			assert.EqualValues(t, 1, inMemory.Add(1))
			return entry.Generate()
		}
		entries[i] = &huge
	}
	source, err := client.NewEmbedded(1)
	require.NoError(t, err)
	defer source.Close()
	options := wirex.DefaultOptions()
	options.Workers = 2
	passed := 0
	require.NoError(t, wirex.RunJobs(t.Context(), wirex.Jobs(entries, []client.Source{source}, &options), &options, func(result *wirex.Result) error {
		if inMemory.Add(-1); result.Check.Result == verdict.Pass {
			passed++
		}
		return nil
	}))
	require.Equal(t, len(entries), passed)
}
