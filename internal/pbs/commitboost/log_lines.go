package commitboost

import "bytes"

// maxLine is far above any line that a check reads. The rest of a longer one,
// such as a quoted response body, is dropped.
const maxLine = 64 << 10

// Lines is a writer that hands over a log's lines one by one, without colours
// or line ends. A line is valid only during the call.
type Lines struct {
	each           func(line []byte)
	partial, plain []byte
}

// NewLines calls each for every line that is written.
func NewLines(each func(line []byte)) *Lines { return &Lines{each: each} }

func (l *Lines) Write(text []byte) (int, error) {
	for rest := text; len(rest) > 0; {
		end := bytes.IndexByte(rest, '\n')
		if end < 0 {
			l.keep(rest)
			break
		}
		if len(l.partial) == 0 {
			l.emit(rest[:min(end, maxLine)])
		} else {
			l.keep(rest[:end])
			l.Flush()
		}
		rest = rest[end+1:]
	}
	return len(text), nil
}

// Flush hands over a last line that has no line end.
func (l *Lines) Flush() {
	l.emit(l.partial)
	l.partial = l.partial[:0]
}

func (l *Lines) keep(text []byte) {
	l.partial = append(l.partial, text[:min(len(text), maxLine-len(l.partial))]...)
}

func (l *Lines) emit(line []byte) {
	if line = bytes.TrimRight(l.withoutColours(line), " \t\r"); len(line) > 0 {
		l.each(line)
	}
}

// withoutColours drops escape sequences. A coloured line has some forty, which
// a regular expression would make the cost of the whole scan.
func (l *Lines) withoutColours(line []byte) []byte {
	const escape = 0x1b
	next := bytes.IndexByte(line, escape)
	if next < 0 {
		return line
	}
	l.plain = l.plain[:0]
	for next >= 0 {
		l.plain = append(l.plain, line[:next]...)
		// Past the bracket, a sequence ends at its first letter.
		end := next + 2
		for end < len(line) && line[end] < '@' {
			end++
		}
		line = line[min(end+1, len(line)):]
		if next = 0; len(line) == 0 || line[0] != escape {
			next = bytes.IndexByte(line, escape)
		}
	}
	l.plain = append(l.plain, line...)
	return l.plain
}
