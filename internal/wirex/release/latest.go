package release

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/mod/semver"

	"assay/internal/bounded"
)

const (
	// listLifetime spares GitHub's allowance of 60 anonymous requests an hour.
	listLifetime = 4 * time.Hour
	// pageSize is the largest that GitHub gives, and it lists no more than 1,000.
	pageSize = 100
	maxPages = 10
)

// published is a release, as GitHub's API lists it.
type published struct {
	Tag    string  `json:"tag_name"`
	Draft  bool    `json:"draft"`
	Assets []asset `json:"assets"`
}

type asset struct {
	Name string `json:"name"`
}

// storedList is a repository's releases in the cache.
type storedList struct {
	Fetched  time.Time   `json:"fetched"`
	Releases []published `json:"releases"`
}

// latest finds the highest version that has the archive. The newest release can
// be a patch to an older line.
func (c *Cache) latest(ctx context.Context, wanted name) (place series, highest string, err error) {
	lists := map[string][]published{}
	for _, candidate := range wanted.series() {
		if _, listed := lists[candidate.repo]; !listed {
			if lists[candidate.repo], err = c.releases(ctx, candidate.repo); err != nil {
				return series{}, "", fmt.Errorf("list the releases of %s: %w", candidate.repo, err)
			}
		}
		for _, release := range lists[candidate.repo] {
			version, inSeries := strings.CutPrefix(release.Tag, candidate.tagPrefix)
			if inSeries && !release.Draft && slices.Contains(release.Assets, asset{wanted.asset()}) && semver.Compare(version, highest) > 0 {
				place, highest = candidate, version
			}
		}
	}
	if highest == "" {
		return series{}, "", fmt.Errorf("no release has %s", wanted.asset())
	}
	return place, highest, nil
}

func (c *Cache) releases(ctx context.Context, repo string) ([]published, error) {
	endpoint := c.api.JoinPath("repos", repo, "releases")
	file := filepath.Join(c.dir, "releases", digest(endpoint)+".json")
	stored, storedErr := readJSON[storedList](file)
	if storedErr == nil && time.Since(stored.Fetched).Abs() < listLifetime {
		return stored.Releases, nil
	}
	releases, err := c.askReleases(ctx, endpoint)
	// An expired list is not used: it could name a release that is no longer the latest.
	if errors.Is(err, errRefused) {
		return nil, fmt.Errorf("%w; put a valid token in GITHUB_TOKEN, or name a version", err)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; name a version, which needs no list", err)
	}
	if err := writeJSON(file, storedList{time.Now().UTC(), releases}); err != nil {
		// A read-only cache may well hold the archive.
		fmt.Fprintf(c.progress, "warning: the releases of %s are not cached: %v\n", repo, err)
	}
	return releases, nil
}

func (c *Cache) askReleases(ctx context.Context, endpoint *url.URL) (all []published, err error) {
	for number := 1; number <= maxPages; number++ {
		page, err := c.askPage(ctx, *endpoint, number)
		if err != nil {
			return nil, err
		}
		if all = append(all, page...); len(page) < pageSize {
			break
		}
	}
	return all, nil
}

func (c *Cache) askPage(ctx context.Context, endpoint url.URL, number int) (page []published, err error) {
	endpoint.RawQuery = url.Values{"per_page": {strconv.Itoa(pageSize)}, "page": {strconv.Itoa(number)}}.Encode()
	header := http.Header{"Accept": {"application/vnd.github+json"}}
	if c.token != "" {
		header.Set("Authorization", "Bearer "+c.token)
	}
	body, err := c.get(ctx, &endpoint, header)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	if err := json.UnmarshalRead(bounded.Reply.Reader(body), &page); err != nil {
		return nil, fmt.Errorf("read the answer: %w", err)
	}
	return page, nil
}
