package pbstest

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math/big"
	"net/http"
	"strconv"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"assay/internal/pbs/builderapi"
)

const eventsPath = "/eth/v1/events"

type block struct {
	slot          uint64
	root, payload common.Hash
	parent        *block
	gloas         *gloasBlock
}

// Beacon serves the part of the Beacon API that verify reads.
type Beacon struct {
	*Server
	// Failing slots answer 500, and those under PrunedBelow 404.
	Failing     map[uint64]bool
	PrunedBelow uint64
	// ListsOrphans has a slot's headers include the blocks that lost a reorg.
	ListsOrphans bool
	NoEvents     bool
	// Statuses are those of the validators that are not active_ongoing.
	Statuses map[int]string
	// NoPastDuties refuses the epochs that are over, as Lodestar 1.5 does.
	NoPastDuties bool
	// DutiesServed is the highest epoch whose duties it has served, and FullLists how often it has listed every validator.
	DutiesServed uint64
	FullLists    int
	// Fetched holds the slots whose block has been served.
	Fetched map[uint64]bool

	head      *block
	canonical map[uint64]*block
	byRoot    map[common.Hash]*block
	streams   map[chan string]bool
}

func newBeacon(n *Network) *Beacon {
	b := &Beacon{
		Failing: map[uint64]bool{}, Fetched: map[uint64]bool{}, Statuses: map[int]string{},
		canonical: map[uint64]*block{}, byRoot: map[common.Hash]*block{}, streams: map[chan string]bool{},
	}
	b.head = &block{}
	b.propose(0, PayloadHash(0, -1))
	routes := http.NewServeMux()
	answer := func(path string, data func() string) {
		routes.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"data":%s}`, data()) })
	}
	answer("/eth/v1/beacon/genesis", func() string { return fmt.Sprintf(`{"genesis_time":"%d"}`, n.Genesis.Unix()) })
	answer("/eth/v1/config/spec", func() string {
		fork := ""
		if n.GloasEpoch > 0 {
			fork = fmt.Sprintf(`"GLOAS_FORK_EPOCH":"%d",`, n.GloasEpoch)
		}
		return fmt.Sprintf(`{"SLOT_DURATION_MS":"%d","SLOTS_PER_EPOCH":"%d",%s"BLOB_SCHEDULE":[]}`, n.SlotTime.Milliseconds(), n.EpochLength, fork)
	})
	answer("/eth/v1/node/syncing", func() string {
		return fmt.Sprintf(`{"head_slot":"%d","is_syncing":false,"is_optimistic":false,"el_offline":false}`, b.head.slot)
	})
	answer("/eth/v1/beacon/states/head/finality_checkpoints", func() string {
		return fmt.Sprintf(`{"finalized":{"epoch":"%d"}}`, max(b.head.slot/n.EpochLength, 2)-2)
	})
	routes.HandleFunc("GET /eth/v1/beacon/states/head/validators", b.serveValidators)
	routes.HandleFunc("GET /eth/v1/validator/duties/proposer/{epoch}", b.serveDuties)
	routes.HandleFunc("GET /eth/v1/beacon/headers", b.serveHeaders)
	routes.HandleFunc("GET /eth/v1/beacon/headers/{id}", b.serveByID(func(w http.ResponseWriter, found *block) { fmt.Fprintf(w, `{"data":%s}`, found.header()) }))
	routes.HandleFunc("GET /eth/v2/beacon/blocks/{id}", b.serveByID(b.serveBlock))
	routes.HandleFunc("GET /eth/v1/beacon/execution_payload_envelopes/{id}", b.serveByID(b.serveEnvelope))
	routes.HandleFunc("GET "+eventsPath, b.serveEvents)
	b.Server = n.serve("cl-1-lighthouse-geth", routes)
	b.ports = []string{"http: 4000/tcp -> " + b.URL, "quic-discovery: 9001/udp", "udp-discovery: 9000/udp"}
	return b
}

func list(length int, item func(i int) string) string {
	items := make([]string, length)
	for i := range items {
		items[i] = item(i)
	}
	return "[" + strings.Join(items, ",") + "]"
}

func (b *block) header() string {
	return fmt.Sprintf(`{"root":%q,"header":{"message":{"slot":"%d"}}}`, b.root, b.slot)
}

func (b *Beacon) propose(slot uint64, payload common.Hash) {
	b.head = &block{slot: slot, root: sha256.Sum256(append(payload[:], b.head.root[:]...)), payload: payload, parent: b.head}
	b.canonical[slot], b.byRoot[b.head.root] = b.head, b.head
	for stream := range b.streams {
		for _, topic := range []string{"block", "head"} {
			select {
			case stream <- fmt.Sprintf("event: %s\ndata: {\"slot\":\"%d\",\"block\":%q}\n\n", topic, slot, b.head.root):
			default: // A real node drops what a slow reader leaves, too.
			}
		}
	}
}

// Reorg orphans the newest blocks. With a replacement, the last slot gets a block of that payload.
func (b *Beacon) Reorg(depth int, replacement ...common.Hash) {
	b.network.Change(func() {
		for range depth {
			delete(b.canonical, b.head.slot)
			b.head = b.head.parent
		}
		for _, payload := range replacement {
			b.propose(b.network.slot, payload)
		}
	})
}

func (b *Beacon) serveByID(show func(http.ResponseWriter, *block)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		id := r.PathValue("id")
		slot, err := strconv.ParseUint(id, 10, 64)
		found := b.canonical[slot]
		switch {
		case id == "head":
			found = b.head
		case strings.HasPrefix(id, "0x"):
			found = b.byRoot[common.HexToHash(id)]
		case err != nil:
			builderapi.Fail(w, http.StatusBadRequest, "Invalid block ID: "+id)
			return
		case b.Failing[slot]:
			builderapi.Fail(w, http.StatusInternalServerError, "database error")
			return
		}
		if found == nil || found.slot < b.PrunedBelow {
			builderapi.Fail(w, http.StatusNotFound, "NOT_FOUND: beacon block "+id)
			return
		}
		show(w, found)
	}
}

func (b *Beacon) serveBlock(w http.ResponseWriter, found *block) {
	if b.Fetched[found.slot] = true; found.gloas != nil {
		serveGloas(w, b.signedGloasBlock(found))
		return
	}
	paid, transactions := b.network.Execution.payouts[found.payload], ""
	if paid.byTransaction() {
		encoded, _ := types.NewTx(&types.DynamicFeeTx{To: &paid.recipient, Value: new(big.Int).SetUint64(paid.wei)}).MarshalBinary() // Its fields are all valid.
		transactions = fmt.Sprintf(`"%#x"`, encoded)
	}
	fmt.Fprintf(w, `{"data":{"message":{"slot":"%d","proposer_index":"%d","parent_root":%q,"body":{"execution_payload":{"parent_hash":%q,"fee_recipient":%q,"block_hash":%q,"transactions":[%s]}}}}}`,
		found.slot, b.network.proposer(found.slot), found.parent.root, found.parent.payload, cmp.Or(paid.coinbase, FeeRecipient), found.payload, transactions)
}

func (b *Beacon) serveHeaders(w http.ResponseWriter, r *http.Request) {
	var headers []string
	for _, block := range b.byRoot {
		if strconv.FormatUint(block.slot, 10) == r.FormValue("slot") && (b.ListsOrphans || b.canonical[block.slot] == block) {
			headers = append(headers, block.header())
		}
	}
	fmt.Fprintf(w, `{"data":[%s]}`, strings.Join(headers, ","))
}

func (b *Beacon) serveEvents(w http.ResponseWriter, r *http.Request) {
	if b.NoEvents || r.FormValue("topics") == "" {
		builderapi.Fail(w, http.StatusBadRequest, "unsupported topics")
		return
	}
	stream := make(chan string, 256)
	b.streams[stream] = true
	defer delete(b.streams, stream)
	b.network.mu.Unlock()
	defer b.network.mu.Lock()
	w.Header().Set("Content-Type", "text/event-stream")
	for http.NewResponseController(w).Flush() == nil {
		select {
		case event := <-stream:
			fmt.Fprint(w, event)
		case <-r.Context().Done():
			return
		}
	}
}
