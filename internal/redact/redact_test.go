package redact_test

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"assay/internal/redact"
	"assay/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestScrubFindsSecretsThatWeWereNotTold(t *testing.T) {
	relay := "https://0x" + strings.Repeat("ab", 48) + "@relay:1"
	for text, want := range map[string]string{
		`Config { api_key: Some("hunter2"), port: 1 }`:         `Config { api_key: Some("[redacted]"), port: 1 }`,
		`Error("{\"password\": \"hunter2\"}")`:                 `Error("{\"password\": \"[redacted]\"}")`,
		`password=hun\ter2 next`:                               `password=[redacted] next`,
		`for url (https://rpc.example/v3/hunter2): os error 1`: `for url (https://rpc.example/[redacted]): os error 1`,
		`url="wss://me:hunter2@relay:1?id=hunter2" refused`:    `url="wss://me:[redacted]@relay:1?[redacted]" refused`,
		`at file:///app/index.js:3:9, for http://relay:1/`:     `at file:///app/index.js:3:9, for http://relay:1/`,
		`dial https://hunter2@rpc.example refused`:             `dial https://[redacted]@rpc.example refused`,
		`{"Authorization":["Basic aHVudGVyMg=="]}`:             `{"Authorization":["Basic [redacted]"]}`,
		`map[Authorization:[Bearer hunter2] Host:[a]]`:         `map[Authorization:[Bearer [redacted] Host:[a]]`,
		`bad eyJhbGciOiJIUzI1NiJ9.eyJpYXQiOjF9.c2ln, sorry`:    `bad [redacted], sorry`,
		relay: relay,
	} {
		if got := redact.Values().Scrub(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAnAddressIsShownWithoutItsSecrets(t *testing.T) {
	for word, want := range map[string]string{
		"https://user:pw@host:8/a%40b/f.tar.gz?sig=x#y": "https://host:8/a%40b/f.tar.gz",
		" https://user:pw@host\n":                       "https://host",
		"user:pw@host:8551":                             "http://host:8551",
		"user:p://w@host":                               "...",
		"htp://user:pw@host":                            "htp://host",
		"https://token@host/f":                          "https://host/f",
		"https://user:p/w@host/f":                       "https://...",
		"https://user:12/34@host/f":                     "https://...",
		"https://user:p@ss#word@host/f":                 "https://...",
		"user:p w@host":                                 "...",
		"http://127.0.0.1:80/t@v1/f":                    "http://127.0.0.1:80/t@v1/f",
		"https://host/v1/secret/fixtures_stable.tar.gz": "https://host/v1/[redacted]/fixtures_stable.tar.gz",
		"https://host/[redacted]/f.zip":                 "https://host/[redacted]/f.zip",
		"https://host/get/secret":                       "https://host/get/[redacted]",
		"https://host/8f3a9c1e.tar.gz":                  "https://host/[redacted]",
		"https://host/f.tar.gz;key=x":                   "https://host/[redacted]",
		"https://host/secret/ethereum/execution-specs/releases/download/tests%40v1.0.0/f.tar.gz": "https://host/[redacted]/ethereum/execution-specs/releases/download/tests%40v1.0.0/f.tar.gz",
		"enode://ab@127.0.0.1:30303?discport=0":                                                  "enode://ab@127.0.0.1:30303?discport=0",
		"tests@latest":                                                                           "tests@latest",
		"./a:b@c":                                                                                "./a:b@c",
		"what?.json":                                                                             "what?.json",
	} {
		require.Equal(t, want, redact.Argument(word), word)
	}
	require.Equal(t, "http://host:8551", redact.URL("token@host:8551?key=x"))
}

func TestAnEchoedSecretIsFoundInEveryEncoding(t *testing.T) {
	quoteJSON := func(text string) string {
		quoted, _ := json.Marshal(text)
		return strings.ReplaceAll(string(quoted), "/", `\/`)
	}
	encodings := []func(string) string{
		strings.Clone, url.QueryEscape, url.PathEscape, html.EscapeString, strconv.Quote, quoteJSON,
		func(text string) string { return url.QueryEscape(url.PathEscape(text)) },
		func(text string) string { return strconv.Quote(quoteJSON(text)) },
	}
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`Zq[ -~é€]{4,12}qZ`)
		password, key := secret.Draw(t, "password"), secret.Draw(t, "key")
		typed := url.URL{Scheme: "https", User: url.UserPassword("me", password), Host: "host", RawQuery: "k=" + url.QueryEscape(key)}
		address, err := redact.ParseURL(" " + typed.String())
		require.NoError(t, err)
		encode := rapid.SampledFrom(encodings).Draw(t, "encoding")
		for _, echo := range []string{password, key, base64.StdEncoding.EncodeToString([]byte("me:" + password))} {
			require.Regexp(t, `^saw [\\"]*\[redacted\](=|%(25)?3D)*[\\"]*\.$`, redact.InURL(address).Scrub("saw "+encode(echo)+"."))
		}
	})
}

func TestShortValuesLeaveWordsAlone(t *testing.T) {
	address, err := redact.ParseURL("me:pw@host/v1/longer-key?k=1&longer-key-2")
	require.NoError(t, err)
	require.Equal(t, "upward v1: me:[redacted] sent [redacted] 1 time, with [redacted]", redact.InURL(address).Scrub("upward v1: me:pw sent longer-key-2 1 time, with k=1"))
}
