package commitboost

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"assay/internal/pbs/evidence"
	"assay/internal/plural"
	"assay/internal/verdict"
)

// Digest is a writer that takes one sidecar's log, in text or JSON. What it keeps
// grows with the window and the validators, not with the log.
type Digest struct {
	*Lines
	// Later, if set, is given each line about a slot after the span. The line is valid only during the call.
	Later func(line []byte)

	span   *verdict.Window
	config *evidence.Config
	// routed are the validators whose routes the config fixes.
	routed map[evidence.Pubkey]bool

	// unfinished is the start of an event whose last line is yet to come.
	unfinished []byte

	pastSpan bool
	text     []byte
	event    event
	json     jsonReader
	lines    [current + 1]int
	counts   map[evidence.Marker]int
	// lacking counts the lines that a check needs and that lack a field, by its name.
	lacking         map[string]int
	wins            map[string]int
	winsUnderMinBid int
	routes          map[route]*evidence.Route
	auctions        auctions
}

type route struct{ validator, mux, relay string }

// NewDigest passes over the requests for slots outside the span. With no span
// it takes them all, and keeps no auctions: there are no deliveries to compare them with.
func NewDigest(span *verdict.Window, config *evidence.Config) *Digest {
	d := &Digest{
		span: span, config: cmp.Or(config, &evidence.Config{}), routed: map[evidence.Pubkey]bool{},
		counts: map[evidence.Marker]int{}, lacking: map[string]int{}, wins: map[string]int{}, routes: map[route]*evidence.Route{}, auctions: auctions{},
	}
	for _, mux := range d.config.Muxes {
		for _, validator := range mux.Validators {
			d.routed[validator] = true
		}
	}
	d.Lines = NewLines(d.line)
	return d
}

// PastSpan says whether the log has shown a request for a later slot.
func (d *Digest) PastSpan() bool { return d.pastSpan }

// line joins the pieces of a text event. An error may quote a relay's answer with
// its line ends, and the request's fields then come on a later line.
func (d *Digest) line(line []byte) {
	if len(d.unfinished) > 0 {
		if _, _, isText := afterLevel(line); !isText && len(d.unfinished)+len(line) < maxLine {
			if d.unfinished = append(append(d.unfinished, ' '), line...); bytes.Contains(line, spanStart) {
				d.finishEvent()
			}
			return
		}
		d.finishEvent()
	}
	if found := d.read(line); d.event.cutShort {
		d.unfinished = append(d.unfinished, line...)
	} else {
		d.count(found)
	}
}

func (d *Digest) finishEvent() {
	if len(d.unfinished) > 0 {
		d.count(d.read(d.unfinished))
		d.unfinished = d.unfinished[:0]
	}
}

func (d *Digest) read(line []byte) layout {
	d.text, d.event = line, event{}
	if start := jsonStart(line); start >= 0 {
		return d.json.parse(line[start:], &d.event)
	}
	return parseText(line, &d.event)
}

func (d *Digest) count(found layout) {
	if d.lines[found]++; found == current && d.event.kind != "" {
		d.add(&d.event)
	}
}

func (d *Digest) add(e *event) {
	slot, err := strconv.ParseUint(string(e.slot), 10, 64)
	placed := err == nil && d.span != nil
	if placed && !d.span.Holds(slot) {
		d.pastSpan = d.pastSpan || slot > d.span.End
		if slot > d.span.End && d.Later != nil {
			d.Later(d.text)
		}
		return
	}
	// A line with no slot may be from before the window.
	if !placed && d.span != nil && e.inHeaderRequest() {
		d.lacking["slot"]++
		return
	}
	if field := e.missingField(); field != "" {
		d.lacking[field]++
		return
	}
	d.counts[e.kind]++
	switch e.kind {
	case evidence.MarkMux, evidence.MarkNoMux:
		d.addRoute(e.pubkey, e.mux, nil, slot)
	case evidence.MarkHeader, evidence.MarkStreamHeader, evidence.MarkWinner:
		value, valid := evidence.ParseEther(string(e.value))
		if !valid {
			d.lacking["value_eth"]++
			return
		}
		if e.kind == evidence.MarkWinner {
			if d.wins[string(e.relay)]++; value.Lt(&d.config.MinBid) {
				d.winsUnderMinBid++
			}
		} else {
			d.addRoute(e.validator, nil, e.relay, slot)
		}
		if placed {
			d.auctions.of(slot, e.request).offer(e, value)
		}
	case relayFailed, pollFailed:
		rejected := e.rejectsBid()
		if rejected {
			d.counts[evidence.MarkRejected]++
		}
		if rejected && bytes.Contains(e.err, []byte(evidence.MarkUnderMinBid)) {
			d.counts[evidence.MarkUnderMinBid]++
		}
		// A poll that merely failed leaves the relay's other polls standing.
		if placed && (rejected || e.kind == relayFailed) {
			d.auctions.withdraw(slot, e)
		}
	}
}

func (d *Digest) addRoute(validator, mux, relay []byte, slot uint64) {
	if !d.routed[evidence.Pubkey(validator)] {
		return
	}
	seen := d.routes[route{string(validator), string(mux), string(relay)}]
	if seen == nil {
		key := route{string(validator), string(mux), string(relay)}
		seen = &evidence.Route{Validator: evidence.Pubkey(key.validator), Mux: key.mux, Relay: key.relay, FirstSlot: slot}
		d.routes[key] = seen
	}
	seen.Count++
}

// AddTo ends the digest and adds it to a run's. The error says why the log's
// silence would prove nothing.
func (d *Digest) AddTo(log *evidence.Log) error {
	d.Flush()
	d.finishEvent()
	if log.Markers == nil {
		log.Markers, log.Wins = map[evidence.Marker]int{}, map[string]int{}
	}
	d.counts[evidence.MarkTimingGames] += d.counts[pollFailed]
	for _, marker := range append(messages, evidence.MarkRejected, evidence.MarkUnderMinBid) {
		if marker != pollFailed {
			log.Markers[marker] += d.counts[marker]
		}
	}
	for relay, wins := range d.wins {
		log.Wins[relay] += wins
	}
	log.WinsUnderMinBid += d.winsUnderMinBid
	for _, key := range slices.SortedFunc(maps.Keys(d.routes), compareRoutes) {
		log.Routes = append(log.Routes, *d.routes[key])
	}
	log.Auctions = append(log.Auctions, d.auctions.list()...)
	return d.problem()
}

func compareRoutes(a, b route) int {
	return cmp.Or(strings.Compare(a.validator, b.validator), strings.Compare(a.mux, b.mux), strings.Compare(a.relay, b.relay))
}

func (d *Digest) problem() error {
	switch {
	case len(d.lacking) > 0:
		field := slices.Min(slices.Collect(maps.Keys(d.lacking)))
		return errors.New("log format not recognised: no " + field + " in " + plural.Of(d.lacking[field], "line"))
	case d.lines[current] > 0:
		return nil
	case d.lines[obsolete] > 0:
		return errors.New("log format not recognised: it is Commit-Boost's layout of 2024, with a request's fields in braces")
	case d.lines[foreign] > 0:
		return errors.New("log format not recognised: read " + plural.Of(d.lines[foreign], "line") + ", and found neither Commit-Boost's text nor its JSON")
	default:
		return errors.New("the log is empty")
	}
}
