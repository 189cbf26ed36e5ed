package render

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/term"
)

// Board shows runs that go on side by side: on a terminal one line each, which
// is redrawn, and elsewhere every line under its run's name.
type Board struct {
	out io.Writer
	// width is 0 where lines are not redrawn.
	width int

	mu    sync.Mutex
	rows  []*Row
	drawn int
}

// NewBoard keeps every line on a terminal too, if asked to.
func NewBoard(out io.Writer, keepLines bool) *Board {
	board := &Board{out: out}
	if file, ok := out.(*os.File); ok && !keepLines && os.Getenv("TERM") != "dumb" {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 2 {
			board.width = width
		}
	}
	return board
}

// Row is a run's place on a board. Each write to it is one line.
type Row struct {
	board      *Board
	name, text string
}

// Add starts a row.
func (b *Board) Add(name string) *Row {
	b.mu.Lock()
	defer b.mu.Unlock()
	row := &Row{board: b, name: name, text: Plain(name)}
	b.rows = append(b.rows, row)
	return row
}

func (r *Row) Write(line []byte) (int, error) {
	r.show(strings.TrimSuffix(string(line), "\n"), false)
	return len(line), nil
}

// Finish leaves the row's last line above those that go on.
func (r *Row) Finish(text string) { r.show(text, true) }

func (r *Row) show(text string, last bool) {
	b := r.board
	b.mu.Lock()
	defer b.mu.Unlock()
	r.text = Plain(r.name + ": " + text)
	if last {
		b.rows = slices.DeleteFunc(b.rows, func(other *Row) bool { return other == r })
	}
	const eraseLineAbove = "\x1b[A\x1b[2K"
	var screen strings.Builder
	screen.WriteString(strings.Repeat(eraseLineAbove, b.drawn))
	if last || b.width == 0 {
		fmt.Fprintln(&screen, r.text)
	}
	if b.width > 0 {
		for _, row := range b.rows {
			// A line that wrapped could not be erased.
			fmt.Fprintln(&screen, shorten(row.text, b.width-2))
		}
		b.drawn = len(b.rows)
	}
	fmt.Fprint(b.out, screen.String())
}
