// Package redact keeps secrets out of what assay prints and stores: those in a
// URL that the user gave, and those that a server or a log repeats.
package redact

import (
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

// URL shows an address without its login, query and fragment.
func URL(address string) string {
	parsed, err := ParseURL(address)
	if err != nil {
		// There is no telling which part is the secret.
		return schemePrefix.FindString(strings.TrimSpace(address)) + "..."
	}
	return (&url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: parsed.Path, RawPath: parsed.RawPath}).String()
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
