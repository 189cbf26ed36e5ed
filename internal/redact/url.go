// Package redact keeps secrets out of what assay prints and stores: those in a
// URL that the user gave, and those that a server or a log repeats.
package redact

import (
	"cmp"
	"errors"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

var (
	schemePrefix = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*://`)
	webScheme    = regexp.MustCompile(`^(?i:http|ws)s?://`)
	loginPrefix  = regexp.MustCompile(`^[^/:]*:[^@]*@`)
	// flagName is all that comes before the value in --name=value, -n=value and -nvalue.
	flagName = regexp.MustCompile(`^-+[\w.-]*=|^-+\w?`)
)

// The parts of a path that are known to hold no token.
var (
	// releaseAsset is the end of a download link of GitHub, or of a mirror.
	releaseAsset = regexp.MustCompile(`(/[^/]+){2}/releases/download(/[^/]+){2}$`)
	// plainArchive is a file name of lower-case words, such as fixtures_stable.tar.gz.
	plainArchive = regexp.MustCompile(`/[a-z]{1,12}([_-][a-z]{1,12})*\.(tar(\.\w{2,3})?|tgz|zip)$`)
)

// ErrMalformed stands in for url.Parse's error, which quotes the URL.
var ErrMalformed = errors.New("want a URL such as http://127.0.0.1:4000, with any special character in its password percent-encoded")

// ParseURL takes a URL as users type it. Spaces around it are dropped, and with
// no scheme it is http. The caller checks the scheme.
func ParseURL(address string) (*url.URL, error) {
	if address = strings.TrimSpace(address); !schemePrefix.MatchString(address) {
		address = "http://" + address
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" || splitsPassword(parsed) {
		return nil, ErrMalformed
	}
	return parsed, nil
}

// splitsPassword recognises user:12/34@host, whose unescaped password url.Parse
// takes for a port and a path.
func splitsPassword(u *url.URL) bool {
	_, hasPassword := u.User.Password()
	plainlyHost := strings.ContainsAny(u.Hostname(), ".:") || u.Hostname() == "localhost"
	return !plainlyHost && (hasPassword || strings.Contains(u.Host, ":")) && strings.Contains(u.EscapedPath()+u.RawQuery+u.Fragment, "@")
}

// URL shows an address without its login, query and fragment, and with a Mark for
// each part of its path that may be a token.
func URL(address string) string {
	parsed, err := ParseURL(address)
	if err != nil {
		// There is no telling which part is the secret.
		return schemePrefix.FindString(strings.TrimSpace(address)) + "..."
	}
	return (&url.URL{Scheme: parsed.Scheme, Host: parsed.Host}).String() + Path(parsed)
}

// Path shows a URL's path. A token cannot be told from a folder's name, so every
// part that is long enough to be one is hidden, unless it is known to be public.
func Path(u *url.URL) string {
	path := u.EscapedPath()
	public := cmp.Or(releaseAsset.FindString(path), plainArchive.FindString(path))
	parts := strings.Split(strings.TrimSuffix(path, public), "/")
	for i, part := range parts {
		if len(part) >= minSecret {
			parts[i] = Mark
		}
	}
	return strings.Join(parts, "/") + public
}

// Argument is URL for a word that may as well be a path, a release name or an
// enode. It changes only one that has a web scheme or starts with user:password@.
func Argument(word string) string {
	trimmed := strings.TrimSpace(word)
	if webScheme.MatchString(trimmed) || loginPrefix.MatchString(schemePrefix.ReplaceAllString(trimmed, "")) {
		return URL(word)
	}
	return word
}

// CommandLine applies Argument wherever a message repeats one of the arguments,
// or a flag's value within one.
func CommandLine(message string, arguments []string) string {
	for _, argument := range arguments {
		if strings.HasPrefix(argument, "-") {
			argument = argument[len(flagName.FindString(argument)):]
		}
		if shown := Argument(argument); shown != argument {
			message = strings.NewReplacer(strconv.Quote(argument), strconv.Quote(shown), argument, shown).Replace(message)
		}
	}
	return message
}
