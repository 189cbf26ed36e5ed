package geth

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// As a node boots, its blob pool allocates up to 55 MB of buffers that it never
// uses. Zeroing them would be a quarter of a host's work. On Linux the runtime
// does not zero pages that it has given back to the kernel, and pages that are
// never touched cost nothing. So there a host keeps its collector from recycling
// the heap, and gives the heap back between nodes. A corpus takes a quarter longer
// without this. It is the only tuning of the runtime that is worth 5%.
const (
	releasesHeap = runtime.GOOS == "linux"
	// The heap is given back once this much has been allocated, or touched.
	maxAllocated, maxTouched = 768 << 20, 48 << 20
)

// A node that outlives an ordinary test may be running one that makes much
// garbage, or holds hundreds of megabytes. The collector then goes to work.
const (
	ordinaryLife      = 150 * time.Millisecond
	heapGrowthPercent = 50
)

type heapKeeper struct {
	collect *time.Timer
	self    process.Process
	// released is the use just after the heap was last given back.
	released heapUse
}

type heapUse struct{ allocated, resident uint64 }

func newHeapKeeper() *heapKeeper {
	return &heapKeeper{
		collect: time.AfterFunc(ordinaryLife, func() { debug.SetGCPercent(heapGrowthPercent) }),
		self:    process.Process{Pid: int32(os.Getpid())},
	}
}

func (k *heapKeeper) betweenNodes() {
	if !releasesHeap {
		return
	}
	// What the collector has freed would be zeroed for the next node's buffers.
	k.collect.Stop()
	collected := debug.SetGCPercent(-1) >= 0
	if now := k.use(); collected || now.allocated > k.released.allocated+maxAllocated || now.resident > k.released.resident+maxTouched {
		debug.FreeOSMemory()
		k.released = k.use()
	}
	k.collect.Reset(ordinaryLife)
}

func (k *heapKeeper) use() heapUse {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	use := heapUse{allocated: sample[0].Value.Uint64()}
	// Without this figure, the other one still bounds the heap.
	if memory, err := k.self.MemoryInfo(); err == nil {
		use.resident = memory.RSS
	}
	return use
}
