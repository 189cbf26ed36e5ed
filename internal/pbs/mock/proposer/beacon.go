package proposer

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/tmaxmax/go-sse"

	"assay/internal/bounded"
	"assay/internal/pbs/api"
	"assay/internal/pbs/builderapi"
)

// Handler serves the part of the Beacon API that collectors and relays read.
func (p *Proposer) Handler() http.Handler {
	mux := http.NewServeMux()
	for path, answer := range map[string]func(*http.Request) (data string, found bool){
		"/eth/v1/beacon/genesis":                          p.genesis,
		"/eth/v1/config/spec":                             p.spec,
		"/eth/v1/node/syncing":                            p.syncing,
		"/eth/v1/beacon/headers/{id}":                     p.header,
		"/eth/v2/beacon/blocks/{id}":                      p.block,
		"/eth/v1/beacon/states/head/finality_checkpoints": p.finality,
		"/eth/v1/beacon/states/head/validators":           p.validators,
		"/eth/v1/validator/duties/proposer/{epoch}":       p.duties,
	} {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, request *http.Request) {
			data, found := answer(request)
			if !found {
				builderapi.Fail(w, http.StatusNotFound, "not found")
				return
			}
			w.Header().Set("Content-Type", string(builderapi.JSON))
			fmt.Fprintf(w, `{"version":%q,"data":%s}`, p.Fork, data)
		})
	}
	mux.HandleFunc("GET /eth/v1/events", p.events)
	mux.HandleFunc("POST /eth/v2/beacon/blocks", func(w http.ResponseWriter, request *http.Request) {
		if err := p.takePublished(request); err != nil {
			builderapi.Fail(w, http.StatusBadRequest, err.Error())
		}
	})
	return mux
}

func (p *Proposer) genesis(*http.Request) (string, bool) {
	n := p.Network
	return fmt.Sprintf(`{"genesis_time":"%d","genesis_fork_version":"%#x","genesis_validators_root":%q}`, n.Genesis.Unix(), n.GenesisVersion[:], n.ValidatorsRoot), true
}

func (p *Proposer) spec(*http.Request) (string, bool) {
	n := p.Network
	var spec strings.Builder
	fmt.Fprintf(&spec, `{"PRESET_BASE":%q,"SECONDS_PER_SLOT":"%.0f","SLOTS_PER_EPOCH":"%d","GENESIS_FORK_VERSION":"%#x"`,
		n.Preset, n.SlotTime.Seconds(), n.SlotsPerEpoch, n.GenesisVersion[:])
	for _, fork := range n.Forks {
		fmt.Fprintf(&spec, `,"%s_FORK_VERSION":"%#x","%[1]s_FORK_EPOCH":"%[3]d"`, strings.ToUpper(fork.Name), fork.Version[:], fork.Epoch)
	}
	return spec.String() + "}", true
}

func (p *Proposer) syncing(*http.Request) (string, bool) {
	return fmt.Sprintf(`{"head_slot":"%d","is_syncing":false}`, p.chain.head().slot), true
}

func (*Proposer) finality(*http.Request) (string, bool) { return `{"finalized":{"epoch":"0"}}`, true }

func (p *Proposer) named(request *http.Request) (link, bool) {
	id := request.PathValue("id")
	slot, notSlot := strconv.ParseUint(id, 10, 64)
	return p.chain.find(func(l link) bool {
		return id == "head" || (notSlot == nil && l.slot == slot) || (notSlot != nil && id == l.root.Hex())
	})
}

func (p *Proposer) header(request *http.Request) (string, bool) {
	block, found := p.named(request)
	return fmt.Sprintf(`{"root":%q,"canonical":true,"header":{"message":{"slot":"%d"}}}`, block.root, block.slot), found
}

func (p *Proposer) block(request *http.Request) (string, bool) {
	block, found := p.named(request)
	if block.signed == nil {
		return fmt.Sprintf(`{"message":{"slot":"0","body":{"execution_payload":{"block_hash":%q}}}}`, block.payloadHash), found
	}
	return string(block.signed), found
}

func (p *Proposer) validators(*http.Request) (string, bool) {
	entries := make([]string, len(p.Validators))
	for i, key := range p.Validators {
		entries[i] = fmt.Sprintf(`{"index":"%d","status":"active_ongoing","validator":{"pubkey":%q}}`, i, builderapi.Pubkey(key.Public))
	}
	return "[" + strings.Join(entries, ",") + "]", true
}

func (p *Proposer) duties(request *http.Request) (string, bool) {
	epoch, err := strconv.ParseUint(request.PathValue("epoch"), 10, 32)
	var duties []api.Duty
	for i := range p.Network.SlotsPerEpoch {
		duties = append(duties, p.dutyAt(epoch*p.Network.SlotsPerEpoch+i))
	}
	encoded, _ := json.Marshal(duties) // It has only numbers and hex.
	return string(encoded), err == nil
}

// events begins with the latest one, so that a relay that subscribes late still
// hears of the coming slot.
func (p *Proposer) events(w http.ResponseWriter, request *http.Request) {
	session, err := sse.Upgrade(w, request)
	if err != nil {
		return
	}
	topics := strings.Split(strings.Join(request.URL.Query()["topics"], ","), ",")
	p.chain.mu.Lock()
	e := p.chain.newest
	p.chain.mu.Unlock()
	for ; ; e = e.next {
		if e.topic != "" && slices.Contains(topics, e.topic) {
			message := &sse.Message{Type: sse.Type(e.topic)}
			message.AppendData(e.data)
			err = session.Send(message)
		}
		if errors.Join(err, session.Flush()) != nil {
			return
		}
		select {
		case <-e.followed:
		case <-request.Context().Done():
			return
		}
	}
}

// takePublished takes a block only if it is, to the bit, the one that was signed.
func (p *Proposer) takePublished(request *http.Request) error {
	data, err := io.ReadAll(bounded.Reply.Reader(request.Body))
	if err != nil {
		return err
	}
	body, err := builderapi.RequestBody(p.Fork, request.Header, data)
	if err != nil {
		return err
	}
	published, err := body.Publication()
	if err != nil {
		return err
	}
	awaited := p.chain.pending()
	if awaited == nil {
		return errNotAwaited
	}
	_, due := awaited.Unblind(published.Contents)
	got, _ := published.Root() // Decoding has hashed it.
	if want, err := due.Root(); err != nil || got != want {
		return errNotAwaited
	}
	return p.chain.unblind(request.Context(), p.Local.Geth, awaited, published.Contents)
}
