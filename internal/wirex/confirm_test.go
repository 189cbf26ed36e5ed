package wirex

import (
	"slices"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"assay/internal/wirex/client"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/mode"
	"assay/internal/wirex/suite"
)

func TestTheCausesThatAreNamedBringTheFailureAbout(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		earlier := make([]*Job, rapid.IntRange(1, 40).Draw(t, "earlier"))
		for i := range earlier {
			earlier[i] = new(Job)
		}
		needed := rapid.SliceOfN(rapid.SampledFrom(earlier), 1, 3).Draw(t, "needed")
		failsAfter := func(before []*Job) bool {
			return !slices.ContainsFunc(needed, func(job *Job) bool { return !slices.Contains(before, job) })
		}
		causes := fewestCauses(earlier, failsAfter)
		require.True(t, failsAfter(causes))
		require.True(t, len(needed) > 1 || len(causes) == 1)
		require.Nil(t, fewestCauses(earlier, func([]*Job) bool { return false }))
	})
}

func TestARerunCommandPutsItsTestsOnOneClientInOrder(t *testing.T) {
	source, err := client.NewEmbedded(1)
	require.NoError(t, err)
	defer source.Close()
	config := Config{Options: DefaultOptions()}
	jobsOf := func(pattern string) []batch {
		selection := new(fixture.Selection)
		require.NoError(t, selection.LimitTo(pattern))
		return schedule(Jobs(selection.Apply(suite.Entries()), []client.Source{source}, &config.Options), &config.Options)
	}
	ran := jobsOf(`(transactions|single_block|invalid_bloom).fork_Prague`)[0]
	words, err := shellquote.Split(config.reproducer(nil)(ran))
	require.NoError(t, err)
	require.Equal(t, []string{"assay", "wirex", "--mode=" + mode.Default, "-n1", "--sim.limit"}, words[:len(words)-1])

	again := jobsOf(words[len(words)-1])
	require.Len(t, again, 1)
	require.True(t, slices.EqualFunc(ran, again[0], func(a, b *Job) bool { return a.ID() == b.ID() }))
}
