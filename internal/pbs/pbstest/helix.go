package pbstest

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// helixConfig is the part of helix's config that tests use.
type helixConfig struct {
	InstanceID   string `yaml:"instance_id"`
	Submission   *bool  `yaml:"is_submission_instance"`
	Registration *bool  `yaml:"is_registration_instance"`
	LocalDev     bool   `yaml:"is_local_dev"`
	Gossip       bool   `yaml:"gossip_payload_on_header"`
	Propagation  uint64 `yaml:"target_get_payload_propagation_duration_ms"`
	Logging      struct{ Type string }
	Stream       struct {
		AdmitAll bool `yaml:"admit_all"`
	} `yaml:"header_stream"`
	Beacons    []struct{ URL string } `yaml:"beacon_clients"`
	Simulators []struct {
		URL, Namespace string
		Tasks          uint `yaml:"max_concurrent_tasks"`
	}
	Postgres struct {
		Hostname, User, Password string
		Port                     uint16
		Database                 string `yaml:"db_name"`
		Region                   *int16
		RegionName               string `yaml:"region_name"`
	}
	Router struct {
		Delay  uint64 `yaml:"shutdown_delay_ms"`
		Routes []struct {
			Route string
			Limit struct {
				Replenish uint64 `yaml:"replenish_ms"`
				Burst     uint32 `yaml:"burst_size"`
			} `yaml:"rate_limit"`
		} `yaml:"enabled_routes"`
	} `yaml:"router_config"`
	Cores struct {
		Auctioneer             *uint
		Tokio, Decoder         []uint
		Workers                []uint `yaml:"reg_workers"`
		Submissions            *uint  `yaml:"tcp_bid_submissions_tile"`
		Simulator, Housekeeper uint
		TopBid                 uint `yaml:"top_bid"`
		Gatherer               uint `yaml:"data_gatherer"`
		Merging                uint `yaml:"block_merging"`
	}
}

var helixRoutes = strings.Fields(`GetValidators SubmitBlock GetTopBid Status RegisterValidators GetHeader HeaderStream
	GetPayload GetPayloadV2 ProposerPayloadDelivered BuilderBidsReceived ValidatorRegistration`)

// LoadHelixConfig refuses what helix refuses, and also a key that helix would pass over.
func LoadHelixConfig(text string) error {
	var c helixConfig
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&c); err != nil {
		return err
	}
	for field, given := range map[string]bool{
		"is_submission_instance": c.Submission != nil, "is_registration_instance": c.Registration != nil, "simulators": c.Simulators != nil,
		"hostname": c.Postgres.Hostname != "", "db_name": c.Postgres.Database != "", "user": c.Postgres.User != "",
		"region": c.Postgres.Region != nil, "region_name": c.Postgres.RegionName != "",
		"auctioneer": c.Cores.Auctioneer != nil, "tokio": c.Cores.Tokio != nil, "reg_workers": c.Cores.Workers != nil,
		"tcp_bid_submissions_tile": c.Cores.Submissions != nil, "decoder": c.Cores.Decoder != nil,
	} {
		if !given {
			return fmt.Errorf("missing field `%s`", field)
		}
	}
	for _, route := range c.Router.Routes {
		if !slices.Contains(helixRoutes, route.Route) {
			return fmt.Errorf("unknown variant `%s`", route.Route)
		}
	}
	return nil
}
