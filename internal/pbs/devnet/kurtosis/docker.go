package kurtosis

import (
	"context"
	"fmt"
	"time"

	"github.com/distribution/reference"
	"github.com/go-json-experiment/json"
)

// pullTimeout is for some hundred megabytes on a slow line.
const pullTimeout = 15 * time.Minute

// Download is when images are pulled, in the words of `kurtosis run`.
type Download string

const (
	DownloadAlways  Download = "always"
	DownloadMissing Download = "missing"
)

// Image is what a name stood for when it was looked up.
type Image struct {
	ID      string   `json:"Id"`
	Digests []string `json:"RepoDigests"`
}

// FindImage looks on this machine only.
func FindImage(ctx context.Context, name string) (*Image, error) {
	if _, err := reference.ParseAnyReference(name); err != nil {
		return nil, fmt.Errorf("%q is not the name of an image", name)
	}
	text, err := docker(ctx, commandTimeout, "image", "inspect", "--format", "{{json .}}", name)
	if err != nil {
		return nil, err
	}
	var found Image
	return &found, json.Unmarshal(text, &found)
}

// fetchImage does as Kurtosis does: where a pull fails, an image that is here will do.
func fetchImage(ctx context.Context, name string, download Download) (*Image, error) {
	local, err := FindImage(ctx, name)
	if err == nil && download == DownloadMissing {
		return local, nil
	}
	_, pullErr := docker(ctx, pullTimeout, "pull", "--quiet", "--", name)
	switch {
	case pullErr == nil:
		return FindImage(ctx, name)
	case err == nil:
		return local, nil
	default:
		return nil, pullErr
	}
}

// pinned is a name that no later pull can move. An image that was built here has none.
func (i *Image) pinned(name string) string {
	named, err := reference.ParseNormalizedNamed(name)
	if _, has := named.(reference.Digested); err != nil || has {
		return name
	}
	for _, digest := range i.Digests {
		if other, err := reference.ParseNormalizedNamed(digest); err == nil && other.Name() == named.Name() {
			return digest
		}
	}
	return name
}
