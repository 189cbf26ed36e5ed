package wirex

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"assay/internal/wirex/client"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/mode"
	"assay/internal/wirex/network"
	"assay/internal/wirex/profile"
)

// Job is one test on one client in one mode: one check of the report.
type Job struct {
	Entry  *fixture.Entry
	Client client.Source
	Mode   *mode.Mode
}

// ID is the id of the job's check, in upstream's form.
func (j *Job) ID() string { return j.Entry.Name + "-" + j.Client.Name() + j.Mode.Suffix() }

// unsupported says why the client's profile rules the test out, or is empty.
func (j *Job) unsupported() string {
	if j.Entry.Group.Rules == nil {
		return ""
	}
	described := j.Client.Profile()
	reason := described.Unsupported(j.Entry.Group.Rules)
	if reason == "" && j.Entry.DraftRevision != "" && !slices.Contains(described.DraftForks, profile.Fork(network.Draft)) {
		return fmt.Sprintf("%s is still changing, and this test follows the revision in %s: run it with --fork %[1]s, or list the fork under draft_forks in the profile",
			network.Draft, j.Entry.DraftRevision)
	}
	return reason
}

func (j *Job) needsOwnClient() bool {
	quirks, rules := &j.Client.Profile().Quirks, j.Entry.Group.Rules
	return j.Mode.FreshPerTest || j.Mode.Waits || quirks.FreshPerTest || (quirks.FreshBeforeMerge && rules != nil && !rules.Before.Includes(network.Paris))
}

func (j *Job) waits() bool { return j.Mode.Waits && j.Client.Capabilities().Replace }

// Jobs lists what a run of the tests on the clients has to do.
func Jobs(entries []*fixture.Entry, clients []client.Source, options *Options) []*Job {
	var jobs []*Job
	for _, entry := range entries {
		for _, source := range clients {
			for _, chosen := range options.Modes {
				for _, variant := range chosen.For(entry, source.Profile(), &options.Settings) {
					jobs = append(jobs, &Job{entry, source, variant})
				}
			}
		}
	}
	return jobs
}

// CheckAttachable says why one running client cannot do all the jobs.
func CheckAttachable(jobs []*Job) error {
	switch {
	case len(gather(jobs, (*Job).group)) > 1:
		return errors.New("an attached client has one genesis and one set of rules, and the selected tests need several: narrow them with --sim.limit")
	case len(groups(jobs)) > 1:
		return errors.New("an attached client can run a test only once: give one --mode, and do not give --wirex-bals=both")
	}
	return nil
}

func (j *Job) group() fixture.Group { return j.Entry.Group }

// batch is jobs that share a client, in the order to run them.
type batch []*Job

const (
	// A group is split so that no worker is left alone with a long tail, but
	// not into batches so small that booting their clients would dominate.
	minSplitSize = 100
	// maxBatchSize also bounds what a client and its peer hold in memory.
	maxBatchSize = 1000
)

// schedule groups the jobs into batches, the most costly first.
func schedule(jobs []*Job, options *Options) []batch {
	limit := min(max(len(jobs)/(2*options.Workers), minSplitSize), maxBatchSize)
	if options.Workers == 1 {
		limit = maxBatchSize
	}
	var batches []batch
	for _, group := range groups(jobs) {
		if !options.Unsorted {
			slices.SortStableFunc(group, syncOrder)
		}
		parts := (len(group) + limit - 1) / limit
		if !group[0].Client.Capabilities().Replace {
			parts = 1
		} else if group[0].needsOwnClient() {
			parts = len(group)
		}
		batches = append(batches, group.split(parts)...)
	}
	sortByCost(batches)
	return batches
}

func (b batch) split(parts int) []batch {
	return slices.Collect(slices.Chunk(b, (len(b)+parts-1)/parts))
}

func (b batch) largestTest() (size int64) {
	for _, job := range b {
		size = max(size, job.Entry.Size)
	}
	return size
}

func sortByCost(batches []batch) {
	costs := make(map[*Job]int, len(batches))
	for _, b := range batches {
		costs[b[0]] = b.cost()
	}
	slices.SortStableFunc(batches, func(a, b batch) int { return cmp.Compare(costs[b[0]], costs[a[0]]) })
}

// groups gathers the jobs that can share a client.
func groups(jobs []*Job) []batch {
	type key struct {
		group  fixture.Group
		client client.Source
		mode   *mode.Mode
	}
	return gather(jobs, func(job *Job) key { return key{job.Entry.Group, job.Client, job.Mode} })
}

// gather keeps the order in which the jobs came.
func gather[K comparable](jobs []*Job, keyOf func(*Job) K) []batch {
	var all []batch
	position := map[K]int{}
	for _, job := range jobs {
		key := keyOf(job)
		if _, known := position[key]; !known {
			position[key] = len(all)
			all = append(all, nil)
		}
		all[position[key]] = append(all[position[key]], job)
	}
	return all
}

// syncOrder puts valid chains first, as a bad block can leave a client's sync
// backing off; and shorter ones first, as clients stall on a head below theirs.
func syncOrder(a, b *Job) int {
	if a.Entry.Invalid != b.Entry.Invalid {
		if a.Entry.Invalid {
			return 1
		}
		return -1
	}
	return cmp.Compare(a.Entry.Blocks, b.Entry.Blocks)
}

// cost estimates a batch's time, in units of one small test on a warm client.
func (b batch) cost() int {
	const blocksPerUnit = 8
	cost := 0
	booted := map[client.Source]bool{}
	for _, job := range b {
		if !booted[job.Client] || job.needsOwnClient() {
			booted[job.Client] = true
			cost += bootCost(job.Client)
		}
		cost += 1 + job.Mode.Cost + job.Entry.Blocks/blocksPerUnit
	}
	return cost
}

func bootCost(source client.Source) int {
	if source.Capabilities().FastStart {
		return 2
	}
	return 50
}
