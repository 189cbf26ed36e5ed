package sidecar

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"assay/internal/launch"
	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/devnet/scenario"
	"assay/internal/pbs/evidence"
)

var mevBoost = Profile{
	Name:     "mev-boost",
	Releases: "https://github.com/flashbots/mev-boost/releases",
	eras: []era{
		{"v0.0", builderapi.Capella, builderapi.Capella}, {"v1.7", builderapi.Capella, builderapi.Deneb}, {"v1.8", builderapi.Deneb, builderapi.Deneb},
		{"v1.9", builderapi.Capella, builderapi.Electra}, {"v1.10", builderapi.Capella, builderapi.Fulu},
	},
	lacks:  mevBoostLacks,
	layOut: layOutMevBoost,
}

func mevBoostLacks(spec scenario.Spec, before func(string) bool) string {
	switch {
	case spec.Topology == scenario.Mux && before("v1.12"):
		return "mux, which came with v1.12"
	case spec.TimingGames && before("v1.11"):
		return "timing games, which came with v1.11"
	case spec.Sigverify == scenario.SkipPoisoned:
		return "way to take a bid under a wrong key: run cb-skip-sigverify with --fault bad-signature"
	case spec.GetHeader != scenario.HTTP:
		return "header stream"
	case spec.Signer:
		return "signer"
	case spec.ExtraValidation:
		return "extra validation"
	case spec.ConfigSurface:
		return "settings for batches of registrations"
	}
	return ""
}

func layOutMevBoost(setup *Setup) (*Layout, error) {
	spec, site := setup.Spec, &setup.Site
	skip := "0"
	if spec.Sigverify == scenario.Skip {
		skip = "1"
	}
	command := &launch.Layout{
		Run: []string{
			"-addr", site.Host + ":" + site.Port, "-loglevel", "debug", "-min-bid", strconv.FormatFloat(float64(spec.MinBid), 'f', -1, 64),
			"-genesis-fork-version", fmt.Sprintf("%#x", setup.Network.GenesisVersion[:]), "-genesis-timestamp", fmt.Sprint(setup.Network.Genesis.Unix()),
			"-request-timeout-getheader", fmt.Sprint(site.HeaderTimeout.Milliseconds()), "-request-timeout-getpayload", fmt.Sprint(site.PayloadTimeout.Milliseconds()),
			// It answers a block only once it has retried the relays that lost, 100 ms apart.
			"-request-max-retries", "2",
		},
		Env: []string{fmt.Sprint("SLOT_SEC=", setup.Network.SlotTime.Seconds()), "SKIP_RELAY_SIGNATURE_CHECK=" + skip},
	}
	urls, err := spec.RelayURLs(site)
	if err != nil {
		return nil, err
	}
	if spec.Topology != scenario.Mux && !spec.TimingGames {
		command.Run = append(command.Run, "-relays", strings.Join(urls, ","))
		return &Layout{PBS: command}, nil
	}
	path := filepath.Join(filepath.Dir(setup.ConfigFile), "mev-boost.yaml")
	command.Run = append(command.Run, "-config", path)
	text, err := yaml.Marshal(mevBoostConfig(spec, site, urls))
	if err != nil {
		return nil, err
	}
	return &Layout{PBS: command}, os.WriteFile(path, text, 0o600)
}

// mevBoostGroup is the top level of mev-boost's config, or one mux.
type mevBoostGroup struct {
	ID            string            `yaml:"id,omitempty"`
	Validators    []evidence.Pubkey `yaml:"validator_pubkeys,omitempty"`
	HeaderTimeout int64             `yaml:"timeout_get_header_ms"`
	LateInSlot    int64             `yaml:"late_in_slot_time_ms"`
	Relays        []mevBoostRelay   `yaml:"relays"`
	Muxes         []mevBoostGroup   `yaml:"mux,omitempty"`
}

type mevBoostRelay struct {
	URL          string `yaml:"url"`
	TimingGames  bool   `yaml:"enable_timing_games"`
	FirstPoll    int64  `yaml:"target_first_request_ms"`
	PollInterval int64  `yaml:"frequency_get_header_ms"`
}

func mevBoostConfig(spec scenario.Spec, site *scenario.Site, urls []string) mevBoostGroup {
	config := mevBoostGroup{HeaderTimeout: site.HeaderTimeout.Milliseconds(), LateInSlot: site.LateInSlot.Milliseconds()}
	for _, url := range urls {
		config.Relays = append(config.Relays, mevBoostRelay{url, spec.TimingGames, site.FirstPoll.Milliseconds(), site.PollInterval.Milliseconds()})
	}
	if spec.Topology == scenario.Mux {
		for i, validators := range site.MuxShares() {
			config.Muxes = append(config.Muxes, mevBoostGroup{scenario.RelayIDs(i)[1], validators, config.HeaderTimeout, config.LateInSlot, config.Relays[i : i+1], nil})
		}
	}
	return config
}
