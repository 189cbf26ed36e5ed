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
	namedSecret = regexp.MustCompile(`(?i)((?:api[-_]?key|token|secret|password|authorization)"?\s*[=:]\s*"?(?:bearer |basic )?)[^\s"&,}]+`)
)

// Redact takes secrets out of outside text: those that we know, and those that
// the text labels as such.
func Redact(text string, secrets []string) string {
	for _, secret := range secrets {
		if len(secret) >= minSecret {
			text = strings.ReplaceAll(text, secret, redacted)
		}
	}
	return namedSecret.ReplaceAllString(urlPassword.ReplaceAllString(text, "${1}"+redacted+"@"), "${1}"+redacted)
}
