package pbstest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/holiman/uint256"

	"assay/internal/pbs/evidence"
)

const logTime = "2026-08-20T10:00:00.009013Z"

// Field is a name, and a value as the text format shows it.
type Field struct{ Name, Value string }

// Line is an event of Commit-Boost's log, in any of its formats.
type Line struct {
	Level, Message string
	Fields, Span   []Field
}

// LogFormats are the ways to write a line.
var LogFormats = map[string]func(Line) string{"text": Line.Text, "coloured": Line.Coloured, "json": Line.JSON}

// Text is the line with colours off.
func (l Line) Text() string { return l.paint(func(_, text string) string { return text }) }

// Coloured is the line as Commit-Boost writes it by default.
func (l Line) Coloured() string {
	return l.paint(func(style, text string) string { return "\x1b[" + style + "m" + text + "\x1b[0m" })
}

func (l Line) paint(in func(style, text string) string) string {
	words := []string{in("2", logTime), in("32", fmt.Sprintf("%5s", l.Level))}
	if l.Span != nil {
		words = append(words, in("1", "")+":")
	}
	if l.Message != "" {
		words = append(words, l.Message)
	}
	for _, field := range slices.Concat(l.Fields, l.Span) {
		words = append(words, in("3", field.Name)+in("2", "=")+field.Value)
	}
	return strings.Join(words, " ")
}

// JSON is the line with use_json on.
func (l Line) JSON() string {
	members := func(fields []Field) (text string) {
		for _, field := range fields {
			value := field.Value
			if _, err := strconv.ParseUint(value, 10, 64); err != nil && !strings.HasPrefix(value, `"`) {
				value = strconv.Quote(value)
			}
			text += fmt.Sprintf("%q:%s,", field.Name, value)
		}
		return text
	}
	text := members([]Field{{"timestamp", logTime}, {"level", l.Level}})
	if l.Message != "" {
		text += members([]Field{{"message", l.Message}})
	}
	text += members(l.Fields)
	if l.Span != nil {
		text += `"span":{` + members(l.Span) + `"name":""}`
	}
	return "{" + strings.TrimSuffix(text, ",") + "}"
}

// Request is a header request, and writes the lines within it.
type Request struct {
	ID        string
	Slot      uint64
	Validator evidence.Pubkey
}

// Line is any line within the request.
func (r Request) Line(level, message string, fields ...Field) Line {
	return Line{level, message, fields, []Field{
		{"method", "/eth/v1/builder/header/{slot}/{parent_hash}/{pubkey}"}, {"req_id", r.ID}, {"slot", strconv.FormatUint(r.Slot, 10)},
		{"parent_hash", PayloadHash(r.Slot, -1).Hex()}, {"validator", string(r.Validator)},
	}}
}

// Route is the choice of a mux, or with no name of the default relays.
func (r Request) Route(mux string) Line {
	fields := []Field{{"relays", "1"}, {"pubkey", string(r.Validator)}}
	if mux == "" {
		return r.Line("DEBUG", "using default config", fields...)
	}
	return r.Line("DEBUG", "using mux config", append([]Field{{"mux_id", strconv.Quote(mux)}}, fields...)...)
}

// Bid is a line about a header.
func (r Request) Bid(message, relay string, bid evidence.Delivery) Line {
	wei := fmt.Sprintf("%019s", bid.Value.Dec())
	return r.Line("INFO", message, Field{"relay_id", strconv.Quote(relay)}, Field{"latency", "6.1415ms"},
		Field{"value_eth", strconv.Quote(wei[:len(wei)-18] + "." + wei[len(wei)-18:])}, Field{"block_hash", bid.BlockHash.Hex()})
}

// Failure is the line of a relay that gave no valid bid.
func (r Request) Failure(relay, err string) Line {
	return r.Line("ERROR", "", Field{"err", err}, Field{"relay_id", strconv.Quote(relay)})
}

// BusySlot is what a slot of timing games with two relays leaves in the log.
func BusySlot(slot uint64, format func(Line) string) string {
	r := Request{ID: fmt.Sprintf("00000000-0000-4000-8000-%012d", slot), Slot: slot, Validator: Validator(0)}
	bid := evidence.Delivery{BlockHash: PayloadHash(slot, 0), Value: *uint256.NewInt(BidStep)}
	lines := []Line{r.Line("INFO", "new request"), r.Route("one")}
	for _, relay := range []string{"a", "b"} {
		polled := r.Bid("received new header", relay, bid)
		lines = append(lines, r.Line("DEBUG", "TG: sending multiple header requests"), polled, polled)
	}
	var text strings.Builder
	for _, line := range append(lines, r.Bid("auction winner", "b", bid), r.Line("INFO", "received header")) {
		text.WriteString("[commit-boost-1-lighthouse-geth] " + format(line) + "\n")
	}
	return text.String()
}
