package commitboost_test

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/holiman/uint256"
	"pgregory.net/rapid"

	"assay/internal/pbs/commitboost"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/pbstest"
	"assay/internal/pbs/sidecar"
)

var key = string(pbstest.Validator(0xbee))

var everything = `chain = { genesis_time_secs = {{ .Timestamp }}, path = "{{ .Network }}" }

[pbs]
port = {{ .Port }}
skip_sigverify = true # on purpose
extra_validation_enabled = true
min_bid_eth = 0.5

{{ range $index, $relay := .Relays }}
[[relays]]
id = "mev_relay_{{$index}}"
url = "{{ $relay }}"
enable_timing_games = true
get_header = "stream"
headers = { X-Api-Key = { file = "/config/key" }, Other = "inline-secret" }
{{- end }}

[[mux]]
id = "one"
validator_pubkeys = ["0x` + strings.ToUpper(key[2:]) + `"]
[[mux.relays]]
url = "http://` + key + `@poisoned:4040"

[signer.local.loader]
format = "teku"

[[modules]]
id = "M"
own_setting = 1

[logs.stdout]
level = "debug"
`

func argsFile(toml string) string {
	return "mev_params:\n  commit_boost_extra_files: {key: file-secret}\n  helix_relay_config: |\n    port: {{ .POSTGRES_PORT }}\n    header_stream: {admit_all: false}\n" +
		"  commit_boost_config: |\n    " + strings.ReplaceAll(toml, "\n", "\n    ")
}

func load(dir, name, text string, devnet bool) (*sidecar.Config, error) {
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		return nil, err
	}
	return commitboost.LoadConfig(path, devnet)
}

func TestAnArgsFileHoweverItIsSaved(t *testing.T) {
	want := evidence.Config{
		TimingGames: true, ExtraValidation: true, SkipSigverify: true, MinBid: *uint256.NewInt(5e17), Signer: true,
		Muxes:          []evidence.Mux{{ID: "one", Validators: []evidence.Pubkey{evidence.Pubkey(key)}, Relays: []string{"poisoned"}}},
		PoisonedRelays: []string{"poisoned"}, Stream: true, StreamRefused: true, SecretHeader: true, APIKeyFile: true,
	}
	text := argsFile(everything)
	for name, text := range map[string]string{"a.yml": text, "B.YAML": "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
		file, err := load(t.TempDir(), name, text, false)
		if err != nil || !reflect.DeepEqual(file.Features, want) || file.APIKey != "file-secret" || !slices.Contains(file.Secrets, "inline-secret") {
			t.Errorf("%s: got %+v (%v)", name, file, err)
		}
	}
}

func TestARealRelaysKeyIsNoPoison(t *testing.T) {
	if file, err := load(t.TempDir(), "cb.toml", everything, false); err != nil || file.Features.PoisonedRelays != nil {
		t.Errorf("got %+v (%v)", file, err)
	}
}

func TestAFeatureThatIsOffOrCommentedOut(t *testing.T) {
	file, err := load(t.TempDir(), "cb.toml", "[pbs]\n# skip_sigverify = true\nextra_validation_enabled = false\nmin_bid_eth = 0\n", true)
	if err != nil || !reflect.DeepEqual(file.Features, evidence.Config{}) {
		t.Errorf("got %+v (%v)", file, err)
	}
}

func TestMinBid(t *testing.T) {
	// 0.07 is not a binary fraction, and Commit-Boost multiplies it as one.
	for value, want := range map[string]uint64{`"0.07"`: 7e16, "0.07": 70000000000000008, "1": 1e18} {
		if file, err := load(t.TempDir(), "cb.toml", "[pbs]\nmin_bid_eth = "+value, true); err != nil || file.Features.MinBid.Uint64() != want {
			t.Errorf("%s: got %+v (%v)", value, file, err)
		}
	}
}

func TestUnknownKeys(t *testing.T) {
	for text, want := range map[string]evidence.UnknownKey{
		"min_bid_wei = 1":                   {Key: "pbs.min_bid_wei", Line: 2, Meant: "pbs.min_bid_eth"},
		"min_bid = 1":                       {Key: "pbs.min_bid", Line: 2, Meant: "pbs.min_bid_eth"},
		"Skip_Sigverify = true":             {Key: "pbs.Skip_Sigverify", Line: 2, Meant: "pbs.skip_sigverify"},
		"enable_timing_games = true":        {Key: "pbs.enable_timing_games", Line: 2, Meant: "relays.enable_timing_games"},
		"[metrics]\nskip_sigverify = true":  {Key: "metrics.skip_sigverify", Line: 3, Meant: "pbs.skip_sigverify"},
		"[[muxes]]\nid = 'a'":               {Key: "muxes", Line: 2, Meant: "mux"},
		"[logs]\nstdout = { lvel = 'x' }":   {Key: "logs.stdout.lvel", Line: 3, Meant: "logs.stdout.level"},
		"timeout_get_header_stream_ms = 10": {Key: "pbs.timeout_get_header_stream_ms", Line: 2},
		"inclusion_lists = true":            {Key: "pbs.inclusion_lists", Line: 2},
	} {
		file, err := load(t.TempDir(), "cb.toml", "[pbs]\n"+text, true)
		if err != nil || !reflect.DeepEqual(file.Features, evidence.Config{UnknownKeys: []evidence.UnknownKey{want}}) {
			t.Errorf("%s: got %+v (%v)", text, file, err)
		}
	}
}

func TestOneSlipInAFeaturesKeyIsAlwaysNamed(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		right := rapid.SampledFrom([]string{"skip_sigverify", "extra_validation_enabled", "min_bid_eth", "enable_timing_games", "validator_pubkeys"}).Draw(t, "key")
		at := rapid.IntRange(0, len(right)-1).Draw(t, "at")
		wrong := right[:at] + rapid.SampledFrom([]string{"", "-", "Q", right[at:at+1] + "z"}).Draw(t, "slip") + right[at+1:]
		text := argsFile(strings.Replace(everything, right, wrong, 1))
		above, _, _ := strings.Cut(text, wrong+" =")
		line := strings.Count(above, "\n") + 1
		file, err := load(dir, "args.yml", text, true)
		if err != nil || len(file.Features.UnknownKeys) != 1 || file.Features.UnknownKeys[0].Line != line || !strings.HasSuffix(file.Features.UnknownKeys[0].Meant, right) {
			t.Fatalf("%s on line %d: got %+v (%v)", wrong, line, file, err)
		}
	})
}

func TestABrokenConfigNamesItsLine(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"a.toml", "[pbs]\nport = \n", "line 2: "},
		{"a.toml", "[pbs]\n\nskip_sigverify = 'true'", "line 3: "},
		{"a.toml", "[pbs]\nport = 1\nport = 2", "line 3: "},
		{"a.toml", "[pbs]\nmin_bid_eth = -1", "line 2: min_bid_eth"},
		{"a.toml", "[pbs]\nmin_bid_eth = nan", "line 2: min_bid_eth"},
		{"a.toml", "[pbs]\n[[relays]]\nget_header = 'Stream'", "line 3: get_header"},
		{"a.toml", "[pbs]\n[[mux]]\nid = 'a'\nvalidator_pubkeys = ['0x12']", "line 4: mux a"},
		{"a.toml", "[pbs]\n[[mux]]\nid = 'a'\nvalidator_pubkeys = ['" + key + "']\n[[mux]]\nid = 'b'\nvalidator_pubkeys = ['" + key + "']", "line 7: mux b repeats"},
		{"a.toml", "", "no [pbs]"},
		{"a.toml", "[pbs]\nhost = " + strings.Repeat("[", 1<<20), "line 2: "},
		{"a.toml", strings.Repeat("#", 17<<20), "limit of 16 MiB"},
		{"a.yml", argsFile("[pbs]\nport = = 1"), "line 8: "},
		{"a.yml", "mev_params:\n\tx: 1", "line 2: "},
		{"a.yml", "```yaml\nmev_params:", "line 1: "},
		{"a.yml", "a: 1\n# caf\xe9", "line 2 is not UTF-8"},
		{"a.yml", "a: 1\nb: 2\na: 3", `line 3: the key "a" is already on line 1`},
		{"a.yml", "participants: []", "no mev_params.commit_boost_config"},
		{"a.json", "{}", "(.toml)"},
	} {
		if _, err := load(t.TempDir(), c.name, c.text, true); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60q: got %v, want %s", c.text, err, c.want)
		}
	}
}
