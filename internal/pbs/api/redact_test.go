package api_test

import (
	"strings"
	"testing"

	"assay/internal/pbs/api"
)

func TestRedactFindsSecretsThatWeWereNotTold(t *testing.T) {
	relay := "https://0x" + strings.Repeat("ab", 48) + "@relay:1"
	for text, want := range map[string]string{
		`Config { api_key: Some("hunter2"), port: 1 }`:         `Config { api_key: Some("[redacted]"), port: 1 }`,
		`Error("{\"password\": \"hunter2\"}")`:                 `Error("{\"password\": \"[redacted]\"}")`,
		`password=hun\ter2 next`:                               `password=[redacted] next`,
		`for url (https://rpc.example/v3/hunter2): os error 1`: `for url (https://rpc.example/[redacted]): os error 1`,
		`url="wss://me:hunter2@relay:1?id=hunter2" refused`:    `url="wss://me:[redacted]@relay:1?[redacted]" refused`,
		`at file:///app/index.js:3:9, for http://relay:1/`:     `at file:///app/index.js:3:9, for http://relay:1/`,
		`dial https://hunter2@rpc.example refused`:             `dial https://[redacted]@rpc.example refused`,
		relay: relay,
	} {
		if got := api.Redact(text, nil); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
