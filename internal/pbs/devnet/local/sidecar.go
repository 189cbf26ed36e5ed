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

	"assay/internal/launch"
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
func (o *Options) timing() sidecar.Timing {
	// Prysm waits one second for a bid, however long a slot is.
	header := min(o.SlotTime*4/10, 900*time.Millisecond)
	return sidecar.Timing{
		LateInSlot: o.SlotTime * 7 / 10, HeaderTimeout: header, MuxHeaderTimeout: header,
		PayloadTimeout: o.SlotTime / 2, FirstPoll: 50 * time.Millisecond, PollInterval: 100 * time.Millisecond,
	}
}

const relayCheckTimeout = 10 * time.Second

// startSidecar gives what the proposer should call: a recorder before the sidecar.
func (r *rig) startSidecar(ctx context.Context) ([]proposer.Endpoint, error) {
	settings, port, err := r.sidecarSettings()
	if err != nil {
		return nil, err
	}
	// The checks read only Commit-Boost's log and metrics.
	readable := r.Sidecar.Name == evidence.CommitBoost
	if readable && r.SidecarMetrics {
		settings.MetricsPort, err = launch.FreePort()
		r.note(fmt.Sprintf("Commit-Boost serves its metrics on every interface, on port %d", settings.MetricsPort))
	} else if readable {
		r.note("the checks of Commit-Boost's metrics are skipped, since it would serve them on every interface; --sidecar-metrics turns them on")
	}
	if err != nil {
		return nil, err
	}
	started, err := r.launchSidecar(ctx, &r.Sidecar.Profile.Profile, evidence.RoleSidecar, settings, port)
	if err == nil && settings.Signer != nil {
		_, err = r.launchSidecar(ctx, r.Sidecar.Signer, evidence.RoleSigner, settings, settings.Signer.Port)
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
	r.frontServer, url, err = r.serve(r.front.around(proxyTo("http://" + loopback(port))))
	return []proposer.Endpoint{{Name: r.Sidecar.Name, URL: url}}, err
}

func (r *rig) launchSidecar(ctx context.Context, profile *launch.Profile, role evidence.Role, settings *sidecar.Settings, port int) (*program, error) {
	layout, err := profile.LayOut(settings)
	if err != nil {
		return nil, err
	}
	// A variable whose template gives nothing is not set.
	layout.Env = slices.DeleteFunc(layout.Env, func(variable string) bool { return strings.HasSuffix(variable, "=") })
	return r.launch(ctx, profile.Name, role, r.Sidecar.Path, layout, port)
}

// awaitRelayCheck delays the faults until a sidecar that checks its relays has asked one for its status.
func (r *rig) awaitRelayCheck(ctx context.Context) {
	i := slices.IndexFunc(r.programs, func(p *program) bool { return p.service.Role == evidence.RoleSidecar })
	if i < 0 || !r.Sidecar.ChecksRelays {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, relayCheckTimeout)
	defer cancel()
	_ = r.programs[i].Await(ctx, func() bool { // One that never asks, or has died, is for the checks to judge.
		return slices.ContainsFunc(r.relays, func(started *rigRelay) bool { return started.recorder.gaveStatus.Load() })
	})
}

// sidecarSettings also tells the checks what the sidecar is set to do.
func (r *rig) sidecarSettings() (settings *sidecar.Settings, port int, err error) {
	port, portErr := launch.FreePort()
	signerPort, signerErr := launch.FreePort()
	settings = &sidecar.Settings{Vars: launch.Vars{Dir: r.dir}, Host: "127.0.0.1", ListenPort: strconv.Itoa(port), Timing: r.timing(), Chain: sidecar.Chain{
		GenesisTime: fmt.Sprint(r.network.Genesis.Unix()), GenesisVersion: fmt.Sprintf("%#x", r.network.GenesisVersion[:]),
		ID: strconv.Itoa(chainID), SlotTime: r.SlotTime, FuluSlot: math.MaxInt64,
	}}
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
	for _, started := range r.relays {
		network.RelayURLs = append(network.RelayURLs, started.URL(started.address))
	}
	for _, key := range r.validators {
		network.Validators = append(network.Validators, builderapi.Pubkey(key.Public))
	}
	r.Spec.Configure(settings, network)
	// There is no hash of the config, whose ports and times differ in every run.
	r.target.Config = &sidecar.Config{Features: settings.Features(), Provenance: verdict.Provenance{Images: []verdict.Image{{Role: "mev_boost", Name: r.Sidecar.String()}}}}
	r.target.Config.Features.StreamRefused = r.Spec.GetHeader == scenario.StreamNoKey
	return settings, port, errors.Join(err, portErr, signerErr)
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
