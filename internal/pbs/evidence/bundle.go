// Package evidence is what a pbs run saw: all that the checks may read, and all
// that a stored bundle holds. No secret has a field here.
package evidence

import (
	"time"

	"assay/internal/verdict"
)

// Bundle is the evidence of one run. A nil source was not given.
type Bundle struct {
	Version int `json:"bundle_version"`
	// Enclave is empty for a network that was given by its URLs.
	Enclave string    `json:"enclave,omitzero"`
	Started time.Time `json:"started"`
	Rules   Rules     `json:"rules"`
	// Expects is set for a run of a scenario.
	Expects *Expectation `json:"expects,omitzero"`

	Window *verdict.Window `json:"window,omitzero"`
	// Past marks a window that was over before the run began.
	Past bool `json:"past,omitzero"`
	// Watched marks a window of --watch, which is exactly one epoch.
	Watched bool   `json:"watched,omitzero"`
	Ending  Ending `json:"ending"`
	// Reason explains any ending but Complete.
	Reason string `json:"reason,omitzero"`
	// TearDownError is what went wrong once the window had been read.
	TearDownError string `json:"tear_down_error,omitzero"`

	Config     *Config             `json:"config,omitzero"`
	Provenance *verdict.Provenance `json:"provenance,omitzero"`
	Inventory  *Inventory          `json:"inventory,omitzero"`
	Deaths     []Death             `json:"deaths,omitzero"`
	Chain      *Chain              `json:"chain,omitzero"`
	Validators *Validators         `json:"validators,omitzero"`
	// Proposers are the window's, whose registrations were sampled.
	Proposers *Validators `json:"proposers,omitzero"`
	Operator  *Operator   `json:"operator,omitzero"`
	Relays    []Relay     `json:"relays,omitzero"`
	Metrics   *Metrics    `json:"metrics,omitzero"`
	Log       *Log        `json:"log,omitzero"`
	APIKeys   *APIKeys    `json:"api_keys,omitzero"`
	Signer    *Signer     `json:"signer,omitzero"`
	Payments  *Payments   `json:"payments,omitzero"`
	Rig       *Rig        `json:"rig,omitzero"`
	// Suite is set by the default run of a sidecar. With no Window, it is all that the run did.
	Suite *Suite `json:"suite,omitzero"`
	// IdleSidecars names the logs and metrics that showed no request in the window.
	IdleSidecars []string `json:"idle_sidecars,omitzero"`
}

// Rules are the choices that the evidence was judged by.
type Rules struct {
	Gate                verdict.Gate `json:"gate"`
	RequireFeatureProof bool         `json:"require_feature_proof"`
	Strict              bool         `json:"strict"`
	SkipFinality        bool         `json:"skip_finalization_check"`
	MinMEVRate          float64      `json:"mev_threshold"`
	MaxMissedRate       float64      `json:"missed_threshold"`
	Max5xxRate          float64      `json:"5xx_threshold"`
	MaxLatencyMillis    float64      `json:"latency_threshold_ms"`
	MinBuilderRate      float64      `json:"builder_threshold"`
	// Given marks the thresholds that the user set, even to the default. They gate.
	Given GivenThresholds `json:"given_thresholds,omitzero"`
}

// GivenThresholds has a field for each threshold of the Rules.
type GivenThresholds struct {
	MEV     bool `json:"mev,omitzero"`
	Missed  bool `json:"missed,omitzero"`
	HTTP5xx bool `json:"5xx,omitzero"`
	Latency bool `json:"latency,omitzero"`
	Builder bool `json:"builder,omitzero"`
}

// DefaultRules are cb-verify's thresholds, behind our own gate.
func DefaultRules() Rules {
	return Rules{Gate: verdict.GateDefault, MinMEVRate: 0.30, MaxMissedRate: 0.10, Max5xxRate: 0.25, MaxLatencyMillis: 500, MinBuilderRate: 0.5}
}

// Expectation is what a run of a scenario must show.
type Expectation struct {
	// Verdict is FAIL for a control.
	Verdict verdict.Result `json:"verdict"`
	// Features are the checks that must pass, whatever their tier.
	Features []string `json:"features"`
}

// Ending is how the observation ended.
type Ending string

const (
	Complete Ending = "complete"
	// Stalled is a window whose time ran out on a chain that had stopped.
	Stalled Ending = "stalled"
	// CutShort is a wait that ended because every service of a role was dead.
	CutShort Ending = "cut-short"
	// Aborted leaves nothing to judge: a failed set-up, a lost beacon node, a
	// time-out or an interrupt.
	Aborted Ending = "aborted"
)

// Role is the part that a service plays.
type Role string

const (
	RoleBeacon  Role = "beacon"
	RoleRelay   Role = "relay"
	RoleSidecar Role = "sidecar"
	RoleSigner  Role = "signer"
	RoleOther   Role = "other"
)

// Inventory is the services as their supervisor listed them at the end.
type Inventory struct {
	Services []Service `json:"services"`
	Error    string    `json:"error,omitzero"`
}

// Service is one entry of an Inventory.
type Service struct {
	Name    string `json:"name"`
	Role    Role   `json:"role"`
	Running bool   `json:"running"`
}

// Death is a service that was down at the end.
type Death struct {
	verdict.Death
	Role Role `json:"role"`
}

// Dead lists the dead services of a role.
func (b *Bundle) Dead(role Role) []verdict.Death {
	var deaths []verdict.Death
	for _, death := range b.Deaths {
		if death.Role == role {
			deaths = append(deaths, death.Death)
		}
	}
	return deaths
}

// Span is the slots that deliveries and logs are judged over. It is the window,
// except that one slot would be luck, and stands for the epoch that it ends.
func (b *Bundle) Span() verdict.Window {
	span := *b.Window
	if span.Start == span.End && b.Chain != nil {
		span.Start -= min(span.Start, b.Chain.SlotsPerEpoch)
	}
	return span
}
