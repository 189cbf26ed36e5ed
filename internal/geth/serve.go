package geth

import (
	"bufio"
	"crypto/ecdsa"
	"errors"
	"io"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/eth/downloader"
	"github.com/ethereum/go-ethereum/log"
	"github.com/ethereum/go-ethereum/rlp"
	"github.com/ethereum/go-ethereum/rpc"
)

const closeTimeout = 10 * time.Second

// server is the inside of a host process.
type server struct {
	key    *ecdsa.PrivateKey
	socket *os.File
	heap   *heapKeeper
	node   *Node
	// helpers are the goroutines that end with the node.
	helpers sync.WaitGroup

	outMu sync.Mutex
	out   io.Writer
}

// serve is the main function of a host process. It runs one node at a time, so
// that the log, which go-ethereum keeps in a global, is that node's alone. It
// returns when its input ends, as that does if the parent dies.
func serve(in io.Reader, out io.Writer, socket *os.File) error {
	log.SetDefault(log.NewLogger(log.NewTerminalHandlerWithLevel(os.Stderr, slog.LevelWarn, false)))
	key, err := crypto.GenerateKey()
	if err != nil {
		return err
	}
	s := &server{key: key, socket: socket, out: out, heap: newHeapKeeper()}
	requests := rlp.NewStream(bufio.NewReaderSize(in, 64<<10), 0)
	for {
		var request bootRequest
		if err := requests.Decode(&request); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := s.stopNode(len(request.Spec) > 0); err != nil {
			return err
		}
		if len(request.Spec) == 0 {
			s.notify(&notice{Kind: noticeStopped})
			continue
		}
		genesis, err := request.readGenesis(requests)
		if err != nil {
			return err
		}
		if err := s.startNode(genesis, request.Options); err != nil {
			s.notify(&notice{Kind: noticeRefused, Error: err.Error()})
			continue
		}
		s.notify(&notice{Kind: noticeReady, Enode: s.node.Enode()})
	}
}

// lentSocket lets a node stop reading the socket, and leave it open for the next.
type lentSocket struct{ *os.File }

func (l lentSocket) Close() error { return l.SetReadDeadline(time.Now()) }

func (s *server) stopNode(forAnother bool) error {
	old := s.node
	if old == nil {
		return nil
	}
	s.node = nil
	// The parent starts another host if this one dies. For a stop alone it has its own time limit.
	if forAnother {
		defer time.AfterFunc(closeTimeout, func() { log.Crit("The node did not stop") }).Stop()
	}
	if err := old.Close(); err != nil {
		return err
	}
	s.helpers.Wait()
	return nil
}

func (s *server) startNode(genesis *core.Genesis, options Options) (err error) {
	s.heap.betweenNodes()
	if s.node, err = Start(genesis, s.key, options); err != nil {
		return err
	}
	if err := s.socket.SetReadDeadline(time.Time{}); err != nil {
		return err
	}
	api := s.node.RPC
	s.helpers.Go(func() { api.ServeCodec(rpc.NewCodec(lentSocket{s.socket}), 0) })
	s.watchSync(s.node.Eth.Downloader())
	return nil
}

// watchSync tells the parent when to ask for a verdict, which saves it polling.
func (s *server) watchSync(syncer *downloader.Downloader) {
	events := make(chan downloader.SyncEvent, 4)
	closed := syncer.SubscribeSyncEvents(events).Err()
	s.helpers.Go(func() {
		for {
			select {
			case event := <-events:
				if event.Type != downloader.SyncStarted {
					s.notify(&notice{Kind: noticeSyncEnded})
				}
			case <-closed: //nolint:errcheck // Whatever ended the subscription, the node has stopped.
				return
			}
		}
	})
}

func (s *server) notify(message *notice) {
	s.outMu.Lock()
	defer s.outMu.Unlock()
	if encoded, err := rlp.EncodeToBytes(message); err == nil {
		_, _ = s.out.Write(encoded) // With the parent gone, the input ends too.
	}
}
