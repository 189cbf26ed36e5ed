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
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"assay/internal/each"
	"assay/internal/launch"
	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/commitboost"
	"assay/internal/pbs/devnet/scenario"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/mock/proposer"
	"assay/internal/pbs/sidecar"
	"assay/internal/verdict"
)

const relayCheckTimeout = 10 * time.Second

// startSidecar gives what the proposer should call: a recorder before the sidecar.
func (r *rig) startSidecar(ctx context.Context) ([]proposer.Endpoint, error) {
	settings, err := r.sidecarSettings()
	if err != nil {
		return nil, err
	}
	// The checks read only Commit-Boost's log and metrics.
	readable := r.Sidecar.Family() == evidence.CommitBoost && !r.Sidecar.Attached()
	if readable && r.SidecarMetrics {
		settings.MetricsPort, err = launch.FreePort()
		r.note(fmt.Sprintf("Commit-Boost serves its metrics on every network interface, on port %d", settings.MetricsPort))
	} else if readable {
		r.note("Commit-Boost's metrics are off, because it would serve them on every network interface; to check them, give --sidecar-metrics")
	}
	if err != nil {
		return nil, err
	}
	running, err := r.Sidecar.Start(ctx, r.Workspace, settings)
	if running == nil {
		return nil, err
	}
	started := r.watch(running.Process, r.Sidecar.Name, evidence.RoleSidecar)
	if started.service.API = endpoint(running.URL); err == nil && settings.Signer != nil {
		err = r.startSigner(ctx, settings)
	}
	if err != nil {
		return nil, err
	}
	if settings.MetricsPort != 0 {
		started.service.Scrape = endpoint(loopback(settings.MetricsPort)).Metrics
	}
	if readable {
		written, err := commitboost.LoadConfig(filepath.Join(r.dir, r.Sidecar.Config), false)
		if err != nil {
			return nil, err
		}
		r.target.Config.Features.UnknownKeys, r.target.Config.Secrets = written.Features.UnknownKeys, written.Secrets
		started.service.Log = processLog{started.LogReader()}
	}
	var url string
	r.front = newRecorder(r.network)
	r.frontServer, url, err = r.serve(r.front.around(proxyTo(running.URL)))
	return []proposer.Endpoint{{Name: r.Sidecar.Name, URL: url}}, err
}

func (r *rig) startSigner(ctx context.Context, settings *sidecar.Settings) error {
	layout, err := r.Sidecar.LayOutFor(r.Sidecar.Signer, settings)
	if err == nil {
		_, err = r.launch(ctx, r.Sidecar.Signer.Name, evidence.RoleSigner, r.Sidecar.Path, layout, settings.Signer.Port)
	}
	return err
}

// awaitRelayCheck delays the faults until a sidecar that checks its relays has asked one for its status.
func (r *rig) awaitRelayCheck(ctx context.Context) {
	i := slices.IndexFunc(r.programs, func(p *program) bool { return p.service.Role == evidence.RoleSidecar })
	if i < 0 || !r.Sidecar.ChecksRelays || !r.settled.RelayCheck {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, relayCheckTimeout)
	defer cancel()
	_ = r.programs[i].Await(ctx, func() bool { // One that never asks, or has died, is for the checks to judge.
		return slices.ContainsFunc(r.relays, func(started *rigRelay) bool { return started.recorder.gaveStatus.Load() })
	})
}

// sidecarSettings also tells the checks what the sidecar is set to do.
func (r *rig) sidecarSettings() (settings *sidecar.Settings, err error) {
	signerPort, signerErr := launch.FreePort()
	settings = &sidecar.Settings{Vars: launch.Vars{Dir: r.dir}, Timing: r.ownTiming(), Chain: sidecar.Chain{
		GenesisTime: fmt.Sprint(r.network.Genesis.Unix()), GenesisVersion: fmt.Sprintf("%#x", r.network.GenesisVersion[:]),
		ID: strconv.Itoa(chainID), SlotTime: r.SlotTime, FuluSlot: math.MaxInt64,
	}}
	if r.ForkEpoch > 0 {
		settings.Chain.Forks = []sidecar.ForkSlot{{Fork: r.genesisFork()}}
	}
	settings.Chain.Forks = append(settings.Chain.Forks, sidecar.ForkSlot{Fork: r.Fork, Slot: r.forkSlot()})
	if r.Fork == builderapi.Fulu {
		settings.Chain.FuluSlot = r.forkSlot()
	}
	if r.parents != nil {
		_, settings.ExecutionRPC, err = r.serve(r.parents.around(proxyTo(r.geth.URL())))
	}
	r.target.Module = commitboost.Module{ID: commitboost.DevnetModuleID, Secret: rand.Text()}
	network := &scenario.Network{FirstRelayHost: r.relays[0].address, Signer: sidecar.Signer{
		Port: signerPort, ModuleID: r.target.Module.ID, ModuleSecret: r.target.Module.Secret, AdminSecret: rand.Text(), Keys: r.validators,
	}}
	network.RelayURLs = each.Map(r.relays, func(started *rigRelay) string { return started.URL(started.address) })
	network.Validators = each.Map(r.validators, pubkeyOf)
	r.Spec.Configure(settings, network)
	err = errors.Join(err, signerErr, r.Sidecar.Settle(settings))
	// There is no hash of the config, whose ports and times differ in every run.
	r.target.Config = &sidecar.Config{Features: settings.Features(), Provenance: verdict.Provenance{Images: []verdict.Image{{Role: "mev_boost", Name: r.Sidecar.String()}}}}
	r.target.Config.Features.StreamRefused = r.Spec.GetHeader == scenario.StreamNoKey
	r.target.Config.Features.MinBid, r.target.Config.Hidden = r.Sidecar.MinBidWei(settings), r.Sidecar.Secrets
	return settings, err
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
