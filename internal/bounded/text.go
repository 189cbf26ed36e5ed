package bounded

import (
	"errors"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxText holds muxes of 150,000 keys, or 50,000 known failures.
const maxText = 16 * MiB

// Text reads a file that people edit, as UTF-8 with no byte order mark.
func Text(file io.Reader) ([]byte, error) { return io.ReadAll(UTF8(maxText.Reader(file))) }

// UTF8 drops a byte order mark, and decodes the UTF-16 that one may announce.
func UTF8(text io.Reader) io.Reader {
	return transform.NewReader(text, unicode.BOMOverride(transform.Nop))
}

// TextFile is Text for a path. It leaves naming the file to the caller.
func TextFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	return Text(file)
}
