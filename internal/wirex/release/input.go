// Package release downloads fixture archives, named by URL or by upstream's
// release names, into a cache.
package release

import (
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"assay/internal/redact"
)

const (
	specsRepo = "ethereum/execution-specs"
	// legacyRepo has the releases from before the tests moved to specsRepo.
	legacyRepo = "ethereum/execution-spec-tests"

	mainFeature = "tests"
)

var (
	urlPattern  = regexp.MustCompile(`(?i)^https?://`)
	namePattern = regexp.MustCompile(`^(?:([\w-]+)@((?i:latest)|v?\d+(?:\.\d+)*(?:-[\w.]+)?)?|((?i:latest)|v\d+\.\d+\.\d+))$`)
)

// otherURL matches what may have a secret in it: a URL of any scheme, and one
// with no scheme that has a password, a login before a host, or a query.
var otherURL = regexp.MustCompile(`://|^[^/:]*:[^@]*@|^[^/]+@([\w.-]+\.[a-zA-Z]+|[\d.]{7,}|localhost|[\w.-]+:\d+)/|\?.*=`)

// IsRemote reports whether an input is a URL or a release name. A path that
// exists is neither.
func IsRemote(input string) bool {
	trimmed := strings.TrimSpace(input)
	return !exists(input) && (urlPattern.MatchString(trimmed) || namePattern.MatchString(trimmed))
}

// IsMistypedURL reports whether an input that is not remote was meant as a URL,
// and so must not be shown as the name of a missing file.
func IsMistypedURL(input string) bool { return !exists(input) && otherURL.MatchString(input) }

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}

func parseURL(input string) (*url.URL, bool) {
	parsed, err := redact.ParseURL(input)
	return parsed, err == nil && urlPattern.MatchString(input)
}

// name is a release name, such as bal@v7.3.2.
type name struct {
	feature string
	// version is empty for the latest.
	version string
}

func parseName(input string) (name, error) {
	match := namePattern.FindStringSubmatch(input)
	if match == nil {
		return name{}, fmt.Errorf("not a URL, nor a release name such as %s@latest or %[1]s@v20.0.0", mainFeature)
	}
	parsed := name{feature: strings.TrimPrefix(match[1], mainFeature+"-"), version: match[2] + match[3]}
	if match[1] == "" {
		parsed.feature = mainFeature
	}
	if strings.EqualFold(parsed.version, "latest") {
		parsed.version = ""
	}
	if parsed.version != "" && semver.Canonical(parsed.version) != parsed.version {
		return name{}, fmt.Errorf("the version must be latest, or have the form v1.2.3, not %s", parsed.version)
	}
	return parsed, nil
}

func (n name) asset() string {
	if n.feature == mainFeature {
		return "fixtures.tar.gz"
	}
	return "fixtures_" + n.feature + ".tar.gz"
}

// series is a repository's releases whose tags are a prefix and a version.
type series struct{ repo, tagPrefix string }

// series lists where the feature may be published, likeliest first.
func (n name) series() []series {
	switch {
	case n.feature == mainFeature:
		return []series{{specsRepo, mainFeature + "@"}}
	case slices.Contains([]string{"stable", "develop"}, n.feature):
		return []series{{legacyRepo, ""}}
	default:
		return []series{
			{specsRepo, mainFeature + "-" + n.feature + "@"},
			{specsRepo, n.feature + "@"},
			{legacyRepo, n.feature + "@"},
		}
	}
}
