package commitboost

import (
	"bytes"
	"cmp"

	"github.com/go-json-experiment/json/jsontext"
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

// jsonReader keeps its decoder from line to line, which saves allocations.
type jsonReader struct {
	decoder jsontext.Decoder
	input   bytes.Buffer
}

// fields reports those of a line and of its "span". A string loses its quotes and keeps its escapes.
func (r *jsonReader) fields(line []byte, report func(name, value []byte)) error {
	r.input = *bytes.NewBuffer(line)
	r.decoder.Reset(&r.input, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	_, err := r.decoder.ReadToken()
	for err == nil && r.decoder.StackDepth() > 0 {
		if r.decoder.PeekKind() == '}' {
			_, err = r.decoder.ReadToken()
			continue
		}
		name := r.next(line, &err)
		if string(name) == "span" && r.decoder.PeekKind() == '{' {
			_, err = r.decoder.ReadToken()
		} else if value := r.next(line, &err); value != nil {
			report(name, value)
		}
	}
	return err
}

// next points into the line, as the decoder's own result lasts only until its next call. It is nil for a null.
func (r *jsonReader) next(line []byte, failure *error) []byte {
	value, err := r.decoder.ReadValue()
	end := int(r.decoder.InputOffset())
	switch {
	case err != nil || value[0] == 'n':
		*failure = cmp.Or(*failure, err)
		return nil
	case value[0] == '"':
		return line[end-len(value)+1 : end-1]
	default:
		return line[end-len(value) : end]
	}
}

// parse reads a flat event, whose request's fields are under "span".
func (r *jsonReader) parse(line []byte, e *event) layout {
	var message, level []byte
	err := r.fields(line, func(name, value []byte) {
		switch string(name) {
		case "message":
			message = value
		case "level":
			level = value
		default:
			e.set(name, value)
		}
	})
	e.kind = kindOf(message)
	if message == nil && e.err != nil && string(level) == "ERROR" {
		e.kind = relayFailed
	}
	if err != nil || level == nil || (e.request == nil && e.kind == "" && !isStartup(message)) {
		return foreign
	}
	return current
}
