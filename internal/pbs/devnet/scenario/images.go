package scenario

import (
	"fmt"
	"io"
	"strings"

	"github.com/distribution/reference"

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
	variables, err := bounded.Variables(text)
	if err != nil {
		return nil, err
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
