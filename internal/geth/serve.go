package geth

import (
	"bufio"
	"crypto/ecdsa"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/eth/downloader"
	"github.com/ethereum/go-ethereum/log"
	"github.com/ethereum/go-ethereum/node"
	"github.com/ethereum/go-ethereum/rlp"
)

const (
	// engineBodyLimit is go-ethereum's own limit for a call to its Engine API.
	engineBodyLimit = 128 << 20
	closeTimeout    = 10 * time.Second
)

// server is the inside of a host process.
type server struct {
	key       *ecdsa.PrivateKey
	engineURL string
	handler   atomic.Pointer[http.Handler]
	node      *Node
	watcher   sync.WaitGroup
	heap      *heapKeeper

	outMu sync.Mutex
	out   io.Writer
}

// Serve is the main function of a host process. It runs one node at a time, so
// that the log, which go-ethereum keeps in a global, is that node's alone. It
// returns when its input ends, as that does if the parent dies.
func Serve(in io.Reader, out io.Writer) error {
	log.SetDefault(log.NewLogger(log.NewTerminalHandlerWithLevel(os.Stderr, slog.LevelWarn, false)))
	key, err := crypto.GenerateKey()
	if err != nil {
		return err
	}
	// One listener serves node after node, so the parent keeps its connection.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s := &server{key: key, engineURL: "http://" + listener.Addr().String(), out: out, heap: newHeapKeeper()}
	s.handler.Store(new(http.NotFoundHandler()))
	engineAPI := &http.Server{ReadHeaderTimeout: time.Minute, Handler: s}
	defer engineAPI.Close()
	go func() { _ = engineAPI.Serve(listener) }() // The parent's calls fail if this does.

	requests := rlp.NewStream(bufio.NewReaderSize(in, 64<<10), 0)
	for {
		var request bootRequest
		if err := requests.Decode(&request); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := s.replaceNode(&request); err != nil {
			s.notify(&notice{Kind: noticeRefused, Error: err.Error()})
			continue
		}
		s.notify(&notice{Kind: noticeReady, EngineURL: s.engineURL, Enode: s.node.Enode()})
	}
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	(*s.handler.Load()).ServeHTTP(w, r)
}

func (s *server) replaceNode(request *bootRequest) error {
	if old := s.node; old != nil {
		s.node = nil
		// The parent starts another host if this one dies.
		watchdog := time.AfterFunc(closeTimeout, func() { log.Crit("The last node did not stop") })
		if err := old.Close(); err != nil {
			return err
		}
		s.watcher.Wait()
		watchdog.Stop()
	}
	s.heap.betweenNodes()
	genesis, err := request.genesis()
	if err != nil {
		return err
	}
	request.Accounts = nil
	if s.node, err = Start(genesis, s.key); err != nil {
		return err
	}
	s.node.RPC.SetHTTPBodyLimit(engineBodyLimit)
	s.handler.Store(new(node.NewHTTPHandlerStack(s.node.RPC, nil, nil, request.Secret[:], true)))
	s.watchSync(s.node.Eth.Downloader())
	return nil
}

// watchSync tells the parent when to ask for a verdict, which saves it polling.
func (s *server) watchSync(syncer *downloader.Downloader) {
	events := make(chan downloader.SyncEvent, 4)
	closed := syncer.SubscribeSyncEvents(events).Err()
	s.watcher.Go(func() {
		for {
			select {
			case event := <-events:
				if event.Type != downloader.SyncStarted {
					s.notify(&notice{Kind: noticeSyncEnded})
				}
			case <-closed:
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
