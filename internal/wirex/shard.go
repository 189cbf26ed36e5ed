package wirex

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"assay/internal/each"
)

// piecesPerShard bounds a group to a part of one shard's share, so that the
// others can even it out.
const piecesPerShard = 4

// Shard gives one of count parts of the jobs, counting from 1. The split
// depends on the tests and clients alone, so every machine makes the same one.
func Shard(jobs []*Job, index, count int) []*Job {
	// Two copies of a release may differ in the order of their files.
	jobs = slices.Clone(jobs)
	identities := make(map[*Job]string, len(jobs))
	for _, job := range jobs {
		identities[job] = job.identity()
	}
	slices.SortFunc(jobs, func(a, b *Job) int { return cmp.Compare(identities[a], identities[b]) })
	// A test stays with all its clients, so that each shard can compare them.
	all, total := gather(jobs, (*Job).group), 0
	for _, group := range all {
		total += group.cost()
	}
	limit := max(total/(count*piecesPerShard), 1)
	var pieces []batch
	for _, group := range all {
		parts := 1
		if group.cost() > total/count {
			parts = (group.cost() + limit - 1) / limit
		}
		pieces = append(pieces, group.split(parts)...)
	}
	sortByCost(pieces)

	// Tests of one function cost alike in ways that we cannot see. Being
	// neighbours in this order, they are dealt to all shards in turn.
	loads := make([]int, count)
	var mine []*Job
	for _, piece := range pieces {
		lightest := slices.Index(loads, slices.Min(loads))
		loads[lightest] += piece.cost()
		if lightest == index-1 {
			mine = append(mine, piece...)
		}
	}
	return mine
}

// identity is the same wherever the job's input lies.
func (j *Job) identity() string {
	return j.Entry.ID + "\x00" + j.Entry.Digest() + "\x00" + j.Client.Name() + "\x00" + j.Mode.Label() + string(j.Mode.AccessLists)
}

// Fingerprint is equal for the same tests on the same clients, in any order.
func Fingerprint(jobs []*Job) string {
	identities := each.Map(jobs, (*Job).identity)
	slices.Sort(identities)
	sum := sha256.New()
	for _, identity := range identities {
		fmt.Fprintln(sum, identity)
	}
	return hex.EncodeToString(sum.Sum(nil)[:8])
}
