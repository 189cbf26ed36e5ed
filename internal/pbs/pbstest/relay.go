package pbstest

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"

	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
)

// Flavour is the relay that a stand-in follows.
type Flavour string

const (
	Helix     Flavour = "helix"
	Flashbots Flavour = "mev-boost-relay"
)

// helixCacheIdle is how long helix keeps an answer after its last use.
const helixCacheIdle = 12 * time.Second

type cached struct {
	rows []evidence.Delivery
	used time.Time
}

// Relay serves the Data API.
type Relay struct {
	*Server
	// ID is its name in the sidecar's config.
	ID        string
	Delivered []evidence.Delivery
	// Unregistered are the validators that it does not list.
	Unregistered map[evidence.Pubkey]bool
	// Registered has the registrations that differ from FeeRecipient and GasLimit.
	Registered map[evidence.Pubkey]evidence.Preferences
	MaxLimit   int
	// Throttle is how many more requests get a 429.
	Throttle int
	// Served is the highest slot that it has listed in answer to a cursor.
	Served uint64

	flavour Flavour
	index   int
	cache   map[string]cached
}

func newRelay(n *Network, flavour Flavour, index int) *Relay {
	relay := &Relay{
		ID: fmt.Sprintf("mev_relay_%d", index), Unregistered: map[evidence.Pubkey]bool{}, Registered: map[evidence.Pubkey]evidence.Preferences{}, MaxLimit: 200,
		flavour: flavour, index: index, cache: map[string]cached{},
	}
	routes := http.NewServeMux()
	for path, handler := range map[string]http.HandlerFunc{
		"bidtraces/proposer_payload_delivered": relay.serveDelivered,
		"bidtraces/builder_blocks_received":    relay.serveReceived,
		"validator_registration":               relay.serveRegistration,
	} {
		routes.HandleFunc("GET /relay/v1/data/"+path, func(w http.ResponseWriter, r *http.Request) {
			if relay.Throttle > 0 {
				relay.Throttle--
				w.WriteHeader(http.StatusTooManyRequests)
				return
			}
			handler(w, r)
		})
	}
	if flavour == Helix {
		relay.Server = n.serve(fmt.Sprintf("helix-relay-%d", index+2), routes)
		// The website answers anything, as a wrong choice of port would find.
		website := n.serve(relay.Name, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html></html>") }))
		relay.ports = []string{"endpoint: 4040/tcp -> " + relay.URL, "http: 9060/tcp -> " + website.URL}
	} else {
		relay.Server = n.serve("mev-relay-api", routes)
		relay.ports = []string{"http: 9062/tcp -> " + relay.address(), "pprof: 6060/tcp"}
	}
	return relay
}

func (r *Relay) bid(slot uint64) evidence.Delivery {
	return evidence.Delivery{Slot: slot, BlockHash: PayloadHash(slot, r.index), Value: *uint256.NewInt(uint64(r.index+1) * BidStep), Recipient: FeeRecipient}
}

func (r *Relay) refuse(w http.ResponseWriter, message string) {
	if r.flavour == Helix {
		http.Error(w, message, http.StatusBadRequest)
	} else {
		builderapi.Fail(w, http.StatusBadRequest, message)
	}
}

// filter reads a slot or a cursor. To mev-boost-relay, zero is none.
func (r *Relay) filter(request *http.Request, name string) (slot uint64, given bool) {
	slot, err := strconv.ParseUint(request.FormValue(name), 10, 64)
	return slot, err == nil && (slot > 0 || r.flavour == Helix)
}

func (r *Relay) serveDelivered(w http.ResponseWriter, request *http.Request) {
	limit, err := strconv.Atoi(cmp.Or(request.FormValue("limit"), strconv.Itoa(r.MaxLimit)))
	switch {
	case request.Form.Has("slot"):
		r.refuse(w, "this stand-in lists payloads only by cursor")
		return
	case err != nil || limit < 0:
		r.refuse(w, "invalid limit argument")
		return
	case limit > r.MaxLimit:
		r.refuse(w, fmt.Sprintf("maximum limit is %d", r.MaxLimit))
		return
	}
	cursor, byCursor := r.filter(request, "cursor")
	rows := slices.DeleteFunc(slices.Clone(r.Delivered), func(d evidence.Delivery) bool {
		return byCursor && d.Slot > cursor
	})
	slices.SortStableFunc(rows, func(a, b evidence.Delivery) int { return cmp.Compare(b.Slot, a.Slot) })
	rows = rows[:min(len(rows), limit)]
	if r.flavour == Helix {
		rows = r.throughCache(request.Form.Encode(), rows)
	}
	if byCursor && len(rows) > 0 {
		r.Served = max(r.Served, rows[0].Slot)
	}
	fmt.Fprint(w, traces(rows))
}

func (r *Relay) throughCache(query string, rows []evidence.Delivery) []evidence.Delivery {
	if hit, found := r.cache[query]; found && time.Since(hit.used) < helixCacheIdle {
		rows = hit.rows
	}
	seen := map[common.Hash]bool{}
	rows = slices.DeleteFunc(rows, func(d evidence.Delivery) bool {
		defer func() { seen[d.BlockHash] = true }()
		return seen[d.BlockHash]
	})
	r.cache[query] = cached{rows, time.Now()}
	return rows
}

func traces(rows []evidence.Delivery) string {
	return list(len(rows), func(i int) string {
		recipient := ""
		if rows[i].HasRecipient() {
			recipient = fmt.Sprintf(`"proposer_fee_recipient":%q,`, rows[i].Recipient)
		}
		return fmt.Sprintf(`{"slot":"%d","parent_hash":%q,"block_hash":%q,"builder_pubkey":%q,"proposer_pubkey":%[4]q,%s"gas_limit":"60000000","gas_used":"21000","value":%q,"num_tx":"1"}`,
			rows[i].Slot, common.Hash{}, rows[i].BlockHash, Validator(0), recipient, rows[i].Value.Dec())
	})
}

func (r *Relay) serveReceived(w http.ResponseWriter, request *http.Request) {
	slot, bySlot := r.filter(request, "slot")
	switch {
	case r.flavour == Flashbots && request.Form.Has("cursor"):
		r.refuse(w, "cursor argument not supported")
	case !bySlot:
		r.refuse(w, "need to query for specific slot or block_hash or block_number or builder_pubkey")
	case slot > r.network.slot:
		fmt.Fprint(w, "[]")
	default:
		fmt.Fprint(w, traces([]evidence.Delivery{r.bid(slot)}))
	}
}

var pubkeyPattern = regexp.MustCompile(`^0x[0-9a-f]{96}$`)

func (r *Relay) serveRegistration(w http.ResponseWriter, request *http.Request) {
	switch key := request.FormValue("pubkey"); {
	case !pubkeyPattern.MatchString(key):
		r.refuse(w, "invalid pubkey")
	case r.Unregistered[evidence.Pubkey(key)]:
		r.refuse(w, "no registration found for validator "+key)
	default:
		registered := r.Registered[evidence.Pubkey(key)]
		fmt.Fprintf(w, `{"message":{"fee_recipient":%q,"gas_limit":"%d","timestamp":"1","pubkey":%q},"signature":"0x%0192x"}`,
			cmp.Or(registered.FeeRecipient, &FeeRecipient), cmp.Or(registered.GasLimit, GasLimit), key, 0)
	}
}
