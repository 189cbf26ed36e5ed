package commitboost

import "bytes"

// maxLine is far above any line that a check reads. The rest of a longer one,
// such as a quoted response body, is dropped.
const maxLine = 64 << 10

// Lines is a writer that hands over a log's lines one by one, without colours
// or line ends. A line is valid only during the call.
type Lines struct {
	each func(line []byte)
	// line is what has been written since the last line end.
	line []byte
}

// NewLines calls each for every line that is written.
func NewLines(each func(line []byte)) *Lines { return &Lines{each: each} }

func (l *Lines) Write(text []byte) (int, error) {
	for piece := range bytes.Lines(text) {
		piece, ended := bytes.CutSuffix(piece, []byte("\n"))
		l.line = append(l.line, piece[:min(len(piece), maxLine-len(l.line))]...)
		if ended {
			l.Flush()
		}
	}
	return len(text), nil
}

// Flush hands over a last line that has no line end.
func (l *Lines) Flush() {
	if line := bytes.TrimRight(withoutColours(l.line), " \t\r"); len(line) > 0 {
		l.each(line)
	}
	l.line = l.line[:0]
}

// withoutColours drops escape sequences, in place. A coloured line has some forty,
// which a regular expression would make the cost of the whole scan.
func withoutColours(line []byte) []byte {
	const escape = 0x1b
	next := bytes.IndexByte(line, escape)
	if next < 0 {
		return line
	}
	plain := line[:0]
	for next >= 0 {
		plain = append(plain, line[:next]...)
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
	return append(plain, line...)
}
