package hivetest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"mime/multipart"
	"net"
	"net/netip"
	"os"
	"strings"
	"sync"
	"testing"

	"assay/internal/engine"
	"assay/internal/launch"
	"assay/internal/testenv"
)

const rpcPort, enginePort, devp2pPort = 8545, 8551, 30303

// host does Docker's part. Clients have fixed ports, so each gets a loopback
// address of its own.
type host struct {
	tb        testing.TB
	geth, dir string
}

// gethPath spares each test the second that finding geth takes.
var gethPath struct {
	sync.Mutex
	found string
}

func newHost(tb testing.TB) *host {
	tb.Helper()
	if _, err := freeAddress(); err != nil {
		tb.Skipf("the stand-in for Hive needs loopback addresses beside 127.0.0.1, with Hive's ports free: %v", err)
	}
	gethPath.Lock()
	defer gethPath.Unlock()
	if gethPath.found == "" {
		gethPath.found = testenv.GoTool(tb, "geth")
	}
	return &host{tb: tb, geth: gethPath.found, dir: tb.TempDir()}
}

// freeAddress draws from millions, so that tests in other processes do not meet.
func freeAddress() (netip.Addr, error) {
	part := func() byte { return 1 + rand.N[byte](254) }
	ip := netip.AddrFrom4([4]byte{127, part(), part(), part()})
	for _, port := range []uint16{rpcPort, enginePort, devp2pPort} {
		listener, err := net.Listen("tcp", netip.AddrPortFrom(ip, port).String())
		if err != nil {
			return ip, err
		}
		listener.Close()
	}
	return ip, nil
}

// node is one container.
type node struct {
	host            *host
	id, client, dir string
	ip              netip.Addr
	variables       map[string]string
	// process is nil before the boot, and once the node is removed.
	process *launch.Process
}

func (h *host) newNode(client string, variables map[string]string) (*node, error) {
	ip, err := freeAddress()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(h.dir, "")
	return &node{host: h, id: fmt.Sprintf("%08x", rand.Uint32()), client: client, dir: dir, ip: ip, variables: variables}, err
}

// boot returns once the port is open. Hive tells a simulator no more than these
// errors do, so the cause goes to the test's log.
func (n *node) boot(ctx context.Context, form *multipart.Form, livePort uint16) error {
	layout, err := n.wrap(form)
	if err == nil {
		n.process, err = new(launch.Workspace).Launch(ctx, n.host.geth, layout)
	}
	if err == nil {
		err = n.process.AwaitListener(ctx, n.address(livePort))
	}
	if err == nil {
		return nil
	}
	n.host.tb.Logf("%s did not start: %v", n.client, err)
	if n.process != nil {
		n.host.tb.Log(strings.Join(launch.Excerpt(n.process.LogSince(0)), "\n"))
	}
	n.remove()
	if ctx.Err() != nil {
		return errors.New("timed out waiting for container startup")
	}
	return errors.New("terminated unexpectedly")
}

func (n *node) address(port uint16) string { return netip.AddrPortFrom(n.ip, port).String() }

func (n *node) running() bool { return n.process != nil }

func (n *node) remove() {
	if n.process != nil {
		n.process.Kill()
		n.process = nil
	}
	_ = os.RemoveAll(n.dir) // The test's own clean-up takes what is left.
}

type scriptOutput struct {
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	ExitCode int    `json:"exitCode"`
}

func (n *node) runScript(ctx context.Context, script string) scriptOutput {
	const cannotConnect, notFound = 7, 126 // The exit codes of curl and Docker.
	if script != "enode.sh" {
		return scriptOutput{Stderr: "no such script", ExitCode: notFound}
	}
	self, err := engine.Enode(ctx, "http://"+n.address(rpcPort))
	if err != nil {
		return scriptOutput{ExitCode: cannotConnect}
	}
	return scriptOutput{Stdout: self.URLv4() + "\n"}
}
