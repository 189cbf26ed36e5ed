package wirex_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"assay/internal/wirex"
	"assay/internal/wirex/client"
	"assay/internal/wirex/fixture"
)

func TestShardsPartitionTheJobs(t *testing.T) {
	sources := []client.Source{honest(t)}
	rapid.Check(t, func(t *rapid.T) {
		var entries []*fixture.Entry
		sizes := rapid.SliceOfN(rapid.OneOf(rapid.IntRange(1, 5), rapid.IntRange(1, 200)), 1, 30).Draw(t, "groups")
		for group, size := range sizes {
			for i := range size {
				entries = append(entries, &fixture.Entry{ID: fmt.Sprint(group, "/", i), Group: fixture.Group{Genesis: fmt.Sprint(group)}})
			}
		}
		jobs, count := wirex.Jobs(entries, sources, new(wirex.DefaultOptions())), rapid.IntRange(1, 6).Draw(t, "shards")
		reordered := slices.Clone(jobs)
		slices.Reverse(reordered)
		require.Equal(t, wirex.Fingerprint(jobs), wirex.Fingerprint(reordered))
		require.NotEqual(t, wirex.Fingerprint(jobs), wirex.Fingerprint(jobs[1:]))

		runs, shardsOf := map[*wirex.Job]int{}, map[string]map[int]bool{}
		for index := 1; index <= count; index++ {
			shard := wirex.Shard(jobs, index, count)
			require.True(t, slices.Equal(shard, wirex.Shard(reordered, index, count)))
			for _, job := range shard {
				group := job.Entry.Group.Genesis
				if shardsOf[group] == nil {
					shardsOf[group] = map[int]bool{}
				}
				runs[job]++
				shardsOf[group][index] = true
			}
		}
		for _, job := range jobs {
			require.Equal(t, 1, runs[job])
		}
		for group, size := range sizes {
			if size+2 <= len(jobs)/count {
				require.Len(t, shardsOf[fmt.Sprint(group)], 1, "a group that fits a shard stays whole")
			}
		}
	})
}
