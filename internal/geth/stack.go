package geth

// holdDeepStack makes goroutines start with the stack that they will need. The
// runtime gives a new one the average size, and a node starts dozens that each
// outgrow the usual average several times: 6% of a run's CPU.
func holdDeepStack() {
	var a, b, c [128 << 10]byte // A larger variable would go on the heap.
	hold(a[:], b[:], c[:])
}

//go:noinline
func hold(...[]byte) { select {} }
