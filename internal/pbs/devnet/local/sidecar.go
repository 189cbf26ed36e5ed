package local

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"net/http"
	"net/http/httputil"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"assay/internal/launch"
	"assay/internal/pbs/api"
	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/commitboost"
	"assay/internal/pbs/devnet/scenario"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/mock/proposer"
	"assay/internal/pbs/sidecar"
	"assay/internal/verdict"
)

// timing fits an auction into a slot. A longer payload timeout would also make
// Commit-Boost retry a broken relay for several slots.
func (o *Options) timing() scenario.Timing {
	// Prysm waits one second for a bid, however long a slot is.
	header := min(o.SlotTime*4/10, 900*time.Millisecond)
	return scenario.Timing{
		LateInSlot: o.SlotTime * 7 / 10, HeaderTimeout: header, MuxHeaderTimeout: header,
		PayloadTimeout: o.SlotTime / 2, FirstPoll: 50 * time.Millisecond, PollInterval: 100 * time.Millisecond,
	}
}

const relayCheckTimeout = 10 * time.Second

// startSidecar gives what the proposer should call: a recorder before the sidecar.
func (r *rig) startSidecar(ctx context.Context) ([]proposer.Seller, error) {
	port, portErr := launch.FreePort()
	signerPort, signerErr := launch.FreePort()
	metricsPort, metricsErr := launch.FreePort()
	if err := errors.Join(portErr, signerErr, metricsErr); err != nil {
		return nil, err
	}
	r.target.Module = api.Module{ID: api.DevnetModuleID, Secret: rand.Text()}
	setup := &sidecar.Setup{
		Spec: r.Spec, Site: r.site(port, signerPort), ConfigFile: filepath.Join(r.dir, "commit-boost.toml"),
		Network: r.network, Validators: r.validators, Module: r.target.Module,
	}
	if r.parents != nil {
		var err error
		if _, setup.Site.ExecutionRPC, err = r.serve(r.parents.around(proxyTo(r.geth.URL()))); err != nil {
			return nil, err
		}
	}
	// The checks read only Commit-Boost's log and metrics.
	readable := r.Sidecar.Name == evidence.CommitBoost
	if readable && r.SidecarMetrics {
		setup.MetricsPort = metricsPort
		r.note(fmt.Sprintf("Commit-Boost serves its metrics on every interface, on port %d", metricsPort))
	} else if readable {
		r.note("the checks of Commit-Boost's metrics are skipped, since it would serve them on every interface; --sidecar-metrics turns them on")
	}
	if err := r.configure(setup); err != nil {
		return nil, err
	}
	layout, err := r.Sidecar.LayOut(setup)
	if err != nil {
		return nil, err
	}
	started, err := r.launch(ctx, r.Sidecar.Name, evidence.RoleSidecar, r.Sidecar.Path, layout.PBS, port)
	if err != nil {
		return nil, err
	}
	if readable {
		started.service.Log = processLog{started.LogReader()}
	}
	if setup.MetricsPort != 0 {
		started.service.Scrape = endpoint(loopback(metricsPort)).Metrics
	}
	if layout.Signer != nil {
		if _, err := r.launch(ctx, "cb-signer", evidence.RoleSigner, r.Sidecar.Path, layout.Signer, signerPort); err != nil {
			return nil, err
		}
	}
	var url string
	r.front = newRecorder(r.network)
	r.frontServer, url, err = r.serve(r.front.around(proxyTo("http://" + loopback(port))))
	return []proposer.Seller{{Name: r.Sidecar.Name, URL: url}}, err
}

// awaitRelayCheck holds the faults back until Commit-Boost has asked a relay for
// its status, as it does soon after it starts. It exits if none answers.
func (r *rig) awaitRelayCheck(ctx context.Context) {
	i := slices.IndexFunc(r.programs, func(p *program) bool { return p.service.Name == evidence.CommitBoost })
	if i < 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, relayCheckTimeout)
	defer cancel()
	_ = r.programs[i].Await(ctx, func() bool { // One that never asks, or has died, is for the checks to judge.
		return slices.ContainsFunc(r.relays, func(started *rigRelay) bool { return started.recorder.gaveStatus.Load() })
	})
}

func (r *rig) site(port, signerPort int) scenario.Site {
	fuluSlot := int64(math.MaxInt64)
	if r.Fork == builderapi.Fulu {
		fuluSlot = int64(r.forkSlot())
	}
	site := scenario.Site{
		Chain: fmt.Sprintf(`{ genesis_time_secs = %d, slot_time_secs = %.0f, genesis_fork_version = "%#x", fulu_fork_slot = %d, chain_id = "%d" }`,
			r.network.Genesis.Unix(), r.SlotTime.Seconds(), r.network.GenesisVersion[:], fuluSlot, chainID),
		Host: "127.0.0.1", Port: strconv.Itoa(port), SignerPort: signerPort, FirstRelayHost: r.relays[0].address,
		APIKeyFile: filepath.Join(r.dir, "relay-api-key"), KeyFile: filepath.Join(r.dir, "keys.json"), Timing: r.timing(),
	}
	for _, started := range r.relays {
		site.Relays = append(site.Relays, started.URL(started.address))
	}
	for _, key := range r.validators {
		site.Validators = append(site.Validators, builderapi.Pubkey(key.Public))
	}
	return site
}

// configure writes Commit-Boost's config for any sidecar, since the checks
// learn from it what the scenario turns on.
func (r *rig) configure(setup *sidecar.Setup) error {
	text, err := r.Spec.CommitBoostConfig(setup.Site)
	if err == nil {
		err = os.WriteFile(setup.ConfigFile, []byte(text), 0o600)
	}
	if err == nil {
		r.target.Config, err = commitboost.LoadConfig(setup.ConfigFile, false)
	}
	if err != nil {
		return err
	}
	config := r.target.Config
	// Its ports and times differ in every run, and so would its hash.
	config.Provenance = verdict.Provenance{Images: []verdict.Image{{Role: "mev_boost", Name: r.Sidecar.String()}}}
	config.Config.StreamRefused = r.Spec.GetHeader == scenario.StreamNoKey
	if r.Spec.Poisoned() {
		config.Config.PoisonedRelays = scenario.RelayIDs(0)[:1]
	}
	return nil
}

// proxyTo passes calls on as they are, and uncompressed, so that they can be read.
func proxyTo(url string) http.Handler {
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host, _ = strings.Cut(url, "://")
			r.Out.Header.Del("Accept-Encoding")
		},
		Transport: &http.Transport{DisableCompression: true},
		ErrorLog:  log.New(io.Discard, "", 0),
		// A 502 of ours would pass for the program's own answer.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
}
