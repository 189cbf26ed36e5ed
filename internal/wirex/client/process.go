package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/ethereum/go-ethereum/p2p/enode"
	"github.com/ethereum/go-ethereum/version"

	"assay/internal/engine"
	"assay/internal/launch"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/network"
	"assay/internal/wirex/profile"
)

// Process is a client binary on this machine.
type Process struct {
	Description
	binary         string
	syncLoopMillis uint
	workspace      *launch.Workspace
}

// NewProcess checks that the binary is there.
func NewProcess(name string, described *profile.Profile, binary string, syncLoopMillis uint) (*Process, error) {
	path, err := launch.FindBinary(cmp.Or(binary, described.Binary, described.Name))
	if err != nil {
		return nil, fmt.Errorf("%w; name the binary with --client %s=PATH", err, described.Name)
	}
	if described.GethVersionPrefix != "" && isLinkedGeth(path, described.GethVersionPrefix) {
		own := *described
		own.DraftForks, described = []profile.Fork{profile.Fork(network.Draft)}, &own
	}
	workspace, err := launch.NewWorkspace()
	capabilities := Capabilities{Replace: true, Features: described.LocalFeatures()}
	return &Process{Description: Describe(name, described, capabilities), binary: path, syncLoopMillis: syncLoopMillis, workspace: workspace}, err
}

// isLinkedGeth reports whether a binary is the release of go-ethereum that assay is built with.
func isLinkedGeth(path, prefix string) bool {
	// A binary that cannot run says why when it is started.
	process, err := launch.Start(exec.Command(path, "--version"))
	if err != nil {
		return false
	}
	defer process.Kill()
	select {
	case <-process.Exited():
	case <-time.After(sideCallTime):
	}
	want := fmt.Sprintf("%s%d.%d.%d-%s", prefix, version.Major, version.Minor, version.Patch, version.Meta)
	return slices.ContainsFunc(process.LogSince(0), func(line string) bool { return strings.Contains(line, want) })
}

// Close implements Source.
func (p *Process) Close() { _ = p.workspace.Close() }

var portTaken = regexp.MustCompile(`(?i)address (already )?in use|EADDRINUSE|port.* already in use`)

// PortTaken reports whether a start failed because another program took a port before the client bound it.
func PortTaken(err error) bool {
	failure, logged := errors.AsType[*StartError](err)
	return err != nil && portTaken.MatchString(err.Error()) || logged && slices.ContainsFunc(failure.Log, portTaken.MatchString)
}

// Start implements Source.
func (p *Process) Start(ctx context.Context, genesis *fixture.Genesis, features profile.Features) (*Instance, error) {
	const attempts = 3
	for attempt := 1; ; attempt++ {
		instance, err := p.start(ctx, genesis, features)
		if !PortTaken(err) || attempt == attempts {
			return instance, err
		}
	}
}

func (p *Process) start(ctx context.Context, genesis *fixture.Genesis, features profile.Features) (*Instance, error) {
	dir, err := os.MkdirTemp(p.workspace.Dir, "")
	if err != nil {
		return nil, err
	}
	running := &localClient{source: p, dir: dir}
	if running.layout, err = p.profile.LayOut(dir, genesis, features, p.syncLoopMillis); err == nil {
		running.instance = &Instance{EngineURL: running.layout.EngineURL, Secret: running.layout.Secret, Lifecycle: running, Release: running.release}
		err = running.Restart(ctx)
	}
	if err != nil {
		running.release(false)
		return nil, err
	}
	return running.instance, nil
}

// localClient is the Lifecycle of one instance.
type localClient struct {
	source   *Process
	dir      string
	layout   *profile.Layout
	instance *Instance
	process  *launch.Process
}

func (c *localClient) Stop(ctx context.Context) error {
	err := c.process.Stop(ctx)
	if err == nil && !c.process.StoppedCleanly() {
		return ErrCrashed
	}
	return err
}

func (c *localClient) Kill() { _ = c.process.Signal(context.Background(), syscall.SIGKILL) }

// release asks before it kills, since a coverage build writes its counters as it exits.
func (c *localClient) release(healthy bool) {
	if c.process != nil {
		limit := stopTime
		if !healthy {
			limit = hungStopTime
		}
		ctx, cancel := context.WithTimeout(context.Background(), limit)
		defer cancel()
		_ = c.process.Stop(ctx) // Every test that used it has been judged.
		c.process.Kill()
	}
	_ = os.RemoveAll(c.dir) // What is left goes with the workspace.
}

// Restart also makes the first start.
func (c *localClient) Restart(ctx context.Context) error {
	var mark int64
	if c.layout.Earlier = c.process; c.process != nil {
		mark = c.process.LogMark()
		c.Kill() // Its children may hold the ports.
	}
	process, err := c.source.workspace.Launch(ctx, c.source.binary, c.layout.Layout)
	if errors.Is(err, launch.ErrNoPrivateNetwork) {
		return fmt.Errorf(`%s would listen on every interface, and %w: to run it anyway, extend its profile with "private_network: false"`, c.source.profile.Name, err)
	} else if process == nil {
		return err
	}
	if c.process != nil {
		c.process.Kill()
	}
	if c.process, c.instance.Monitor = process, process; err == nil {
		err = awaitReady(ctx, process, c.instance, c.layout)
	}
	if err == nil {
		return nil
	}
	defer c.Kill()
	failure := &StartError{Err: err, Log: process.LogSince(mark), DiskFull: process.DiskFull()}
	if errors.Is(err, launch.ErrExited) {
		failure.Err = fmt.Errorf("%w with %s", err, launch.Death(process.ExitStatus(), failure.Log))
	}
	return failure
}

// awaitReady waits until the Engine API takes our secret and shows the genesis,
// and the client tells its enode.
func awaitReady(ctx context.Context, process *launch.Process, instance *Instance, layout *profile.Layout) error {
	engineAPI, err := instance.Dial(ctx)
	if err != nil {
		return err
	}
	defer engineAPI.Close()
	start := time.Now()
	var answer error
	err = process.Await(ctx, func() bool {
		answer = askReady(ctx, engineAPI, instance, layout)
		return answer == nil || engine.Unauthorized(answer)
	})
	switch {
	case engine.Unauthorized(answer):
		return fmt.Errorf("its Engine API rejects the JWT secret in {{.JWTSecret}}: %w", answer)
	case err == nil, errors.Is(err, launch.ErrExited):
		return err
	default:
		return fmt.Errorf("it was not ready after %s: %w", time.Since(start).Round(time.Second), answer)
	}
}

func askReady(ctx context.Context, engineAPI *engine.Client, instance *Instance, layout *profile.Layout) error {
	if genesis, err := engineAPI.BlockByNumber(ctx, 0); err != nil || genesis == nil {
		return cmp.Or(err, errors.New("eth_getBlockByNumber returned no genesis block"))
	}
	node, err := engine.Enode(ctx, layout.HTTPURL)
	if err == nil {
		// Clients advertise whatever address they take to be their public one.
		instance.Enode = enode.NewV4(node.Pubkey(), net.IPv4(127, 0, 0, 1), layout.Vars.Ports["p2p"], 0)
	}
	return err
}
