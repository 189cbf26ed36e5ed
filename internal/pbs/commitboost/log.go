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
	*tally
	// later has the tallies of the spans after this one, by their first slots. It is nil unless they are wanted.
	later map[uint64]*tally

	span   *verdict.Window
	config *evidence.Config
	// routed are the validators whose routes the config fixes.
	routed map[evidence.Pubkey]bool

	// unfinished is the start of an event whose last line is yet to come.
	unfinished []byte

	pastSpan bool
	event    event
	json     jsonReader
}

// tally is what the log says of one span.
type tally struct {
	lines  [current + 1]int
	counts map[evidence.Marker]int
	// lacking counts the lines that a check needs and that lack a field, by its name.
	lacking         map[string]int
	wins            map[string]int
	winsUnderMinBid int
	routes          map[route]*evidence.Route
	auctions        auctions
}

func newTally() *tally {
	return &tally{counts: map[evidence.Marker]int{}, lacking: map[string]int{}, wins: map[string]int{}, routes: map[route]*evidence.Route{}, auctions: auctions{}}
}

type route struct{ validator, mux, relay string }

// NewDigest passes over the requests for slots outside the span. With no span
// it takes them all, and keeps no auctions: there are no deliveries to compare them with.
func NewDigest(span *verdict.Window, config *evidence.Config) *Digest {
	d := &Digest{tally: newTally(), span: span, config: cmp.Or(config, &evidence.Config{}), routed: map[evidence.Pubkey]bool{}}
	for _, mux := range d.config.Muxes {
		for _, validator := range mux.Validators {
			d.routed[validator] = true
		}
	}
	d.Lines = NewLines(d.line)
	return d
}

// NewEpochDigest is for a span that is followed by others of the same length. What the
// log says of those is tallied too, so that each line is read once and none is kept.
func NewEpochDigest(first verdict.Window, config *evidence.Config) *Digest {
	d := NewDigest(&first, config)
	d.later = map[uint64]*tally{}
	return d
}

// MoveTo starts on a later span of an epoch digest. If that span is over, the log
// may have been read past it already, and then need have no new line.
func (d *Digest) MoveTo(span verdict.Window, over bool) {
	readPast := len(d.later) > 0 || (over && d.lines[current] > 0)
	d.span, d.tally = &span, cmp.Or(d.later[span.Start], newTally())
	delete(d.later, span.Start)
	if readPast {
		d.lines[current]++
	}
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
	d.event = event{}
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
	t := d.tally
	if placed && !d.span.Holds(slot) {
		d.pastSpan = d.pastSpan || slot > d.span.End
		if slot < d.span.Start || d.later == nil {
			return
		}
		t = d.laterTally(slot)
	}
	// A line with no slot may be from before the window.
	if !placed && d.span != nil && e.inHeaderRequest() {
		t.lacking["slot"]++
		return
	}
	if field := e.missingField(); field != "" {
		t.lacking[field]++
		return
	}
	t.counts[e.kind]++
	switch e.kind {
	case evidence.MarkMux, evidence.MarkNoMux:
		d.addRoute(t, e.pubkey, e.mux, nil, slot)
	case evidence.MarkHeader, evidence.MarkStreamHeader, evidence.MarkWinner:
		value, valid := evidence.ParseEther(string(e.value))
		if !valid {
			t.lacking["value_eth"]++
			return
		}
		if e.kind == evidence.MarkWinner {
			if t.wins[string(e.relay)]++; value.Lt(&d.config.MinBid) {
				t.winsUnderMinBid++
			}
		} else {
			d.addRoute(t, e.validator, nil, e.relay, slot)
		}
		if placed {
			t.auctions.of(slot, e.request).offer(e, value)
		}
	case relayFailed, pollFailed:
		rejected := e.rejectsBid()
		if rejected {
			t.counts[evidence.MarkRejected]++
		}
		if rejected && bytes.Contains(e.err, []byte(evidence.MarkUnderMinBid)) {
			t.counts[evidence.MarkUnderMinBid]++
		}
		// A poll that merely failed leaves the relay's other polls standing.
		if placed && (rejected || e.kind == relayFailed) {
			t.auctions.withdraw(slot, e)
		}
	}
}

func (d *Digest) laterTally(slot uint64) *tally {
	first := slot - (slot-d.span.Start)%(d.span.End-d.span.Start+1)
	if d.later[first] == nil {
		d.later[first] = newTally()
	}
	return d.later[first]
}

func (d *Digest) addRoute(t *tally, validator, mux, relay []byte, slot uint64) {
	if !d.routed[evidence.Pubkey(validator)] {
		return
	}
	seen := t.routes[route{string(validator), string(mux), string(relay)}]
	if seen == nil {
		key := route{string(validator), string(mux), string(relay)}
		seen = &evidence.Route{Validator: evidence.Pubkey(key.validator), Mux: key.mux, Relay: key.relay, FirstSlot: slot}
		t.routes[key] = seen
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
		return errors.New("log format not recognised: the field " + field + " is missing from " + plural.Of(d.lacking[field], "line"))
	case d.lines[current] > 0:
		return nil
	case d.lines[obsolete] > 0:
		return errors.New("log format not recognised: the log is from a Commit-Boost of 2024, whose format assay does not read")
	case d.lines[foreign] > 0:
		return errors.New("log format not recognised: read " + plural.Of(d.lines[foreign], "line") + ", and none is in Commit-Boost's text or JSON format")
	default:
		return errors.New("the log is empty")
	}
}
