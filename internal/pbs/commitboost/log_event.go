package commitboost

import (
	"bytes"

	"assay/internal/pbs/evidence"
)

// event is the fields of one line that the digest reads. They point into the line.
type event struct {
	kind evidence.Marker
	// cutShort marks a text line of a request that ends before the request's fields.
	cutShort bool

	relay, mux, pubkey, value, blockHash, err []byte
	request, slot, validator                  []byte
}

// These kinds of line have no marker of their own.
const (
	pollFailed = evidence.MarkTimingGames + " error sending header request"
	// relayFailed has no message: only an error and a relay.
	relayFailed evidence.Marker = "err="
)

// messages are matched by their start, so the longer of two comes first.
var messages = []evidence.Marker{
	evidence.MarkStreamHeader, evidence.MarkHeader, evidence.MarkWinner, evidence.MarkNoHeader, evidence.MarkMux, evidence.MarkNoMux,
	pollFailed, evidence.MarkTimingGames, evidence.MarkFetchingParent, evidence.MarkFetchedParent, evidence.MarkValidationSkipped,
	evidence.MarkStreamFallback, evidence.MarkSecretHeader,
}

// kindOf is empty for a message that no check reads.
func kindOf(message []byte) evidence.Marker {
	for _, start := range messages {
		if len(message) >= len(start) && string(message[:len(start)]) == string(start) {
			return start
		}
	}
	return ""
}

// set keeps a field if the digest reads it.
func (e *event) set(name, value []byte) {
	switch string(name) {
	case "relay_id":
		e.relay = value
	case "mux_id":
		e.mux = value
	case "pubkey":
		e.pubkey = value
	case "value_eth":
		e.value = value
	case "block_hash":
		e.blockHash = value
	case "err":
		e.err = value
	case "req_id":
		e.request = value
	case "slot":
		e.slot = value
	case "validator":
		e.validator = value
	}
}

func (e *event) rejectsBid() bool { return bytes.HasPrefix(e.err, []byte(evidence.MarkRejected)) }

// inHeaderRequest says whether Commit-Boost writes such a line only while it serves getHeader.
func (e *event) inHeaderRequest() bool {
	return e.kind != evidence.MarkSecretHeader && (e.kind != relayFailed || e.rejectsBid())
}

// missingField names a field without which the line would be read as something that it does not say.
func (e *event) missingField() string {
	isBid := e.kind == evidence.MarkHeader || e.kind == evidence.MarkStreamHeader || e.kind == evidence.MarkWinner
	switch {
	case len(e.relay) == 0 && (isBid || e.rejectsBid()):
		return "relay_id"
	case len(e.mux) == 0 && e.kind == evidence.MarkMux:
		return "mux_id"
	case len(e.pubkey) == 0 && (e.kind == evidence.MarkMux || e.kind == evidence.MarkNoMux):
		return "pubkey"
	case len(e.validator) == 0 && (e.kind == evidence.MarkHeader || e.kind == evidence.MarkStreamHeader):
		return "validator"
	}
	return ""
}

// layout is what one line shows about the program that wrote it.
type layout int

const (
	// foreign may be anyone's line.
	foreign layout = iota
	// obsolete has the request's fields in braces, as in 2024.
	obsolete
	current
)

func isStartup(message []byte) bool { return bytes.HasPrefix(message, []byte("starting PBS service")) }
