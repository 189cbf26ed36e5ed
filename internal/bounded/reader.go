// Package bounded reads outside input up to a limit, and names the limit past it.
// docs/limits.md lists them all.
package bounded

import (
	"fmt"
	"io"
)

// Limit is a number of bytes. As an error, it says that the input has more.
type Limit int64

const (
	MiB Limit = 1 << 20
	GiB Limit = 1 << 30
)

func (l Limit) Error() string {
	if l%GiB == 0 {
		return fmt.Sprintf("larger than the limit of %d GiB", l/GiB)
	}
	return fmt.Sprintf("larger than the limit of %d MiB", l/MiB)
}

// Check refuses a size that is known before reading.
func (l Limit) Check(size int64) error {
	if size > int64(l) {
		return l
	}
	return nil
}

// Reader fails with its Limit where io.LimitReader would feign an end.
type Reader struct {
	source io.Reader
	limit  Limit
	read   int64
}

// Reader gives at most so many bytes of source.
func (l Limit) Reader(source io.Reader) *Reader { return &Reader{source: source, limit: l} }

// Restart begins a new count, for a limit on each part of a stream.
func (r *Reader) Restart() { r.read = 0 }

func (r *Reader) Read(data []byte) (int, error) {
	left := int64(r.limit) - r.read
	if left < 0 {
		return 0, r.limit
	}
	// At the limit, one more byte tells an end from an excess.
	n, err := r.source.Read(data[:min(int64(len(data)), max(left, 1))])
	if r.read += int64(n); r.read > int64(r.limit) {
		return 0, r.limit
	}
	return n, err
}
