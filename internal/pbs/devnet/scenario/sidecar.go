package scenario

import (
	"strconv"

	"assay/internal/pbs/evidence"
	"assay/internal/pbs/sidecar"
)

// StreamAPIKey is no secret: a devnet's relay takes any key in this form.
const StreamAPIKey = "5a7e0c1d-93b4-4f62-8a15-c0ffee00a55a"

// muxRelayIDs are cb-testing's, so that its reports can be compared with ours.
var muxRelayIDs = []string{"mux_helix", "mux_helix_1"}

// RelayIDs are what the sidecar calls a relay, among the default ones and in a mux.
func RelayIDs(index int) []string {
	ids := []string{"mev_relay_" + strconv.Itoa(index)}
	if index < len(muxRelayIDs) {
		ids = append(ids, muxRelayIDs[index])
	}
	return ids
}

// Network is what a backend has for a sidecar to use.
type Network struct {
	// RelayURLs have the relays' true keys. FirstRelayHost, with its port, is what a poisoned URL leads to.
	RelayURLs      []string
	FirstRelayHost string
	// Validators are split between the muxes.
	Validators []evidence.Pubkey
	Signer     sidecar.Signer
}

// Configure adds the relays and the scenario's features to a backend's settings.
func (s Spec) Configure(settings *sidecar.Settings, network *Network) {
	settings.MinBid, settings.SkipSigverify = sidecar.Ether(s.MinBid), s.Sigverify == Skip || s.Sigverify == SkipPoisoned
	settings.TimingGames, settings.ExtraValidation, settings.RegistrationBatches = s.TimingGames, s.ExtraValidation, s.ConfigSurface
	settings.Stream, settings.APIKeyInFile = s.GetHeader != HTTP, s.GetHeader == StreamFileKey
	if s.StreamAdmitted() {
		settings.APIKey = StreamAPIKey
	}
	if s.Signer {
		settings.Signer = &network.Signer
	}
	share := len(network.Validators) / len(network.RelayURLs)
	for i, url := range network.RelayURLs {
		settings.Relays = append(settings.Relays, sidecar.Relay{ID: RelayIDs(i)[0], URL: url})
		if s.Topology == Mux {
			settings.Muxes = append(settings.Muxes, sidecar.Mux{
				ID: "node_" + strconv.Itoa(i) + "_to_helix", Validators: network.Validators[i*share:][:share], Relay: sidecar.Relay{ID: muxRelayIDs[i], URL: url},
			})
		}
	}
	if s.Poisoned() {
		// A validator's key is a valid one that no relay signs with.
		settings.Relays[0].URL, settings.Relays[0].WrongKey = "http://"+string(ValidatorKeys(1)[0])+"@"+network.FirstRelayHost, true
	}
}

// Needs are the features that a sidecar must have to run the scenario.
func (s Spec) Needs() []sidecar.Feature {
	return []sidecar.Feature{
		{Used: s.Topology == Mux, Key: "mux", Name: "mux"},
		{Used: s.TimingGames, Key: "timing-games", Name: "timing games"},
		{Used: s.Sigverify == SkipPoisoned, Key: "wrong-relay-key", Name: "setting that accepts a bid when the relay's URL has the wrong key: to test skipping signature checks, run cb-skip-sigverify with --fault bad-signature"},
		{Used: s.GetHeader != HTTP, Key: "header-stream", Name: "header stream", NeedsProcess: true},
		{Used: s.GetHeader == StreamFileKey, Key: "header-file", Name: "option to read a relay's HTTP header from a file", NeedsProcess: true},
		{Used: s.Signer, Key: "signer", Name: "signer", NeedsProcess: true},
		{Used: s.ExtraValidation, Key: "extra-validation", Name: "extra validation", NeedsProcess: true},
		{Used: s.ConfigSurface, Key: "registration-batches", Name: "settings for batches of registrations"},
	}
}
