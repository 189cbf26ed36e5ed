package evidence

import (
	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"
)

// Config is what the Commit-Boost config turns on.
type Config struct {
	TimingGames     bool        `json:"timing_games,omitzero"`
	ExtraValidation bool        `json:"extra_validation,omitzero"`
	SkipSigverify   bool        `json:"skip_sigverify,omitzero"`
	MinBid          uint256.Int `json:"min_bid_wei,omitzero"`
	Signer          bool        `json:"signer,omitzero"`
	Muxes           []Mux       `json:"muxes,omitzero"`
	// PoisonedRelays are the ids of the relays whose URL has a key that they do
	// not sign with.
	PoisonedRelays []string `json:"poisoned_relays,omitzero"`

	Stream bool `json:"stream,omitzero"`
	// StreamRefused marks a control run, whose relay is set to admit no stream.
	StreamRefused bool `json:"stream_refused,omitzero"`
	// SecretHeader is a relay header that comes from a file or the environment.
	SecretHeader bool `json:"secret_header,omitzero"`
	// APIKeyFile is an args-file whose X-Api-Key header comes from a file.
	APIKeyFile bool `json:"api_key_file,omitzero"`

	UnknownKeys []UnknownKey `json:"unknown_keys,omitzero"`
}

// Mux sends some validators to some relays.
type Mux struct {
	ID         string   `json:"id"`
	Validators []Pubkey `json:"validators"`
	// Relays is empty if some relay's id is not known before launch.
	Relays []string `json:"relays"`
}

// UnknownKey is a config key that Commit-Boost does not read.
type UnknownKey struct {
	Key  string `json:"key"`
	Line int    `json:"line"`
	// Meant is the known key that it is a slip for, if there is one.
	Meant string `json:"meant,omitzero"`
}

// Metrics is the change of Commit-Boost's counters.
type Metrics struct {
	// Lifetime marks counters that had no baseline, as when the window was over
	// before the run began: they cover all since the sidecar started.
	Lifetime bool     `json:"lifetime,omitzero"`
	Restarts int      `json:"restarts,omitzero"`
	Samples  []Sample `json:"samples"`
	// Late marks counters whose baseline is inside the window, so that they start late.
	Late bool `json:"late,omitzero"`
	// Stale marks counters whose last scrape failed, so that they end early.
	Stale bool `json:"stale,omitzero"`
	// Partial marks a sum that lacks a sidecar, of which no scrape could be used.
	Partial bool `json:"partial,omitzero"`
	// Error is set if no scrape could be used.
	Error string `json:"error,omitzero"`
}

// Metric is a counter, or a histogram's buckets, by its name less cb_pbs_.
type Metric string

const (
	RelayStatus     Metric = "relay_status_code_total"
	BeaconStatus    Metric = "beacon_node_status_code_total"
	V2Unsupported   Metric = "pbs_submit_block_v2_unsupported_total"
	V2Fallback      Metric = "submit_block_v2_fallback_to_v1_total"
	RelayLatency    Metric = "relay_latency"
	StreamUpdates   Metric = "relay_stream_updates"
	StreamInvalid   Metric = "relay_stream_invalid_frames_total"
	StreamFallbacks Metric = "relay_stream_fallback_total"
)

// The endpoints of the builder API, as Commit-Boost's metrics name them.
const (
	HeaderEndpoint   = "get_header"
	StreamEndpoint   = "get_header_stream"
	RegisterEndpoint = "register_validator"
	StatusEndpoint   = "status"
	SubmitEndpoint   = "submit_blinded_block"
)

// Series is a metric with its labels.
type Series struct {
	Metric   Metric `json:"metric"`
	Endpoint string `json:"endpoint,omitzero"`
	Relay    string `json:"relay,omitzero"`
	Code     string `json:"code,omitzero"`
	// Bound is a bucket's upper bound, as text because the last is +Inf.
	Bound string `json:"le,omitzero"`
}

// Sample is how much a series grew.
type Sample struct {
	Series
	Count uint64 `json:"count"`
}

// Marker is a log message whose presence proves that some code ran.
type Marker string

const (
	MarkTimingGames       Marker = "TG:"
	MarkFetchingParent    Marker = "fetching parent block"
	MarkFetchedParent     Marker = "fetched parent block"
	MarkValidationSkipped Marker = "parent block not found, skipping extra validation"
	MarkHeader            Marker = "received new header"
	MarkStreamHeader      Marker = "received new header from ws stream"
	MarkStreamFallback    Marker = "stream failed, falling back to http get_header"
	MarkSecretHeader      Marker = "relay header loaded from a secret source"
	MarkWinner            Marker = "auction winner"
	MarkNoHeader          Marker = "no header available for slot"
	MarkMux               Marker = "using mux config"
	MarkNoMux             Marker = "using default config"
	MarkRejected          Marker = "failed validating relay response"
	MarkUnderMinBid       Marker = "bid below minimum"
)

// Log is a digest of Commit-Boost's logs over the span.
type Log struct {
	// Error names the logs that could not be read, or whose format is unknown.
	Error    string         `json:"error,omitzero"`
	Markers  map[Marker]int `json:"markers"`
	Routes   []Route        `json:"routes"`
	Auctions []Auction      `json:"auctions"`
	// Wins counts the auctions that each relay won.
	Wins            map[string]int `json:"wins"`
	WinsUnderMinBid int            `json:"wins_below_floor"`
}

// Route is where a validator's header requests went: a decision for a mux or
// for none, or a bid that came back from a relay.
type Route struct {
	Validator Pubkey `json:"validator"`
	Mux       string `json:"mux,omitzero"`
	Relay     string `json:"relay,omitzero"`
	FirstSlot uint64 `json:"first_slot"`
	Count     int    `json:"count"`
}

// Auction is one header request, with the bid that stood for each relay.
type Auction struct {
	Slot uint64 `json:"slot"`
	Bids []Bid  `json:"bids"`
}

// Bid is a header that the sidecar did not reject.
type Bid struct {
	Relay     string      `json:"relay"`
	Value     uint256.Int `json:"value"`
	BlockHash common.Hash `json:"block_hash,omitzero"`
}

// Signer is the signer's answer to a request for its keys.
type Signer struct {
	Keys int `json:"keys"`
	// ActiveKeys is how many of them belong to active validators.
	ActiveKeys int    `json:"active_keys"`
	Error      string `json:"error,omitzero"`
}
