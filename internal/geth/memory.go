package geth

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// As a node boots, its blob pool allocates up to 55 MB of buffers that it never
// uses. Zeroing them would be a quarter of a host's work. On Linux the runtime
// does not zero pages that it has given back to the kernel, and pages that are
// never touched cost nothing. So a host gives its heap back between nodes,
// before the collector would recycle it.
const (
	// ballastSize is never touched either. It holds the collector off for this
	// many bytes, and leaves it at work for a test that makes more garbage.
	ballastSize = 320 << 20
	// releaseAfter leaves room below the ballast for one more boot.
	releaseAfter = ballastSize - 64<<20
)

// A node that outlives an ordinary test may be running one that holds hundreds
// of megabytes. The collector then lets the heap grow by less.
const (
	ordinaryLife                  = 150 * time.Millisecond
	ordinaryGrowth, thriftyGrowth = 100, 25
)

type heapKeeper struct {
	ballast    []byte
	releasedAt uint64
	thrift     *time.Timer
}

func newHeapKeeper() *heapKeeper {
	return &heapKeeper{
		ballast: make([]byte, ballastSize),
		thrift:  time.AfterFunc(ordinaryLife, func() { debug.SetGCPercent(thriftyGrowth) }),
	}
}

func (k *heapKeeper) betweenNodes() {
	if fired := !k.thrift.Reset(ordinaryLife); fired {
		debug.SetGCPercent(ordinaryGrowth)
	}
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	if allocated := sample[0].Value.Uint64(); runtime.GOOS == "linux" && allocated-k.releasedAt > releaseAfter {
		debug.FreeOSMemory()
		k.releasedAt = allocated
	}
}
