package geth

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"

	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/p2p/enode"
	"github.com/ethereum/go-ethereum/rlp"

	"assay/internal/launch"
	"assay/internal/wait"
)

// hostVariable makes this executable a host process.
const hostVariable = "ASSAY_GETH_HOST"

// ErrHostDied means that the host process ended while it booted or stopped a node.
var ErrHostDied = errors.New("the client died")

// ServeIfHost turns the process into a host, and never returns, if StartHost
// started it. Call it first in main.
func ServeIfHost() {
	if os.Getenv(hostVariable) == "" {
		return
	}
	runtime.MemProfileRate = 0
	const firstExtraFile = 3
	// A blocking read would hold a processor until the runtime notices.
	err := errors.Join(syscall.SetNonblock(syscall.Stdin, true), syscall.SetNonblock(firstExtraFile, true))
	if err == nil {
		err = serve(os.NewFile(uintptr(syscall.Stdin), "stdin"), os.Stdout, os.NewFile(firstExtraFile, "rpc"))
	}
	if err != nil {
		_, _ = os.Stderr.WriteString("Fatal: " + err.Error() + "\n")
		os.Exit(1)
	}
	os.Exit(0)
}

// Host is a child process that runs one node after another. A node that panics,
// exits or hangs takes only its host with it.
type Host struct {
	*launch.Process
	// Engine reaches the Engine API of the host's node, whichever that is.
	Engine    *EngineConn
	requests  io.Writer
	replies   chan notice
	syncEnded chan struct{}
}

// StartHost runs this executable again, as a host that uses so many cores.
// It continues the log of an earlier host, if that is not nil.
func StartHost(cores int, earlier *Host) (_ *Host, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	engine, theirs, err := newEngineConn()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	defer func() {
		if err != nil {
			engine.release()
		}
	}()
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), hostVariable+"=1", "GOMAXPROCS="+strconv.Itoa(cores))
	cmd.ExtraFiles = []*os.File{theirs}
	if earlier != nil {
		earlier.ShareLog(cmd)
	}
	requests, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	notices, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	process, err := launch.Start(cmd)
	if err != nil {
		return nil, err
	}
	host := &Host{Process: process, Engine: engine, requests: requests, replies: make(chan notice, 1), syncEnded: make(chan struct{}, 1)}
	go host.readNotices(notices)
	return host, nil
}

// Kill ends the host.
func (h *Host) Kill() {
	h.Process.Kill()
	h.Engine.release()
}

func (h *Host) readNotices(r io.Reader) {
	for notices := rlp.NewStream(bufio.NewReader(r), 0); ; {
		var message notice
		if notices.Decode(&message) != nil {
			return
		}
		if message.Kind != noticeSyncEnded {
			h.replies <- message
			continue
		}
		wait.Signal(h.syncEnded)
	}
}

// SyncEnded signals when the node's downloader stops, for whatever reason.
func (h *Host) SyncEnded() <-chan struct{} { return h.syncEnded }

// Boot replaces the host's node with a new one. After an error, kill the host.
func (h *Host) Boot(ctx context.Context, genesis *core.Genesis, options Options) (*enode.Node, error) {
	request, err := newBootRequest(genesis, options)
	if err != nil {
		return nil, err
	}
	reply, err := h.ask(ctx, request, genesis.Alloc)
	if err != nil {
		return nil, err
	}
	select {
	case <-h.syncEnded: // The last node's.
	default:
	}
	return enode.ParseV4(reply.Enode)
}

// StopNode shuts the node down, and leaves the host ready for another. After an error, kill the host.
func (h *Host) StopNode(ctx context.Context) error {
	_, err := h.ask(ctx, new(bootRequest), nil)
	return err
}

func (h *Host) ask(ctx context.Context, request *bootRequest, alloc types.GenesisAlloc) (reply notice, err error) {
	// A hung host does not read. A dead one shows as Exited.
	go func() { _ = request.write(bufio.NewWriterSize(h.requests, 32<<10), alloc) }()
	select {
	case <-ctx.Done():
		err = ctx.Err()
	case <-h.Exited():
		err = ErrHostDied
	case reply = <-h.replies:
		if reply.Kind == noticeRefused {
			err = errors.New(reply.Error)
		}
	}
	return reply, err
}
