package local

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ethereum/go-ethereum/common"

	"assay/internal/bounded"
	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
	"assay/internal/verdict"
)

// recorder keeps the auctions that pass through a handler: a relay's, or the
// one that stands between the proposer and the sidecar.
type recorder struct {
	network                *builderapi.Network
	registered, gaveStatus atomic.Bool
	// asked is closed by the first request for a bid after a registration.
	asked     chan struct{}
	firstOnce sync.Once

	mu      sync.Mutex
	traffic evidence.Traffic
	// open is read-locked by each call that is not in traffic yet.
	open sync.RWMutex
}

func newRecorder(network *builderapi.Network) *recorder {
	return &recorder{network: network, asked: make(chan struct{})}
}

// exchange is a call as it went over the wire.
type exchange struct {
	http.ResponseWriter
	caller       context.Context
	began, ended time.Time
	// status stays 0 if the caller left before the answer began.
	status        int
	request, body bytes.Buffer
}

func (e *exchange) answer(status int) {
	if e.status == 0 && status >= http.StatusOK && e.caller.Err() == nil {
		e.status = status
	}
}

func (e *exchange) WriteHeader(status int) {
	e.answer(status)
	e.ResponseWriter.WriteHeader(status)
}

func (e *exchange) Write(data []byte) (int, error) {
	if e.answer(http.StatusOK); bounded.Reply.Check(int64(e.body.Len())) == nil {
		e.body.Write(data)
	}
	return e.ResponseWriter.Write(data)
}

func (r *recorder) around(next http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", next)
	for route, answered := range map[string]*atomic.Bool{builderapi.RegisterRoute: &r.registered, builderapi.StatusRoute: &r.gaveStatus} {
		mux.HandleFunc(route, func(w http.ResponseWriter, request *http.Request) {
			next.ServeHTTP(w, request)
			if request.Context().Err() == nil {
				answered.Store(true)
			}
		})
	}
	for route, note := range map[string]func(*http.Request, *exchange, http.Header){
		builderapi.HeaderRoute: r.noteHeader, builderapi.BlockRouteV1: r.noteBlock, builderapi.BlockRouteV2: r.noteBlock,
	} {
		mux.HandleFunc(route, func(w http.ResponseWriter, request *http.Request) {
			// Until its first block, Prysm asks for bids on a parent of zero.
			if r.registered.Load() && common.HexToHash(request.PathValue("parent")) != (common.Hash{}) {
				r.firstOnce.Do(func() { close(r.asked) })
			}
			r.open.RLock()
			seen := &exchange{ResponseWriter: w, caller: request.Context(), began: time.Now()}
			request.Body = io.NopCloser(io.TeeReader(request.Body, &seen.request))
			// Deferred, since a proxy whose caller has left ends with a panic.
			defer func() {
				seen.ended = time.Now()
				// Decoding must not hold the answer up.
				go func(header http.Header) {
					defer r.open.RUnlock()
					note(request, seen, header)
				}(w.Header().Clone())
			}()
			next.ServeHTTP(seen, request)
		})
	}
	return mux
}

// call describes an exchange. For one with a message in its answer, read is given that.
func (r *recorder) call(slot uint64, seen *exchange, header http.Header, read func(builderapi.Body) error) evidence.Call {
	call := r.network.Timed(slot, seen.began, seen.ended)
	if call.Status = seen.status; seen.status >= http.StatusBadRequest {
		call.Error = strings.ToValidUTF8(strings.TrimSpace(string(seen.body.Next(200))), "")
	}
	if seen.status == http.StatusOK && read != nil {
		fork, _, err := r.network.ForkAt(slot)
		var body builderapi.Body
		if err == nil {
			body, err = builderapi.ResponseBody(fork, header, seen.body.Bytes())
		}
		if err == nil {
			err = read(body)
		}
		if err != nil {
			call.Error = err.Error()
		}
	}
	return call
}

func (r *recorder) noteHeader(request *http.Request, seen *exchange, header http.Header) {
	slot, err := strconv.ParseUint(request.PathValue("slot"), 10, 40)
	if err != nil {
		return
	}
	var bid *builderapi.SignedBid
	var fork builderapi.Fork
	call := evidence.HeaderCall{Parent: common.HexToHash(request.PathValue("parent")), Proposer: evidence.Pubkey(strings.ToLower(request.PathValue("pubkey")))}
	call.Call = r.call(slot, seen, header, func(body builderapi.Body) (err error) {
		bid, err = body.Bid()
		fork = body.Fork
		return err
	})
	if bid != nil {
		bid.Describe(fork, &call)
	}
	r.addHeader(call)
}

func (r *recorder) addHeader(call evidence.HeaderCall) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.traffic.Headers = append(r.traffic.Headers, call)
}

func (r *recorder) noteBlock(request *http.Request, seen *exchange, header http.Header) {
	block, err := r.network.BlindedBlock(request.Header, seen.request.Bytes())
	if err != nil {
		return // It names no slot. The relay has refused it, and the block will be missed.
	}
	call := evidence.BlockCall{Version: 2}
	var root common.Hash
	var read func(builderapi.Body) error
	if request.Pattern == builderapi.BlockRouteV1 {
		call.Version, read = 1, func(body builderapi.Body) error {
			contents, err := body.Contents()
			if err == nil {
				root, err = contents.In(body.Fork).Root()
			}
			return err
		}
	}
	call.Call = r.call(uint64(block.Block.Slot), seen, header, read)
	call.BlockHash, call.Root = block.BlockHash(), root
	r.mu.Lock()
	defer r.mu.Unlock()
	r.traffic.Blocks = append(r.traffic.Blocks, call)
}

// in gives a window's calls. Close the server first, so that they all end.
func (r *recorder) in(window verdict.Window) evidence.Traffic {
	r.open.Lock()
	defer r.open.Unlock()
	r.mu.Lock()
	defer r.mu.Unlock()
	return evidence.Traffic{
		Headers: sortedIn(window, r.traffic.Headers, func(c evidence.HeaderCall) evidence.Call { return c.Call }),
		Blocks:  sortedIn(window, r.traffic.Blocks, func(c evidence.BlockCall) evidence.Call { return c.Call }),
	}
}

func sortedIn[T any](window verdict.Window, calls []T, callOf func(T) evidence.Call) []T {
	calls = slices.DeleteFunc(slices.Clone(calls), func(c T) bool { return !window.Holds(callOf(c).Slot) })
	slices.SortFunc(calls, func(a, b T) int {
		return cmp.Or(cmp.Compare(callOf(a).Slot, callOf(b).Slot), cmp.Compare(callOf(a).At, callOf(b).At))
	})
	return calls
}
