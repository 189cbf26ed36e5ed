package hivetest

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"net/http"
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

// gethPath spares each test the second that finding geth takes.
var gethPath struct {
	sync.Mutex
	found string
}

// findGeth skips the test on a system where no node could listen.
func findGeth(tb testing.TB) string {
	tb.Helper()
	if _, err := freeAddress(); err != nil {
		tb.Skipf("the stand-in for Hive needs loopback addresses beside 127.0.0.1, with Hive's ports free: %v", err)
	}
	gethPath.Lock()
	defer gethPath.Unlock()
	if gethPath.found == "" {
		gethPath.found = testenv.GoTool(tb, "geth")
	}
	return gethPath.found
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

// node is one container. Clients have fixed ports, so each gets a loopback
// address of its own.
type node struct {
	ID, Client string
	Variables  map[string]string
	dir        string
	ip         netip.Addr
	// process is nil before the boot, and once the node is removed.
	process *launch.Process
}

// boot returns once the port is open. Hive tells a simulator no more than these
// errors do, so the cause goes to the test's log.
func (s *Server) boot(n *node, r *http.Request, livePort uint16) error {
	ctx, cancel := context.WithTimeout(r.Context(), startLimit)
	defer cancel()
	layout, err := n.wrap(r)
	if err == nil {
		n.process, err = new(launch.Workspace).Launch(ctx, s.geth, layout)
	}
	if err == nil {
		err = n.process.AwaitListener(ctx, n.address(livePort))
	}
	if err == nil {
		return nil
	}
	s.tb.Logf("%s did not start: %v", n.Client, err)
	if n.process != nil {
		s.tb.Log(strings.Join(launch.Excerpt(n.process.LogSince(0)), "\n"))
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
