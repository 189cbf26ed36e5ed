package scenario

import "fmt"

// Named is a spec with a name.
type Named struct {
	Name   string `json:"name"`
	Proves string `json:"proves"`
	// Curated marks a combination of features that other scenarios prove alone.
	Curated bool `json:"curated"`
	Spec    Spec `json:"spec"`
}

// Catalog is every named scenario.
var Catalog = []Named{
	named("cb-basic", "", "blocks flow from builder through relay and Commit-Boost to the chain"),
	named("cb-basic-nethermind-prysm", "clients=nethermind-prysm", "blocks flow with Nethermind and Prysm, which uses submitBlindedBlockV2"),
	named("cb-multiple-relays", "topology=divergent-relays", "the higher of two relays' bids is delivered"),
	named("cb-min-bid", "min_bid=0.5", "bids under the min-bid are rejected"),
	named("cb-signer", "signer=true", "the signer loads every validator's key and accepts a module's JWT"),
	named("cb-skip-sigverify", "sigverify=skip", "blocks still flow with skip_sigverify on"),
	named("cb-sigverify-diff", "sigverify=skip-poisoned", "skip_sigverify lets a bid with the wrong key win"),
	named("cb-sigverify-diff-control", "sigverify=poisoned-control", "without skip_sigverify, a bid with the wrong key is rejected and nothing is delivered"),
	named("cb-timing-games", "topology=two-relays,timing_games=true", "relays are polled for late bids"),
	named("cb-extra-validation", "extra_validation=true", "bids are checked against their parent block"),
	named("cb-mux", "topology=mux", "each validator's requests go only to the relay of its mux"),
	named("cb-config-surface", "config_surface=true", "blocks still flow with batched, retried registrations"),
	named("cb-ws-stream", "get_header=stream", "bids arrive over the WebSocket stream"),
	named("cb-ws-stream-nokey", "get_header=stream-nokey", "if the relay refuses the stream, the sidecar falls back to HTTP"),
	named("cb-ws-stream-filekey", "get_header=stream-filekey", "the stream's API key is read from a file"),
	curated("cb-basic-teku", "clients=geth-teku", "blocks flow with Teku"),
	curated("cb-basic-nimbus", "clients=geth-nimbus", "blocks flow with Nimbus"),
	curated("cb-basic-lodestar", "clients=geth-lodestar", "blocks flow with Lodestar"),
	curated("cb-ws-prysm", "clients=nethermind-prysm,get_header=stream", "bids from the WebSocket stream reach Prysm"),
	curated("cb-timing-extra-validation", "topology=two-relays,timing_games=true,extra_validation=true", "timing games and extra validation work together"),
}

func named(name, settings, proves string) Named {
	spec := Basic()
	if err := spec.Apply(settings); err != nil {
		panic(err)
	}
	return Named{Name: name, Proves: proves, Spec: spec}
}

func curated(name, settings, proves string) Named {
	scenario := named(name, settings, proves)
	scenario.Curated = true
	return scenario
}

// Find is the scenario of this name.
func Find(name string) (Named, error) {
	for _, scenario := range Catalog {
		if scenario.Name == folded(name) {
			return scenario, nil
		}
	}
	return Named{}, fmt.Errorf("there is no scenario %q (see assay scenario --list)", name)
}
