package conformance

import (
	"fmt"
	"math"
	"slices"

	"assay/internal/pbs/evidence"
	"assay/internal/verdict"
)

const (
	// maxAdded is a tenth of the second that a proposer waits for a bid. It is held against
	// the quickest call, which a busy machine hardly slows.
	maxAdded evidence.Millis = 100
	// maxMoreOpen, for each auction that runs at a time, is far above what the pools for three relays come to hold.
	maxMoreOpen = 20
	// maxMoreMemory is above the swings of a garbage collector.
	maxMoreMemory = 64 * mebibyte
	mebibyte      = 1 << 20
)

// quantile takes the nearest rank.
func quantile(samples []evidence.Millis, q float64) evidence.Millis {
	if len(samples) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(samples))[max(0, int(math.Ceil(q*float64(len(samples))))-1)]
}

func added(through, direct []evidence.Millis, q float64) evidence.Millis {
	return max(0, quantile(through, q)-quantile(direct, q))
}

func judgeLatency(l *evidence.Latency) finding {
	if least := added(l.Header, l.DirectHeader, 0); least > maxAdded {
		return graded(wrong, "the sidecar adds at least %.0f ms to every getHeader, but the limit is %.0f ms", least, maxAdded)
	}
	if least := added(l.Block, l.DirectBlock, 0); least > maxAdded {
		return graded(wrong, "the sidecar adds at least %.0f ms to every submitBlindedBlock, but the limit is %.0f ms", least, maxAdded)
	}
	return finding{}
}

func judgeUsage(u *evidence.Usage) finding {
	switch before, after, limit := u.Before, u.After, int64(maxMoreOpen*u.AtOnce); {
	case max(u.PeakConnections, after.Connections)-before.Connections > limit:
		return graded(wrong, "over %d auctions the sidecar's open connections to relays grew from %d to %d, but may grow by at most %d", u.Auctions, before.Connections, max(u.PeakConnections, after.Connections), limit)
	case before.Descriptors > 0 && after.Descriptors-before.Descriptors > limit:
		return graded(wrong, "over %d auctions the sidecar's file descriptors grew from %d to %d, but may grow by at most %d", u.Auctions, before.Descriptors, after.Descriptors, limit)
	case before.MemoryBytes > 0 && after.MemoryBytes-before.MemoryBytes > maxMoreMemory:
		return graded(wrong, "over %d auctions the sidecar's memory grew from %d to %d MiB, but may grow by at most %d MiB", u.Auctions, before.MemoryBytes/mebibyte, after.MemoryBytes/mebibyte, maxMoreMemory/mebibyte)
	case int64(u.Auctions) <= limit:
		return graded(spoiled, "only %d auctions were run, which is too few to show a leak", u.Auctions)
	}
	return finding{}
}

// summarise gives an attempt's figures in words, or "" if it has none.
func summarise(a *evidence.Attempt) string {
	if l := a.Latency; l != nil {
		return fmt.Sprintf("over %d auctions the sidecar raised the median time of getHeader by %.1f ms and its p99 by %.1f ms, and those of submitBlindedBlock by %.1f ms and %.1f ms", len(l.Block),
			added(l.Header, l.DirectHeader, 0.5), added(l.Header, l.DirectHeader, 0.99), added(l.Block, l.DirectBlock, 0.5), added(l.Block, l.DirectBlock, 0.99))
	}
	u := a.Usage
	if u == nil {
		return ""
	}
	text := fmt.Sprintf("over %d auctions the sidecar's connections to relays went from %d to %d", u.Auctions, u.Before.Connections, u.After.Connections)
	if u.After.MemoryBytes == 0 {
		return text + "; its memory and file descriptors could not be read"
	}
	return text + fmt.Sprintf(", its file descriptors from %d to %d, and its memory from %d to %d MiB",
		u.Before.Descriptors, u.After.Descriptors, u.Before.MemoryBytes/mebibyte, u.After.MemoryBytes/mebibyte)
}

func measurements(a *evidence.Attempt) (all []verdict.Measurement) {
	add := func(name, unit string, value float64) {
		all = append(all, verdict.Measurement{Name: name, Unit: unit, Value: math.Round(value*100) / 100})
	}
	if l := a.Latency; l != nil {
		add("get_header.added_median", "ms", float64(added(l.Header, l.DirectHeader, 0.5)))
		add("get_header.added_p99", "ms", float64(added(l.Header, l.DirectHeader, 0.99)))
		add("blinded_block.added_median", "ms", float64(added(l.Block, l.DirectBlock, 0.5)))
		add("blinded_block.added_p99", "ms", float64(added(l.Block, l.DirectBlock, 0.99)))
	}
	if u := a.Usage; u != nil && u.Auctions > 0 && u.AtOnce == soakWorkers {
		add("connections", "open", float64(u.After.Connections))
		add("connections.dialed", "per 100 auctions", 100*float64(u.After.Dialed-u.Before.Dialed)/float64(u.Auctions))
		if u.After.MemoryBytes > 0 {
			add("memory", "MiB", float64(u.After.MemoryBytes)/mebibyte)
			add("descriptors", "open", float64(u.After.Descriptors))
		}
	}
	return all
}
