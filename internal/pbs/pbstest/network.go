// Package pbstest is a network for tests to verify: stand-ins for a beacon node,
// helix, mev-boost-relay, Commit-Boost, its signer and the Kurtosis CLI. Each
// refuses what the real one refuses.
package pbstest

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ethereum/go-ethereum/common"

	"assay/internal/pbs/evidence"
)

const (
	SlotsPerEpoch = 32
	// BidStep is how much each relay outbids the one before it: 0.05 ETH.
	BidStep = 50_000_000_000_000_000
)

// Options shape a network. The zero value has no relay.
type Options struct {
	Relays     []Flavour
	Validators int
	// EpochLength is SlotsPerEpoch unless set. Gloas is scheduled if its epoch is above 0.
	EpochLength, GloasEpoch uint64
	// SlotTime is a second unless set.
	SlotTime time.Duration
	// Genesis is the present unless set, which leaves the test to set the pace.
	Genesis time.Time
	// Latency is added to every request.
	Latency time.Duration
	// Dir, if set, gets what the Kurtosis stand-in prints.
	Dir string
}

// Network moves one slot at a time, when it is told to.
type Network struct {
	Options
	Beacon    *Beacon
	Relays    []*Relay
	Sidecar   *Sidecar
	Signer    *Server
	Execution *Execution
	// Requests counts those to every service.
	Requests atomic.Int64

	// mu guards the state of every service, and is held while one answers.
	mu      sync.Mutex
	servers []*Server
	slot    uint64
}

// Start serves a network whose head is its genesis block.
func Start(options Options) *Network {
	options.SlotTime, options.Validators = cmp.Or(options.SlotTime, time.Second), cmp.Or(options.Validators, 8)
	if options.Genesis.IsZero() {
		options.Genesis = time.Now()
	}
	options.EpochLength = cmp.Or(options.EpochLength, SlotsPerEpoch)
	n := &Network{Options: options}
	n.Execution = newExecution(n)
	n.Beacon, n.Sidecar, n.Signer = newBeacon(n), newSidecar(n), newSigner(n)
	for i, flavour := range options.Relays {
		n.Relays = append(n.Relays, newRelay(n, flavour, i))
	}
	n.publish()
	return n
}

// Close stops every service.
func (n *Network) Close() {
	for _, server := range n.servers {
		server.stop()
	}
}

// Change runs a change of some service's exported fields, safely.
func (n *Network) Change(change func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	change()
	n.publish()
}

// Await blocks until a condition on the services' fields holds, or a minute has passed.
func (n *Network) Await(condition func() bool) bool {
	return eventually(func() bool {
		n.mu.Lock()
		defer n.mu.Unlock()
		return condition()
	})
}

// Validator is the public key of a validator.
func Validator(index int) evidence.Pubkey {
	return evidence.Pubkey(fmt.Sprintf("0xa%095x", index))
}

// PayloadHash is the block that a relay offers for a slot.
func PayloadHash(slot uint64, relay int) common.Hash {
	return sha256.Sum256(fmt.Appendf(nil, "payload %d %d", slot, relay))
}

// Advance proposes slots. In each, the last relay alive outbids the others and
// delivers; with none, the block is built locally.
func (n *Network) Advance(slots int) {
	n.Change(func() {
		for range slots {
			n.propose(Proposal{})
		}
	})
}

// Miss lets slots pass with no block.
func (n *Network) Miss(slots int) { n.Change(func() { n.slot += uint64(slots) }) }

// Server is one service, on loopback.
type Server struct {
	Name string
	URL  string
	// Requests counts those to this service.
	Requests atomic.Int64

	network *Network
	http    *httptest.Server
	dead    bool
	// tampered is the handler, with whatever a test has put around it.
	handler, tampered http.Handler
	// ports are the cells of its row in an enclave's table.
	ports []string
	log   []string
}

func (n *Network) serve(name string, handler http.Handler) *Server {
	server := &Server{Name: name, network: n, handler: handler, tampered: handler}
	server.http = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n.Requests.Add(1)
		server.Requests.Add(1)
		time.Sleep(n.Latency)
		n.mu.Lock()
		defer n.mu.Unlock()
		server.tampered.ServeHTTP(w, r)
	}))
	server.URL = server.http.URL
	n.servers = append(n.servers, server)
	return server
}

// address is the URL as Kurtosis shows a port that has no application protocol.
func (s *Server) address() string { return s.http.Listener.Addr().String() }

// Find is the service of this name, or nil.
func (n *Network) Find(name string) *Server {
	for _, server := range n.servers {
		if server.Name == name {
			return server
		}
	}
	return nil
}

// Kill ends the service, after it has logged its last words.
func (s *Server) Kill(lastWords ...string) {
	s.network.Change(func() { s.dead, s.log = true, append(s.log, lastWords...) })
	for _, server := range s.network.servers {
		if server.Name == s.Name {
			server.stop()
		}
	}
}

// Log adds lines to the service's log.
func (s *Server) Log(lines ...string) { s.network.Change(func() { s.log = append(s.log, lines...) }) }

func (s *Server) stop() {
	_ = s.http.Config.Close() // It drops event streams, which Close would wait for.
	s.http.Close()
}
