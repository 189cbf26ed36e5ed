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

// IsRemote reports whether an input is a URL or a release name. A path that
// exists is neither.
func IsRemote(input string) bool {
	if _, err := os.Lstat(input); err == nil {
		return false
	}
	return urlPattern.MatchString(input) || namePattern.MatchString(input)
}

// Redact takes the credentials, query and fragment off a URL. It leaves any
// other input as it is.
func Redact(input string) string {
	scheme := urlPattern.FindString(input)
	if scheme == "" {
		return input
	}
	parsed, err := url.Parse(input)
	if err != nil {
		// There is no telling which part is the secret.
		return scheme + "..."
	}
	return (&url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: parsed.Path, RawPath: parsed.RawPath}).String()
}

// parseURL drops url.Parse's error, which quotes the input.
func parseURL(input string) (*url.URL, bool) {
	parsed, err := url.Parse(input)
	return parsed, err == nil && urlPattern.MatchString(input) && parsed.Host != ""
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
