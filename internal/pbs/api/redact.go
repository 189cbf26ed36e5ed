package api

import (
	"regexp"
	"strings"
)

// minSecret keeps a short value, such as "v1" in a path, from blanking out words.
const minSecret = 6

const redacted = "[redacted]"

var (
	urlPassword = regexp.MustCompile(`(://[^/\s:@]*:)[^/\s@]+@`)
	// urlUser is a token in place of a login, or a relay's public key.
	urlUser = regexp.MustCompile(`://[^/\s:@"]+@`)
	// urlRest is the path and query, where providers put their tokens.
	urlRest = regexp.MustCompile(`(\b(?:http|ws)s?://[^/?\s"]+[/?])[^\s"\\)]+`)
	// namedSecret also reads a string inside a string, and Rust's Some("…").
	namedSecret = regexp.MustCompile(`(?i)((?:api[-_]?key|token|secret|password|authorization)\\?"?\s*[=:]\s*(?:Some\()?(?:\\?")?(?:bearer |basic )?)(?:[^\s"&,}\\]|\\[^"])+`)
)

// Redact takes secrets out of outside text: those that we know, those that
// the text labels as such, and what follows a URL's host.
func Redact(text string, secrets []string) string {
	for _, secret := range secrets {
		if len(secret) >= minSecret {
			text = strings.ReplaceAll(text, secret, redacted)
		}
	}
	text = urlRest.ReplaceAllString(text, "${1}"+redacted)
	text = urlUser.ReplaceAllStringFunc(text, func(user string) string {
		if relayKey.MatchString(strings.Trim(user, ":/@")) {
			return user
		}
		return "://" + redacted + "@"
	})
	return namedSecret.ReplaceAllString(urlPassword.ReplaceAllString(text, "${1}"+redacted+"@"), "${1}"+redacted)
}
