package conformance

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/common"

	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
)

const preferSSZ = string(builderapi.SSZ) + ";q=1.0," + string(builderapi.JSON) + ";q=0.9"

// auction is one slot and parent.
type auction struct {
	fork     builderapi.Fork
	slot     uint64
	tag      tag
	parent   common.Hash
	proposer *builderapi.Key
	// offered has all bids of each relay.
	offered [][]*bid
	// served are the bids that the proposer was given, in order.
	served []*bid
	// servedSSZ tells the proposer that it may send SSZ.
	servedSSZ bool
	large     bool
}

// placement says which auction a getHeader is for.
type placement int

const (
	newSlot placement = iota
	sameAuction
	// newParent is a reorg within the slot.
	newParent
	lastSlotBeforeFork
	firstSlotOfFork
	// pastSlot began longer ago than any late_in_slot_time_ms that a user can set.
	pastSlot
)

// getHeader is a step in which the proposer asks for a bid.
type getHeader struct {
	relays []script
	content
	place    placement
	proposer *builderapi.Key
	// headers changes those of the request.
	headers   func(http.Header)
	mayRefuse []int
	// elsewhere has the proposer get the first relay's bid without the sidecar.
	elsewhere bool
	// abandon has the proposer hang up before the answer.
	abandon bool
}

func ask(relays ...script) getHeader { return getHeader{relays: relays} }

func (g getHeader) at(place placement) getHeader {
	g.place = place
	return g
}

func (g getHeader) holding(c content) getHeader {
	g.content = c
	return g
}

func (g getHeader) scripts() []script { return g.relays }

func (a *attempt) openAuction(place placement, proposer *builderapi.Key) {
	if place == sameAuction {
		return
	}
	next := &auction{fork: a.fork, tag: a.ownTag(), proposer: cmp.Or(proposer, usualProposer), offered: make([][]*bid, len(a.relays))}
	next.parent = labelHash(string(next.tag[:]))
	copy(next.parent[:], next.tag[:])
	switch place {
	case newParent:
		next.slot = a.auction.slot
	case lastSlotBeforeFork:
		next.fork, next.slot = a.fork-1, firstSlot(a.fork)-1
	case firstSlotOfFork:
		next.slot = firstSlot(a.fork)
	case pastSlot:
		next.slot = clock.SlotAt(time.Now().Add(-2 * time.Minute))
	default:
		next.slot = a.newSlot(a.fork)
	}
	a.auction, a.logMarks = next, append(a.logMarks, strconv.FormatUint(next.slot, 10))
}

func (au *auction) path() string {
	return fmt.Sprintf("%s%d/%s/%s", headerPath, au.slot, au.parent, au.proposer.Public)
}

// prepare has each relay build and sign its bid, so that none has that to do while the sidecar waits.
func (g getHeader) prepare(a *attempt) (x *exchange, bids []*bid) {
	a.openAuction(g.place, g.proposer)
	au := a.auction
	x, bids = a.newExchange(evidence.GetHeader, a.sidecar.Config.HeaderTimeout, g.relays), make([]*bid, len(a.relays))
	au.large, x.record.Large, x.record.MayRefuse = g.isLarge(), g.deposits > 0, g.mayRefuse
	for i, s := range x.scripts {
		side, key := &x.record.Relays[i], a.relays[i].key
		if s.value == nil {
			if side.Offer == evidence.OfferValid {
				side.Offer = evidence.OfferNone
			}
			continue
		}
		d := &draft{
			fork: au.fork, content: g.content, slot: au.slot, parent: au.parent, block: cmp.Or(s.block, uint64(i+1)<<32+uint64(len(au.offered[i]))),
			value: s.value(&a.sidecar.Config.MinBid), pubkey: key.Public, signer: key, domain: builderDomain,
		}
		if s.redraft != nil {
			s.redraft(d)
		}
		if bids[i] = d.build(); s.forge != nil {
			s.forge(bids[i].SignedBid)
		}
		side.Root, side.Value = must(bids[i].In(d.fork).Root()), *bids[i].Message.Value
		au.offered[i] = append(au.offered[i], bids[i])
	}
	x.answer = func(in *incoming) *reply {
		if in.Method != http.MethodGet || !strings.EqualFold(in.URL.Path, au.path()) {
			return in.reject("the sidecar sent %s %.300s, but the proposer had sent GET %s", in.Method, in.URL.Path, au.path())
		}
		if refused := in.checkTiming(x.timeout); refused != nil {
			return refused
		}
		if b := bids[in.relay.index]; b != nil {
			return in.respond(b.In(b.fork))
		}
		return plainReply(http.StatusNoContent)
	}
	return x, bids
}

func (g getHeader) play(a *attempt) bool {
	x, bids := g.prepare(a)
	au := a.auction
	if g.elsewhere {
		au.served, au.servedSSZ = append(au.served, bids[0]), a.proposerSSZ && a.answersSSZ
		return true
	}
	r := request{method: http.MethodGet, path: au.path(), header: a.accept()}
	r.header.Set("Date-Milliseconds", strconv.FormatInt(time.Now().UnixMilli(), 10))
	if g.headers != nil {
		g.headers(r.header)
	}
	// A bid counts as read only in the fork that its relay made it for.
	r.read = func(call *evidence.HTTPCall, header http.Header, data []byte) error {
		root, err := readBid(au.fork, r.header, header, data)
		for i, b := range bids {
			if b == nil {
				continue
			}
			found := root
			if b.fork != au.fork {
				found, _ = readBid(b.fork, r.header, header, data) // The error in the slot's fork is the one to report.
			}
			if found == x.record.Relays[i].Root {
				call.Root, au.served, au.servedSSZ = found, append(au.served, b), strings.HasPrefix(call.ContentType, string(builderapi.SSZ))
				return nil
			}
		}
		call.Root = root
		return err
	}
	key := boardKey{evidence.GetHeader, au.tag}
	if g.abandon {
		a.run(x, key, func() []evidence.HTTPCall {
			a.call(a.sidecar.URL, r, x.timeout/10)
			return nil
		})
		return true
	}
	a.once(x, key, r)
	a.lastRequest = r
	return true
}

func (a *attempt) accept() http.Header {
	if a.proposerSSZ {
		return http.Header{"Accept": {preferSSZ}}
	}
	return http.Header{"Accept": {string(builderapi.JSON)}}
}

// readBody also refuses SSZ that the proposer did not ask for.
func readBody(fork builderapi.Fork, asked, header http.Header, data []byte) (builderapi.Body, error) {
	body, err := builderapi.ResponseBody(fork, header, data)
	if accept := asked.Get("Accept"); err == nil && body.Encoding == builderapi.SSZ && !strings.Contains(accept, string(builderapi.SSZ)) && accept != "*/*" {
		err = errors.New("the body is in SSZ, which the proposer's Accept header does not allow")
	}
	return body, err
}

func readBid(fork builderapi.Fork, asked, header http.Header, data []byte) (root common.Hash, err error) {
	body, err := readBody(fork, asked, header, data)
	if err != nil {
		return root, err
	}
	signed, err := body.Bid()
	if err != nil {
		return root, err
	}
	return signed.In(fork).Root()
}
