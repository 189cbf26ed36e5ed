package outfile

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"assay/internal/bounded"
)

var sealInFirstLine = regexp.MustCompile(`^(.*?) (?:<!-- )?Checksum: [[:xdigit:]]+(?: -->)?`)

// Seal adds a checksum to the first line of a kind of text that people edit, so
// that an edited file is not taken for assay's own.
func (k *Kind) Seal(text string) string {
	first, rest, _ := strings.Cut(text, "\n")
	checksum := fmt.Sprintf("Checksum: %.8x", sha256.Sum256([]byte(text)))
	if k == Markdown {
		checksum = "<!-- " + checksum + " -->"
	}
	return first + " " + checksum + "\n" + rest
}

// Unseal gives the text as it was before Seal.
func Unseal(text string) string { return sealInFirstLine.ReplaceAllString(text, "$1") }

// checkUnedited accepts a file with no checksum, as the first release wrote none.
func (k *Kind) checkUnedited(path string) error {
	stored, err := bounded.TextFile(path)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	// Git may check files out with other line ends.
	text := strings.ReplaceAll(string(stored), "\r\n", "\n")
	if plain := Unseal(text); plain != text && k.Seal(plain) != text {
		return fmt.Errorf("refusing to overwrite %s: it has been edited since assay wrote it. Move it away, or write somewhere else", path)
	}
	return nil
}
