package sidecar

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/kballard/go-shellquote"

	"assay/internal/launch"
	"assay/internal/pbs/builderapi"
	"assay/internal/redact"
	"assay/internal/wait"
)

// AttachedGenesis is the same in every run, so that an attached sidecar need not be restarted.
var AttachedGenesis = time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)

const (
	// attachedPorts is room for the relays, which listen on the ports after the sidecar's.
	attachedPorts = 64
	// attachTimeout lets a person copy the config and start a debugger.
	attachTimeout = 10 * time.Minute
	// probeTimeout outlasts any timing games.
	probeTimeout  = 15 * time.Second
	probeInterval = 100 * time.Millisecond
)

// attachment is a sidecar that the user starts.
type attachment struct {
	port    int
	console io.Writer
	// reached is closed once something has connected to one of our relays.
	reached     chan struct{}
	markReached func()
}

func newAttachment(address string, console io.Writer) (*attachment, error) {
	if !strings.Contains(strings.TrimPrefix(address, ":"), ":") {
		address = net.JoinHostPort(loopbackHost, strings.TrimPrefix(strings.TrimSpace(address), ":"))
	}
	parsed, err := redact.ParseURL(address)
	if err != nil || parsed.Scheme != "http" || parsed.User != nil || !slices.Contains([]string{loopbackHost, "localhost"}, parsed.Hostname()) {
		return nil, errors.New("want a port such as 18550, or 127.0.0.1:PORT: assay's relays listen on loopback, so the sidecar must run on this machine")
	}
	port, err := strconv.Atoi(parsed.Port())
	if most := math.MaxUint16 - attachedPorts; err != nil || port < 1 || port > most {
		return nil, fmt.Errorf("want a port from 1 to %d", most)
	}
	reached := make(chan struct{})
	return &attachment{port, console, reached, sync.OnceFunc(func() { close(reached) })}, nil
}

// Attached says that the user starts the sidecar. A run can then give it only one set of settings.
func (b *Binary) Attached() bool { return b != nil && b.attachment != nil }

// ListenAsRelay gives the listener of the relay with this index. The binary may be nil.
func (b *Binary) ListenAsRelay(index int) (net.Listener, error) {
	if !b.Attached() {
		// Not the kernel's choice: a relay that died must find its port free again.
		port, err := launch.FreePort()
		if err != nil {
			return nil, err
		}
		return net.Listen("tcp", net.JoinHostPort(loopbackHost, strconv.Itoa(port)))
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(loopbackHost, strconv.Itoa(b.attachment.port+1+index)))
	if err != nil {
		return nil, fmt.Errorf("with --attach, assay's relays need the ports just above the sidecar's port: %w", err)
	}
	return watchedListener{listener, b.attachment.markReached}, nil
}

type watchedListener struct {
	net.Listener
	accepted func()
}

func (l watchedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err == nil {
		l.accepted()
	}
	return conn, err
}

// attach prints how to start the sidecar, and waits until it runs with our relays.
func (b *Binary) attach(ctx context.Context, s *Settings) (*Running, error) {
	a := b.attachment
	s.Host, s.ListenPort = loopbackHost, strconv.Itoa(a.port)
	script, err := b.script(*s)
	if err != nil {
		return nil, err
	}
	address := net.JoinHostPort(s.Host, s.ListenPort)
	fmt.Fprintf(a.console, "# Start the sidecar with this script. You can leave it running for later runs.\n%s# Waiting for the sidecar to listen on %s\n", script, address)
	waiting, cancel := context.WithTimeoutCause(ctx, attachTimeout, fmt.Errorf("nothing listened on %s within %s", address, attachTimeout))
	defer cancel()
	if err := launch.AwaitListener(waiting, address); err != nil {
		return nil, err
	}
	return &Running{URL: "http://" + address}, a.probe(ctx, "http://"+address, &s.Chain)
}

// script is for a shell, in a folder of the user's choice.
func (b *Binary) script(s Settings) (string, error) {
	const folder = "assay-sidecar"
	s.Vars = launch.Vars{Dir: ".", Dry: true}
	layout, err := b.LayOutFor(&b.Profile.Profile, &s)
	if err != nil {
		return "", err
	}
	var script strings.Builder
	fmt.Fprintf(&script, "mkdir -p %s && cd %[1]s || exit\n", folder)
	for _, name := range slices.Sorted(maps.Keys(layout.Files)) {
		if text := strings.TrimRight(layout.Files[name], "\n"); text != "" {
			fmt.Fprintf(&script, "cat > %s <<'END_OF_FILE'\n%s\nEND_OF_FILE\n", name, text)
		}
	}
	for _, args := range [][]string{layout.Init, layout.Run} {
		if len(args) > 0 {
			fmt.Fprintln(&script, shellquote.Join(slices.Concat([]string{"env"}, layout.Env, []string{b.Path}, args)...))
		}
	}
	return b.Secrets.Blank(script.String()), nil
}

// probe asks for a bid until a relay of ours is called. A sidecar with another
// config may have real relays, and is sent no registration and no block.
func (a *attachment) probe(ctx context.Context, url string, chain *Chain) error {
	ctx, cancel := context.WithTimeoutCause(ctx, probeTimeout, fmt.Errorf("the sidecar at %s does not call assay's relays: start it with the config above", url))
	var asking sync.WaitGroup
	defer asking.Wait()
	defer cancel()
	genesis, _ := strconv.ParseInt(chain.GenesisTime, 10, 64) // A rig gives a number.
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	asking.Go(func() {
		// One sidecar asks no relay late in a slot, and another none before the slot.
		for ahead := time.Duration(0); ctx.Err() == nil; ahead = 1 - ahead {
			slot := max(0, int64(time.Since(time.Unix(genesis, 0))/chain.SlotTime+ahead))
			path := fmt.Sprintf("/eth/v1/builder/header/%d/%s/%s", slot, common.Hash{1}, builderapi.DevKey([]byte("probe")).Public)
			request, _ := http.NewRequestWithContext(ctx, http.MethodGet, url+path, nil) // The URL is our own.
			if response, err := client.Do(request); err == nil {
				_ = response.Body.Close() // Only the call to a relay counts.
			}
			wait.For(ctx, probeInterval)
		}
	})
	select {
	case <-a.reached:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
