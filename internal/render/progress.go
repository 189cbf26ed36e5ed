package render

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const (
	barRefresh = 100 * time.Millisecond
	// lineInterval keeps a CI log alive without filling it.
	lineInterval = 5 * time.Second
)

// Unknown is the total of work whose size is not known yet.
const Unknown = -1

// Bytes is the unit of a transfer, which is shown in larger ones.
const Bytes = "bytes"

// Progress is a bar on a terminal, and plain lines elsewhere. It is safe for
// concurrent use.
type Progress struct {
	out   io.Writer
	unit  string
	total int64
	bar   *progressbar.ProgressBar

	mu             sync.Mutex
	label          string
	done           int64
	start, printed time.Time
}

// NewProgress starts to show work of the given size, in units such as "tests".
func NewProgress(out io.Writer, label, unit string, total int64) *Progress {
	p := &Progress{out: out, label: label, unit: unit, total: total, start: time.Now(), printed: time.Now()}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		rate := progressbar.OptionShowIts()
		if unit == Bytes {
			rate = progressbar.OptionShowBytes(true)
		}
		p.bar = progressbar.NewOptions64(total,
			progressbar.OptionSetWriter(out),
			progressbar.OptionSetDescription(label),
			progressbar.OptionSetItsString(unit),
			rate,
			progressbar.OptionShowCount(),
			progressbar.OptionSetWidth(15),
			progressbar.OptionThrottle(barRefresh),
			progressbar.OptionSetSpinnerChangeInterval(0),
			progressbar.OptionClearOnFinish())
	}
	return p
}

// Describe changes the label.
func (p *Progress) Describe(label string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar != nil && label != p.label {
		p.bar.Describe(label)
	}
	p.label = label
}

// Add counts finished work.
func (p *Progress) Add(n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done += int64(n)
	if p.bar != nil {
		_ = p.bar.Add(n) // Progress that cannot be shown is no reason to stop.
		return
	}
	if time.Since(p.printed) < lineInterval || p.done == 0 {
		return
	}
	p.printed = time.Now()
	done, total, unit := float64(p.done), float64(p.total), p.unit
	if unit == Bytes {
		done, total, unit = done/1e6, total/1e6, "MB"
	}
	rate := done / time.Since(p.start).Seconds()
	if p.total == Unknown {
		fmt.Fprintf(p.out, "%s: %.0f %s, %.0f/s\n", p.label, done, unit, rate)
		return
	}
	// The slowest tests start first, so an early estimate would be far too long.
	left := ""
	if done >= total/4 {
		left = fmt.Sprintf(", %s left", time.Duration((total-done)/rate)*time.Second)
	}
	fmt.Fprintf(p.out, "%s: %.0f of %.0f %s done, %.0f/s%s\n", p.label, done, total, unit, rate, left)
}

// Write counts the bytes of a transfer.
func (p *Progress) Write(data []byte) (int, error) {
	p.Add(len(data))
	return len(data), nil
}

// Close takes the bar off the screen.
func (p *Progress) Close() {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
}
