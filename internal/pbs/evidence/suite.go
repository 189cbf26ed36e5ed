package evidence

import (
	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"
)

// Suite is what a sidecar did in the conformance cases.
type Suite struct {
	// Sidecar is its name, and after a space its version if it has one.
	Sidecar string   `json:"sidecar"`
	Forks   []string `json:"forks"`
	// Command runs the suite again. With --case it runs one case.
	Command []string  `json:"command"`
	Cases   []CaseRun `json:"cases"`
	// Crashes says how the sidecar ended, each time that it did so by itself.
	Crashes []string `json:"crashes,omitzero"`
	// Error is what kept the suite from running to its end.
	Error string `json:"error,omitzero"`
}

// CaseRun is one case, in each fork and encoding that it ran in.
type CaseRun struct {
	ID   string `json:"id"`
	Rule string `json:"rule"`
	Why  string `json:"why"`
	// Skipped says why the case does not apply to this sidecar.
	Skipped  string    `json:"skipped,omitzero"`
	Variants []Variant `json:"variants,omitzero"`
}

// Variant has several attempts if timing or a crash left the earlier ones in doubt.
type Variant struct {
	Name     string    `json:"name"`
	Attempts []Attempt `json:"attempts"`
}

// Attempt is one run of a case.
type Attempt struct {
	Config    SidecarConfig `json:"config"`
	Exchanges []Exchange    `json:"exchanges"`
	// Alone says that no other case was using the sidecar.
	Alone bool `json:"alone,omitzero"`
	// Crash says how the sidecar ended, if it did so during the attempt.
	Crash string `json:"crash,omitzero"`
	// Log is kept only if something went wrong.
	Log     []string `json:"log,omitzero"`
	Latency *Latency `json:"latency,omitzero"`
	// With Usage, Exchanges has only those that went wrong.
	Usage *Usage `json:"usage,omitzero"`
}

// SidecarConfig is the settings that a sidecar runs with, and is judged by.
type SidecarConfig struct {
	MinBid          uint256.Int `json:"min_bid"`
	HeaderTimeout   Millis      `json:"header_timeout_ms"`
	PayloadTimeout  Millis      `json:"payload_timeout_ms"`
	RegisterTimeout Millis      `json:"register_timeout_ms"`
	SkipSigverify   bool        `json:"skip_sigverify,omitzero"`
	// RelayCheck says that it asks its relays when it is asked for its status.
	RelayCheck bool `json:"relay_check,omitzero"`
	// TimingGames says that it holds getHeader back on purpose.
	TimingGames bool `json:"timing_games,omitzero"`
}

// Operation is a kind of request to a sidecar.
type Operation string

const (
	GetHeader         Operation = "getHeader"
	SubmitBlockV1     Operation = "submitBlindedBlock"
	SubmitBlockV2     Operation = "submitBlindedBlockV2"
	RegisterValidator Operation = "registerValidator"
	GetStatus         Operation = "status"
	BadRequest        Operation = "bad request"
)

// Exchange is one request of the proposer, and the calls to relays that it caused.
type Exchange struct {
	Operation Operation   `json:"operation"`
	Proposer  HTTPCall    `json:"proposer"`
	Relays    []RelaySide `json:"relays"`
	// Timeout is the one of the sidecar's that applies.
	Timeout Millis `json:"timeout_ms"`
	// Large marks a message that may take longer than that to decode.
	Large bool `json:"large,omitzero"`
	// MayRefuse are the statuses with which the sidecar may turn the request down.
	MayRefuse []int `json:"may_refuse,omitzero"`
	// Registrations is how many the proposer sent.
	Registrations int `json:"registrations,omitzero"`
	// Watched is how long the relays were watched, if that went on after the sidecar's answer.
	Watched Millis `json:"watched_ms,omitzero"`
	// Paused is how long assay's own process did not get to run.
	Paused Millis `json:"paused_ms,omitzero"`
	// Queued is how long the sidecar's threads waited for a processor. It is read on Linux, when an attempt is repeated.
	Queued Millis `json:"queued_ms,omitzero"`
}

// Offer is what a sidecar can make of a relay's answer.
type Offer string

const (
	// OfferValid must be used, unless another is as good.
	OfferValid Offer = "valid"
	// OfferInvalid must not be used.
	OfferInvalid Offer = "invalid"
	// OfferOptional may be used or dropped.
	OfferOptional Offer = "optional"
	// OfferUnchecked is invalid in a way that this sidecar does not claim to detect.
	OfferUnchecked Offer = "unchecked"
	// OfferNone is an error, silence or 204.
	OfferNone Offer = "none"
	// OfferUnreachable is a closed port.
	OfferUnreachable Offer = "unreachable"
	// OfferUnrouted must not be asked for: the relay is not the proposer's, or it is too late in the slot.
	OfferUnrouted Offer = "unrouted"
)

// RelaySide is what one relay had ready for an exchange, and the calls that reached it.
type RelaySide struct {
	Name  string `json:"name"`
	Offer Offer  `json:"offer"`
	// Does says how the relay departs from a plain answer.
	Does string `json:"does,omitzero"`
	// Root is the SSZ root of its signed bid or its payload.
	Root  common.Hash `json:"root,omitzero"`
	Value uint256.Int `json:"value,omitzero"`
	// Delay is how long the case has it wait before it answers.
	Delay Millis `json:"delay_ms,omitzero"`
	// Fails says that the case has it answer with an error, or hang up.
	Fails bool `json:"fails,omitzero"`
	// SidecarIdleAt is when the sidecar was first seen with no work left, after this relay's answer.
	// SidecarBusy says that it was seen at work before then. Both are read on Linux, if the sidecar is slow to answer.
	SidecarIdleAt Millis `json:"sidecar_idle_at_ms,omitzero"`
	SidecarBusy   bool   `json:"sidecar_busy,omitzero"`
	// Registered counts the registrations that reached it unchanged.
	Registered int        `json:"registered,omitzero"`
	Calls      []HTTPCall `json:"calls,omitzero"`
}

// HTTPCall is one request and its answer.
type HTTPCall struct {
	// Request is the method and the path, with the headers that say how bodies are encoded.
	Request string `json:"request"`
	// At counts from the proposer's request.
	At   Millis `json:"at_ms"`
	Took Millis `json:"took_ms"`
	// Held is the part of Took in which a relay waited on purpose.
	Held Millis `json:"held_ms,omitzero"`
	// Status is 0 if there was no answer.
	Status int `json:"status"`
	// Open marks a call to a relay that had not ended when the case did.
	Open        bool   `json:"open,omitzero"`
	ContentType string `json:"content_type,omitzero"`
	// Root is the SSZ root of the bid or payload that the proposer was given.
	Root common.Hash `json:"root,omitzero"`
	// Text is the start of an error's body, or why there was no answer.
	Text string `json:"text,omitzero"`
	// Flaw is what was wrong with the sidecar's message: its answer to the proposer, or its request to a relay.
	Flaw string `json:"flaw,omitzero"`
}

// Latency has the time of each call, through the sidecar and straight to a relay.
type Latency struct {
	Header       []Millis `json:"header_ms"`
	DirectHeader []Millis `json:"direct_header_ms"`
	Block        []Millis `json:"block_ms"`
	DirectBlock  []Millis `json:"direct_block_ms"`
}

// Usage is what a sidecar held before and after a long series of auctions.
type Usage struct {
	Auctions int `json:"auctions"`
	// AtOnce is how many ran at the same time.
	AtOnce int       `json:"at_once"`
	Before Resources `json:"before"`
	After  Resources `json:"after"`
	// PeakConnections is the most that were open to the relays at the end of any auction.
	PeakConnections int64 `json:"peak_connections"`
}

// Resources has 0 for what could not be read of the sidecar's process.
type Resources struct {
	MemoryBytes int64 `json:"memory_bytes"`
	Descriptors int64 `json:"descriptors"`
	// Connections are those to the relays that are open. Dialed counts all that ever were.
	Connections int64 `json:"connections"`
	Dialed      int64 `json:"dialed"`
}
