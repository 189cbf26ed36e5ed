package commitboost

import (
	"bytes"
	"regexp"

	"assay/internal/pbs/evidence"
)

// maxPrefix is the room for what Kurtosis, Docker or journald put before a line.
const maxPrefix = 200

var (
	spanStart    = []byte(" method=")
	obsoleteSpan = regexp.MustCompile(`^\w+\{req_id=`)
)

// parseText reads `<time> LEVEL : message event-fields span-fields`.
func parseText(line []byte, e *event) layout {
	rest, isError, found := afterLevel(line)
	if !found {
		return foreign
	}
	rest, inRequest := bytes.CutPrefix(rest, []byte(": "))
	e.kind = kindOf(rest)
	switch {
	case inRequest && isError && bytes.HasPrefix(rest, []byte("err=")):
		e.kind = relayFailed
	case inRequest, isStartup(rest), e.kind == evidence.MarkSecretHeader:
	case obsoleteSpan.Match(rest):
		return obsolete
	default:
		return foreign
	}
	if e.kind == "" {
		return current
	}
	// The span comes last, so text that a relay chose cannot pose as it.
	if span := lastIndex(rest, spanStart); span >= 0 {
		e.setFields(rest[span:])
		rest = rest[:span]
	} else {
		e.cutShort = inRequest && bytes.Contains(rest, []byte("err="))
	}
	// An error is not quoted, and may hold anything.
	switch e.kind {
	case relayFailed:
		e.err = rest[min(len(rest), len("err=")):]
		if relay := bytes.LastIndex(rest, []byte(" relay_id=")); relay >= 0 {
			e.setFields(rest[relay:])
			e.err = rest[len("err="):relay]
		}
	case pollFailed, evidence.MarkStreamFallback:
		rest, e.err, _ = bytes.Cut(rest, []byte(" err="))
		e.setFields(rest)
	default:
		e.setFields(rest)
	}
	return current
}

// lastIndex is bytes.LastIndex by forward searches, which are vectorised. Over
// a span of some 300 bytes, the backward one was a fifth of the whole scan.
func lastIndex(text, part []byte) int {
	for last := -1; ; {
		next := bytes.Index(text[last+1:], part)
		if next < 0 {
			return last
		}
		last += 1 + next
	}
}

// afterLevel skips a line's prefix, its time and its level.
func afterLevel(line []byte) (rest []byte, isError, found bool) {
	for at := 0; ; {
		zone := bytes.Index(line[at:min(len(line), maxPrefix)], []byte("Z "))
		if zone < 0 {
			return nil, false, false
		}
		at += zone + len("Z ")
		level, rest, _ := bytes.Cut(bytes.TrimLeft(line[at:], " "), []byte(" "))
		switch string(level) {
		case "TRACE", "DEBUG", "INFO", "WARN", "ERROR":
			return rest, level[0] == 'E', true
		}
	}
}

// setFields reads name=value pairs, and passes over the words of a message.
func (e *event) setFields(text []byte) {
	for {
		equals := bytes.IndexByte(text, '=')
		if equals < 0 {
			return
		}
		name := text[bytes.LastIndexByte(text[:equals], ' ')+1 : equals]
		text = text[equals+1:]
		end := byte(' ')
		if len(text) > 0 && text[0] == '"' {
			text, end = text[1:], '"'
		}
		length := bytes.IndexByte(text, end)
		if length < 0 {
			length = len(text)
		}
		e.set(name, text[:length])
		text = text[length:]
	}
}
