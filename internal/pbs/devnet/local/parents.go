package local

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/ethereum/go-ethereum/common"
	json "github.com/go-json-experiment/json/v1"

	"assay/internal/pbs/builderapi"
)

// parseTime lets a sidecar read the block that it was sent.
const parseTime = 50 * time.Millisecond

// parentWatch delays bids until the sidecar has fetched their parent block.
// Commit-Boost asks for both at once, and skips extra validation if the bid comes first.
type parentWatch struct {
	network       *builderapi.Network
	headerTimeout time.Duration
	// fetched has a *fetch for each block hash.
	fetched sync.Map
}

type fetch struct {
	// done is closed once the sidecar has the block.
	done chan struct{}
	once sync.Once
}

func (p *parentWatch) fetchOf(hash common.Hash) *fetch {
	found, _ := p.fetched.LoadOrStore(hash, &fetch{done: make(chan struct{})})
	return found.(*fetch)
}

// around watches the sidecar's calls to the execution client.
func (p *parentWatch) around(rpc http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var body bytes.Buffer
		request.Body = io.NopCloser(io.TeeReader(request.Body, &body))
		rpc.ServeHTTP(w, request)
		var call struct {
			Method string
			Params [1]common.Hash
		}
		if json.Unmarshal(body.Bytes(), &call) == nil && call.Method == "eth_getBlockByHash" {
			parent := p.fetchOf(call.Params[0])
			parent.once.Do(func() { time.AfterFunc(parseTime, func() { close(parent.done) }) })
		}
	})
}

// await gives up in time for the bid to reach a sidecar that fetches nothing.
func (p *parentWatch) await(ctx context.Context, slot uint64, parent common.Hash) {
	ctx, cancel := context.WithDeadline(ctx, p.network.Start(slot).Add(p.headerTimeout*7/8))
	defer cancel()
	select {
	case <-p.fetchOf(parent).done:
	case <-ctx.Done():
	}
}
