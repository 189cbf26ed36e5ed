package render

// Pipeline is what the page of a pbs run plots.
type Pipeline struct {
	// SlotsPerEpoch is 0 if no beacon node was asked.
	SlotsPerEpoch uint64 `json:"slots_per_epoch"`
	// Slots are in order.
	Slots     []Slot      `json:"slots"`
	Latencies []Histogram `json:"latencies"`
	// Faults are those that assay gave its own relays.
	Faults []Fault `json:"faults"`
	// Programs names what ran, where assay ran it. Bids are then all that the
	// relays offered, and otherwise those that stood in the sidecar's log.
	Programs []Program `json:"programs"`
	// MaxLatencyMillis is the p95 that warns.
	MaxLatencyMillis float64 `json:"max_latency_ms"`
}

// Program is one part of a pipeline that assay ran.
type Program struct {
	Role string `json:"role"`
	Name string `json:"name"`
}

// Fault is one misbehaviour of some relays, from the first to the last of the known slots that it covers.
type Fault struct {
	Name   string   `json:"name"`
	Relays []string `json:"relays"`
	First  uint64   `json:"first"`
	Last   uint64   `json:"last"`
}

// Origin is where a slot's block came from.
type Origin string

const (
	FromRelay Origin = "relay"
	// FromBuilder is a Gloas block with a builder's bid.
	FromBuilder Origin = "builder"
	// FromLocal is a block that no relay delivered, by the word of every relay.
	FromLocal Origin = "local"
	Missed    Origin = "missed"
	// Unattributed is a block about which some relay could not be asked, or in whose
	// place a relay lists another.
	Unattributed Origin = "unattributed"
	Unread       Origin = "unread"
)

// Slot is all that is known of one slot.
type Slot struct {
	Number     uint64     `json:"number"`
	Origin     Origin     `json:"origin"`
	BlockHash  string     `json:"block_hash,omitzero"`
	Orphans    []string   `json:"orphans,omitzero"`
	Error      string     `json:"error,omitzero"`
	Deliveries []Delivery `json:"deliveries"`
	Bids       []Bid      `json:"bids"`
	Calls      []Call     `json:"calls"`
}

// Delivery is a payload that a relay says it gave to the proposer.
type Delivery struct {
	Relay     string `json:"relay"`
	Wei       string `json:"wei"`
	BlockHash string `json:"block_hash"`
	// Paid is in wei, and empty if the execution client did not tell.
	Paid string `json:"paid,omitzero"`
}

// Bid is a header that a relay offered.
type Bid struct {
	Relay string `json:"relay"`
	Wei   string `json:"wei"`
}

// Call is a request of the builder API that assay timed.
type Call struct {
	// To is a relay, or the sidecar.
	To        string `json:"to"`
	ToSidecar bool   `json:"to_sidecar,omitzero"`
	// Endpoint is named as in the sidecar's metrics.
	Endpoint string `json:"endpoint"`
	// AtMillis counts from the start of the slot.
	AtMillis   float64 `json:"at_ms"`
	TookMillis float64 `json:"took_ms"`
	// Status is 0 if there was no answer.
	Status int    `json:"status"`
	Error  string `json:"error,omitzero"`
	Wei    string `json:"wei,omitzero"`
}

// Histogram is the latencies of one endpoint of a relay, as the sidecar measured them.
type Histogram struct {
	Relay    string   `json:"relay"`
	Endpoint string   `json:"endpoint"`
	Buckets  []Bucket `json:"buckets"`
	// Beyond counts the requests that were slower than every bucket.
	Beyond uint64 `json:"beyond"`
}

// Bucket counts the requests that no earlier bucket has.
type Bucket struct {
	UpToMillis float64 `json:"up_to_ms"`
	Count      uint64  `json:"count"`
}
