package evidence

import (
	"net/http"
	"slices"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"

	"assay/internal/verdict"
)

// The programs that a Rig may name.
const (
	BuiltInProposer = "built-in"
	CommitBoost     = "commit-boost"
)

// Rig is what the counterparts that we run saw, on both sides of the sidecar.
type Rig struct {
	Fork       string `json:"fork"`
	BeaconNode string `json:"beacon_node"`
	// Sidecar is nil if the proposer spoke straight to the relays.
	Sidecar *RigSidecar `json:"sidecar,omitzero"`
	Faults  []Fault     `json:"faults,omitzero"`
	Relays  []RigRelay  `json:"relays"`
	// Pauses is nil if they were not measured.
	Pauses []Pause `json:"pauses,omitzero"`
}

// Pause is a time in which assay's own process did not get to run.
type Pause struct {
	Slot uint64 `json:"slot"`
	// At counts from the start of the slot. A pause is listed for each slot whose calls it could hold up.
	At   Millis `json:"at_ms"`
	Took Millis `json:"took_ms"`
}

// Paused is how long assay did not run between two times in a slot.
func (r *Rig) Paused(slot uint64, from, to Millis) (total Millis) {
	for _, pause := range r.Pauses {
		if pause.Slot == slot {
			total += max(0, min(to, pause.At+pause.Took)-max(from, pause.At))
		}
	}
	return total
}

// RigSidecar is the sidecar under test, and the proposer's calls to it.
type RigSidecar struct {
	Name string `json:"name"`
	// Extends is the built-in profile that the user's own is based on.
	Extends string `json:"extends,omitzero"`
	Version string `json:"version"`
	// Attached marks one that the user started, and whose log and metrics were not read.
	Attached bool `json:"attached,omitzero"`
	// These are how long it was told to wait for a relay.
	HeaderTimeout  Millis `json:"header_timeout_ms"`
	PayloadTimeout Millis `json:"payload_timeout_ms"`
	// LateInSlot is when it was told to stop waiting for bids. Older bundles lack it.
	LateInSlot Millis `json:"late_in_slot_ms,omitzero"`
	Traffic
}

// RigRelay is one of our relays, and the calls that reached it.
type RigRelay struct {
	Name string `json:"name"`
	// IDs are what the Config calls it.
	IDs []string `json:"ids,omitzero"`
	Traffic
	// Injected is nil if the relay did not count them.
	Injected []InjectedAnswers `json:"injected_answers,omitzero"`
}

// InjectedAnswers counts the requests to an endpoint that a fault answered in the relay's place.
type InjectedAnswers struct {
	Fault    FaultName `json:"fault"`
	Endpoint string    `json:"endpoint"`
	Count    uint64    `json:"count"`
}

// Traffic is calls of the builder API in the window, in order.
type Traffic struct {
	Headers []HeaderCall `json:"headers"`
	Blocks  []BlockCall  `json:"blocks"`
}

// GaveBid says whether any request for a header was answered with one.
func (t *Traffic) GaveBid() bool {
	return slices.ContainsFunc(t.Headers, func(call HeaderCall) bool { return call.Status == http.StatusOK })
}

// Millis is a time in milliseconds.
type Millis float64

// InMillis keeps whole microseconds.
func InMillis(d time.Duration) Millis { return Millis(d.Microseconds()) / 1000 }

// Call is one request and its answer.
type Call struct {
	Slot uint64 `json:"slot"`
	// At counts from the start of the slot.
	At   Millis `json:"at_ms"`
	Took Millis `json:"took_ms"`
	// Status is 0 if the caller left before the answer.
	Status    int         `json:"status"`
	BlockHash common.Hash `json:"block_hash,omitzero"`
	// Root is the SSZ root of the bid or payload in the answer. It is the same
	// in every encoding, so it shows whether that was passed on unchanged.
	Root  common.Hash `json:"root,omitzero"`
	Error string      `json:"error,omitzero"`
}

// CallSlot lets code read the slot of either kind of call.
func (c Call) CallSlot() uint64 { return c.Slot }

// HeaderCall asks for a bid. With status 200 it got one.
type HeaderCall struct {
	Call
	Parent   common.Hash `json:"parent_hash"`
	Proposer Pubkey      `json:"proposer"`
	Value    uint256.Int `json:"value,omitzero"`
}

// BlockCall submits a signed blinded block.
type BlockCall struct {
	Call
	Version int `json:"version"`
}

// FaultName is a way for a relay to misbehave.
type FaultName string

const (
	NoBids       FaultName = "no-bids"
	Slow         FaultName = "slow"
	BadSignature FaultName = "bad-signature"
	Withhold     FaultName = "withhold"
	HTTP5xx      FaultName = "http-5xx"
	NoV2         FaultName = "no-v2"
	WrongHash    FaultName = "wrong-hash"
	Equivocate   FaultName = "equivocate"
	Underpay     FaultName = "underpay"
	Die          FaultName = "die"
)

// FaultNames are all the faults.
var FaultNames = []FaultName{NoBids, Slow, BadSignature, Withhold, HTTP5xx, NoV2, WrongHash, Equivocate, Underpay, Die}

// Fault is one relay's misbehaviour over some slots.
type Fault struct {
	Name  FaultName      `json:"name"`
	Relay string         `json:"relay"`
	Slots verdict.Window `json:"slots"`
}

// Has says whether a relay has one of these faults in a slot.
func (r *Rig) Has(relay string, slot uint64, names ...FaultName) bool {
	return slices.ContainsFunc(r.Faults, func(f Fault) bool {
		return f.Relay == relay && f.Slots.Holds(slot) && slices.Contains(names, f.Name)
	})
}
