package release

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/renameio/v2"

	"assay/internal/archive"
	"assay/internal/redact"
)

// Cache holds downloaded archives. Any number of processes can share one.
type Cache struct {
	dir         string
	progress    io.Writer
	api, server *url.URL
	token       string
	stallLimit  time.Duration
}

// NewCache reads its settings from the environment, and touches no file.
func NewCache(progress io.Writer) (*Cache, error) {
	cache := &Cache{
		dir:        os.Getenv("ASSAY_CACHE"),
		progress:   progress,
		token:      strings.TrimSpace(cmp.Or(os.Getenv("GITHUB_TOKEN"), os.Getenv("GH_TOKEN"))),
		stallLimit: time.Minute,
	}
	if cache.dir == "" {
		dir, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("%w; name a folder for downloads in ASSAY_CACHE", err)
		}
		cache.dir = filepath.Join(dir, "assay")
	}
	var err error
	if cache.api, err = baseURL("GITHUB_API_URL", "https://api.github.com"); err != nil {
		return nil, err
	}
	if cache.server, err = baseURL("GITHUB_SERVER_URL", "https://github.com"); err != nil {
		return nil, err
	}
	return cache, nil
}

func baseURL(variable, usual string) (*url.URL, error) {
	base, ok := parseURL(cmp.Or(os.Getenv(variable), usual))
	if !ok {
		return nil, fmt.Errorf("%s is not an http or https URL", variable)
	}
	return base, nil
}

// Fetch gives the path of an input's archive, and downloads it unless the cache
// has a current copy.
func (c *Cache) Fetch(ctx context.Context, input string) (archivePath string, err error) {
	input = strings.TrimSpace(input)
	sources, err := c.resolve(ctx, input)
	if err == nil {
		archivePath, err = c.fetchAny(ctx, sources, !urlPattern.MatchString(input))
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", redact.Argument(input), err)
	}
	return archivePath, nil
}

// resolve lists the URLs at which the input may be.
func (c *Cache) resolve(ctx context.Context, input string) ([]*url.URL, error) {
	if urlPattern.MatchString(input) {
		source, ok := parseURL(input)
		if !ok {
			return nil, errors.New("the URL is malformed")
		}
		if strings.Contains(source.Path, redact.Mark) {
			return nil, errors.New("a part of this URL was not stored, as it may be a secret: give the whole URL with --input")
		}
		return []*url.URL{source}, nil
	}
	wanted, err := parseName(input)
	if err != nil {
		return nil, err
	}
	places := wanted.series()
	if wanted.version == "" {
		place, version, err := c.latest(ctx, wanted)
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(c.progress, "%s is %s%s\n", input, place.tagPrefix, version)
		places, wanted.version = []series{place}, version
	}
	var sources []*url.URL
	for _, place := range places {
		tag := url.QueryEscape(place.tagPrefix + wanted.version)
		sources = append(sources, c.server.JoinPath(place.repo, "releases", "download", tag, wanted.asset()))
	}
	return sources, nil
}

// fetchAny takes the first source that has the archive. A release's version names
// its tests, so its cached copy serves offline. A URL promises no such thing.
func (c *Cache) fetchAny(ctx context.Context, sources []*url.URL, isRelease bool) (string, error) {
	if i := slices.IndexFunc(sources, func(source *url.URL) bool { return exists(c.archivePath(source)) }); i >= 0 {
		sources = sources[i : i+1]
	}
	var absences []error
	for _, source := range sources {
		file := c.archivePath(source)
		switch err := c.refresh(ctx, source, file); {
		case errors.Is(err, errUnchecked) && isRelease && !errors.Is(err, errNotFound):
			fmt.Fprintf(c.progress, "using %s (%v)\n", file, err)
			return file, nil
		case errors.Is(err, errUnchecked):
			return "", fmt.Errorf("%w; to test that copy, give --input %s", err, file)
		case errors.Is(err, errNotFound):
			absences = append(absences, err)
		default:
			return file, err
		}
	}
	return "", errors.Join(absences...)
}

var unsafeInName = regexp.MustCompile(`[^\w.-]+`)

func (c *Cache) archivePath(source *url.URL) string {
	const maxStem = 64
	extension := cmp.Or(archive.Extension(source.Path), ".tar.gz")
	stem := unsafeInName.ReplaceAllString(strings.TrimSuffix(path.Base(redact.Path(source)), extension), "_")
	return filepath.Join(c.dir, "archives", stem[:min(len(stem), maxStem)]+"-"+digest(source)+extension)
}

// digest tells URLs apart without showing them. The query counts, since it can
// be what selects the file.
func digest(source *url.URL) string {
	file := url.URL{Scheme: source.Scheme, Host: source.Host, Path: source.Path, RawPath: source.RawPath}
	sum := sha256.Sum256([]byte(file.String() + "?" + source.RawQuery))
	return fmt.Sprintf("%x", sum[:8])
}

// readJSON gives the zero value with any error.
func readJSON[T any](file string) (value T, err error) {
	text, err := os.ReadFile(file)
	if err := cmp.Or(err, json.Unmarshal(text, &value)); err != nil {
		return *new(T), err
	}
	return value, nil
}

func writeJSON[T any](file string, value T) error {
	text, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	if err := cmp.Or(err, os.MkdirAll(filepath.Dir(file), 0o755)); err != nil {
		return err
	}
	return renameio.WriteFile(file, text, 0o644)
}
