package scenario

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/distribution/reference"
	"github.com/joho/godotenv"

	"assay/internal/bounded"
)

// Images are the containers that an args-file names.
type Images struct{ Helix, Relay, Sidecar, Builder, BuilderCL string }

// DefaultImages are those that a target runs unless it is told otherwise.
func DefaultImages(target Target) Images {
	images := Images{
		// A digest, as the tag "main" has been rebuilt without the header stream.
		Helix:     "ghcr.io/gattaca-com/helix-relay@sha256:9e5ea856d51afbb0639ebf42adb54092bbbf582acbf6553e997b82170a4cd57e",
		Relay:     "ethpandaops/mev-boost-relay:main",
		Sidecar:   "commit-boost/commit-boost:kurtosis",
		Builder:   "ethpandaops/reth-rbuilder:develop",
		BuilderCL: "sigp/lighthouse:latest",
	}
	if target == Stock {
		// The package's config for helix lacks cores.decoder and cores.tcp_bid_submissions_tile.
		images.Helix, images.Sidecar = "", "ghcr.io/commit-boost/pbs:latest"
	}
	return images
}

// Override takes the images that a .env file names. The file may serve other
// programs too, so their variables are passed over, and none is ever quoted.
func (i Images) Override(env io.Reader) (*Images, error) {
	text, err := bounded.Text(env)
	if err != nil {
		return nil, err
	}
	// The parser would take all that follows a comment and a lone CR for that comment.
	lines := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
	if err := checkExpansion(lines); err != nil {
		return nil, err
	}
	variables, err := godotenv.Unmarshal(lines)
	if err != nil {
		return nil, fmt.Errorf("line %d is not NAME=value", firstBadLine(lines))
	}
	fields := map[string]*string{
		"HELIX_RELAY_IMAGE": &i.Helix, "MEV_RELAY_IMAGE": &i.Relay, "MEV_BOOST_IMAGE": &i.Sidecar,
		"BUILDER_EL_IMAGE": &i.Builder, "BUILDER_CL_IMAGE": &i.BuilderCL,
	}
	given := map[*string]bool{}
	for name, image := range variables {
		name, image = strings.ToUpper(name), strings.TrimSpace(image)
		field := fields[name]
		if field == nil || image == "" {
			continue
		}
		if _, err := reference.ParseNormalizedNamed(image); err != nil {
			return nil, fmt.Errorf("%s is not the name of an image, such as owner/name:tag", name)
		}
		if given[field] {
			return nil, fmt.Errorf("%s is given twice", name)
		}
		*field, given[field] = image, true
	}
	return &i, nil
}

// maxExpanded is for all that references to earlier variables add to a file.
const maxExpanded = 16 * bounded.MiB

var assignedOrUsed = regexp.MustCompile(`(\w+)[ \t]*[=:]|\$\{?(\w+)`)

// checkExpansion works out an upper bound on what the parser will build, which
// a dozen lines can make gigabytes.
func checkExpansion(text string) error {
	sizes, total, number := map[string]int64{}, int64(0), 0
	for line := range strings.Lines(text) {
		number++
		matches, added := assignedOrUsed.FindAllStringSubmatch(line, -1), int64(0)
		for _, match := range matches {
			added += sizes[match[2]]
		}
		if total += added; maxExpanded.Check(total) != nil {
			return fmt.Errorf("line %d: with its variables expanded, the file is %w", number, maxExpanded)
		}
		for _, match := range matches {
			if name := match[1]; name != "" {
				sizes[name] = int64(len(line)) + added
			}
		}
	}
	return nil
}

// firstBadLine stands in for the parser's error, which quotes the rest of the
// file. It parses one assignment at a time, and only a quoted one spans lines.
func firstBadLine(text string) int {
	start, end, quote := 0, 0, ""
	for line := range strings.Lines(text) {
		if end += len(line); !strings.Contains(line, quote) {
			continue
		}
		_, err := godotenv.Unmarshal(text[start:end])
		if err == nil {
			start, quote = end, ""
			continue
		}
		value, isOpen := strings.CutPrefix(err.Error(), "unterminated quoted value ")
		if !isOpen {
			break
		}
		quote = value[:1]
	}
	return strings.Count(text[:start], "\n") + 1
}
