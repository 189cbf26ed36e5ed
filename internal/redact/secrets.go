package redact

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

// Mark takes a secret's place.
const Mark = "[redacted]"

// minSecret keeps a short value, such as "v1" in a path, from blanking out words.
const minSecret = 6

// Secrets are values to take out of outside text. Lists can be appended to each
// other, and an empty one still finds what the text itself labels as secret.
type Secrets []*regexp.Regexp

// Values makes secrets of tokens and keys.
func Values(values ...string) Secrets {
	var secrets Secrets
	for _, value := range values {
		if len(value) >= minSecret {
			pattern, known := patterns.Load(value)
			if !known {
				pattern, _ = patterns.LoadOrStore(value, regexp.MustCompile(anyEncoding(value)))
			}
			secrets = append(secrets, pattern.(*regexp.Regexp))
		}
	}
	return secrets
}

// patterns holds each value's, as Values may be called for every line of a log.
var patterns sync.Map

// InURL is what a request to the URL sends that may be secret: the login, also
// as an Authorization header has it, and each part of the path and the query.
func InURL(u *url.URL) Secrets {
	secrets := Values(strings.Split(u.Path, "/")...)
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		name, value, _ := strings.Cut(pair, "=")
		value = cmp.Or(value, name)
		decoded, _ := url.QueryUnescape(value) // A server cannot decode it either.
		if secrets = append(secrets, Values(value, decoded)...); len(decoded) < minSecret && pair != "" {
			secrets = append(secrets, wholeWord(pair))
		}
	}
	if u.User == nil {
		return secrets
	}
	password, _ := u.User.Password()
	basic := base64.RawStdEncoding.EncodeToString([]byte(u.User.Username() + ":" + password))
	secrets = append(secrets, Values(basic, u.User.Username(), password)...)
	if short := cmp.Or(password, u.User.Username()); short != "" && len(short) < minSecret {
		secrets = append(secrets, wholeWord(short), wholeWord(basic))
	}
	return secrets
}

// wholeWord finds a secret that is too short to look for inside other words.
func wholeWord(value string) *regexp.Regexp {
	return regexp.MustCompile(`(?:^|\W)(` + anyEncoding(value) + `)(?:$|\W)`)
}

var entityNames = map[rune]string{'&': "amp", '<': "lt", '>': "gt", '"': "quot", '\'': "apos"}

// anyEncoding is a pattern for the value with each character as it is, or as a
// URL, a JSON or Go string, or an HTML page would escape it, even repeatedly.
func anyEncoding(value string) string {
	var pattern strings.Builder
	for len(value) > 0 {
		character, size := utf8.DecodeRuneInString(value)
		var percent, unicode string
		for _, b := range []byte(value[:size]) {
			percent += fmt.Sprintf("%%(?:25)*%02x", b)
		}
		for _, unit := range utf16.AppendRune(nil, character) {
			unicode += fmt.Sprintf(`\\+u%04x`, unit)
		}
		escapes := []string{percent, unicode, fmt.Sprintf("&#0*%d;|&#x0*%[1]x;", character)}
		if name, named := entityNames[character]; named {
			escapes = append(escapes, "&"+name+";")
		} else if character == ' ' {
			escapes = append(escapes, `\+`)
		}
		fmt.Fprintf(&pattern, `(?:(?i:%s)|\\*%s)`, strings.Join(escapes, "|"), regexp.QuoteMeta(string(character)))
		value = value[size:]
	}
	return pattern.String()
}

var (
	urlPassword = regexp.MustCompile(`(://[^/\s:@]*:)[^/\s@]+@`)
	// urlUser is a token in place of a login, or a relay's public key.
	urlUser  = regexp.MustCompile(`://[^/\s:@"]+@`)
	relayKey = regexp.MustCompile(`^0x[0-9a-fA-F]{96}$`)
	// urlRest is the path and query, where providers put their tokens.
	urlRest = regexp.MustCompile(`(\b(?:http|ws)s?://[^/?\s"]+[/?])[^\s"\\)]+`)
	// namedSecret also reads a string inside a string, a list of headers, and Rust's Some("…").
	namedSecret = regexp.MustCompile(`(?i)((?:api[-_]?key|token|secret|password|authorization)\\?"?\s*[=:]\s*(?:(?:Some\(|\[)?\\?"|Some\()?(?:\[?(?:bearer|basic) )?)(?:[^\s"&,}\\]|\\[^"])+`)
	// jwt is any JSON Web Token, since the Engine API's and the signer's are made anew for each request.
	jwt = regexp.MustCompile(`eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`)
)

// IsRelayKey says whether a URL's login is a relay's public key, which is no secret.
func IsRelayKey(login string) bool { return relayKey.MatchString(login) }

// Scrub takes out of outside text these secrets, those that the text labels as
// such, and what follows a URL's host.
func (s Secrets) Scrub(text string) string {
	text = urlRest.ReplaceAllString(jwt.ReplaceAllString(s.Blank(text), Mark), "${1}"+Mark)
	text = urlUser.ReplaceAllStringFunc(text, func(user string) string {
		if IsRelayKey(strings.Trim(user, ":/@")) {
			return user
		}
		return "://" + Mark + "@"
	})
	text = urlPassword.ReplaceAllString(text, "${1}"+Mark+"@")
	return namedSecret.ReplaceAllString(text, "${1}"+Mark)
}

// Blank takes out only these secrets. It finds all before it replaces any, as one may be part of another.
func (s Secrets) Blank(text string) string {
	var spans [][]int
	for _, secret := range s {
		for _, match := range secret.FindAllStringSubmatchIndex(text, -1) {
			spans = append(spans, match[len(match)-2:])
		}
	}
	slices.SortFunc(spans, slices.Compare)
	var clean strings.Builder
	done := 0
	for _, span := range spans {
		if span[0] >= done {
			clean.WriteString(text[done:span[0]] + Mark)
		}
		done = max(done, span[1])
	}
	return clean.String() + text[done:]
}

// Error scrubs an error's text, and keeps it for errors.Is and errors.As.
func (s Secrets) Error(err error) error {
	if err == nil {
		return nil
	}
	return &scrubbedError{s.Scrub(err.Error()), err}
}

type scrubbedError struct {
	text  string
	cause error
}

func (e *scrubbedError) Error() string { return e.text }
func (e *scrubbedError) Unwrap() error { return e.cause }
