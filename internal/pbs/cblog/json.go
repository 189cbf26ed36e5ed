package cblog

import (
	"bytes"

	"github.com/buger/jsonparser"
)

// jsonStart finds the object of a JSON line behind any prefix.
func jsonStart(line []byte) int {
	if line[len(line)-1] != '}' {
		return -1
	}
	start := bytes.IndexByte(line[:min(len(line), maxPrefix)], '{')
	if start < 0 || !bytes.HasPrefix(bytes.TrimLeft(line[start+1:], " "), []byte(`"`)) {
		return -1
	}
	if _, _, isText := afterLevel(line[:start]); isText {
		return -1
	}
	return start
}

// parseJSON reads a flat event, whose request's fields are under "span".
func parseJSON(line []byte, e *event) layout {
	var message, level []byte
	var field func(name, value []byte, _ jsonparser.ValueType, _ int) error
	field = func(name, value []byte, kind jsonparser.ValueType, _ int) error {
		if kind == jsonparser.Null {
			return nil
		}
		switch string(name) {
		case "message":
			message = value
		case "level":
			level = value
		case "span":
			return jsonparser.ObjectEach(value, field)
		}
		e.set(name, value)
		return nil
	}
	err := jsonparser.ObjectEach(line, field)
	e.kind = kindOf(message)
	if message == nil && e.err != nil && string(level) == "ERROR" {
		e.kind = relayFailed
	}
	if err != nil || level == nil || (e.request == nil && e.kind == other && !isStartup(message)) {
		return foreign
	}
	return current
}
