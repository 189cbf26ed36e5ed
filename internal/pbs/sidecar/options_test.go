package sidecar

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// given is a command line, with the text of its files.
type given struct {
	name, profile, configName, config string
	args                              []string
}

// find attaches, so that it needs no binary.
func (g given) find(t *testing.T) (*Binary, error) {
	t.Helper()
	write := func(name, text string) string {
		if text == "" {
			return ""
		}
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	choice := Choice{Name: g.name, ProfileFile: write("profile.yaml", g.profile), ConfigFile: write(g.configName, g.config), Args: g.args, Attach: "18550"}
	return choice.Find(t.Context(), io.Discard)
}

func wanted() *Settings {
	s := Example(Timing{LateInSlot: 700 * time.Millisecond, HeaderTimeout: 400 * time.Millisecond, PayloadTimeout: 500 * time.Millisecond})
	s.MinBid = 0.5
	return s
}

const ownProfile = "name: own\nreleases: [{oldest_fork: fulu, newest_fork: fulu}]\nrun: [serve]\n"

func TestTheJudgeGetsWhatTheSidecarReads(t *testing.T) {
	for want, g := range map[string]given{
		"500000000000000000 wei, 400ms 500ms 3s 2s, skip=false check=false":   {name: "mev-boost"},
		"500000000000000000 wei, 400ms 500ms 3s 700ms, skip=false check=true": {name: "commit-boost"},
		"70000000000000000 wei, 950ms 4s 3s 2s, skip=false check=true":        {name: "mev-boost", args: []string{"-min-bid", "1", "--min-bid=0.07", "-relay-check", "-request-timeout-getheader", "950", "-request-timeout-getpayload=4000"}},
		"0 wei, 950ms 4s 3s 2s, skip=false check=false":                       {profile: "name: stock\nextends: mev-boost\nrun: [-addr, '{{.Host}}:{{.ListenPort}}']"},
		"50000000000000000 wei, 400ms 500ms 3s 2s, skip=true check=false":     {profile: "name: x\nextends: mev-boost\nenv: {MIN_BID_ETH: '0.05', SKIP_RELAY_SIGNATURE_CHECK: '1'}"},
		"200000000000000000 wei, 400ms 500ms 3s 2s, skip=false check=false":   {profile: "name: x\nextends: mev-boost\nsettings: {min_bid_eth: 0.1}", args: []string{"-min-bid=0.2"}},
		"500000000000000000 wei, 950ms 500ms 3s 1.9s, skip=false check=false": {profile: "name: x\nextends: commit-boost\nsettings: {timeout_get_header_ms: 950, relay_check: false}"},
		"70000000000000008 wei, 950ms 4s 1s 2s, skip=false check=true":        {configName: "cb.toml", config: "[pbs]\nmin_bid_eth = '0.07'\ntimeout_register_validator_ms = 1000"},
		"0 wei, 900ms 4s 3s 1.5s, skip=false check=false":                     {configName: "mb.yml", config: "timeout_get_header_ms: 900\nlate_in_slot_time_ms: 1500"},
		"60000000000000000 wei, 750ms 4s 3s 2s, skip=false check=true":        {configName: ".env", config: "export MIN_BID_ETH=0.06\nRELAY_STARTUP_CHECK=true\nRELAY_TIMEOUT_MS_GETHEADER=\"750\" # ms"},
		"0 wei, 800ms 2s 3s 2s, skip=false check=false":                       {profile: ownProfile + "settings: {timeout_get_header_ms: 800, timeout_get_payload_ms: 2000}"},
	} {
		t.Run(want, func(t *testing.T) {
			b, err := g.find(t)
			require.NoError(t, err)
			s := wanted()
			// The second time must change nothing, since Start settles again.
			for range 2 {
				require.NoError(t, b.Settle(s))
				wei := b.MinBidWei(s)
				require.Equal(t, want, fmt.Sprintf("%s wei, %s %s %s %s, skip=%t check=%t", wei.Dec(), s.HeaderTimeout, s.PayloadTimeout, s.RegisterTimeout, s.LateInSlot, s.SkipSigverify, s.RelayCheck))
			}
		})
	}
}

func TestMistakesAreRefusedWithoutQuotingSecrets(t *testing.T) {
	for want, g := range map[string]given{
		"cannot give -relay:":                    {name: "mev-boost", args: []string{"--relay=http://hunter22@127.0.0.1:1"}},
		"min_bid_eth: want an amount":            {name: "mev-boost", args: []string{"-min-bid=NaN"}},
		"from 1 to 60000":                        {name: "mev-boost", args: []string{"-request-timeout-getheader=0"}},
		`there is no setting "min_bid"`:          {profile: "name: x\nextends: mev-boost\nsettings: {min_bid: 1}"},
		"must know how long the sidecar waits":   {profile: ownProfile},
		"can't evaluate field Port2":             {profile: "name: x\nextends: mev-boost\nextra_args: ['{{.Port2}}']"},
		"is the profile of x":                    {name: "commit-boost", profile: "name: x\nextends: mev-boost"},
		`needs an "oldest_fork"`:                 {profile: "name: x\nextends: mev-boost\nreleases: [{newest_fork: fulu}]"},
		"line 2, column":                         {configName: "cb.toml", config: "[pbs]\nkey = 1hunter22"},
		"pbs.timeout_get_header_ms: want":        {configName: "cb.toml", config: "[pbs]\ntimeout_get_header_ms = 'hunter22'"},
		"relays.frequency_get_header_ms: want a": {configName: "cb.toml", config: "[[relays]]\nfrequency_get_header_ms = 'hunter22'"},
		"want a YAML mapping":                    {configName: "mb.yaml", config: "hunter22"},
		"line 1 is not NAME=value":               {configName: "mb.env", config: "KEY='hunter22"},
		"the file has no relays":                 {configName: "mb.env", config: "KEY=hunter22"},
		"takes no config in that format":         {name: "mev-boost", configName: "cb.toml", config: "[pbs]"},
	} {
		t.Run(want, func(t *testing.T) {
			_, err := g.find(t)
			require.ErrorContains(t, err, want)
			require.NotContains(t, err.Error(), "hunter22")
		})
	}
}

func TestAnOwnConfigKeepsItsNumbersAndNamesTheRest(t *testing.T) {
	b, err := given{configName: "cb.toml", config: `chain = "Mainnet"
[pbs]
rpc_url = "http://127.0.0.1:1"
wait_all_registrations = false
validator_registration_batch_size = "100"
[[relays]]
url = "http://127.0.0.1:2"
enable_timing_games = true
frequency_get_header_ms = 300
[[relays]]
headers = { X-Api-Key = "hunter22" }
[[mux]]
loader = { url = "http://127.0.0.1:3" }
`}.find(t)
	require.NoError(t, err)
	require.Equal(t, []string{"chain", "mux", "pbs.rpc_url", "relays.headers", "relays.url"}, b.LeftOut())
	s := wanted()
	require.NoError(t, b.Settle(s))
	require.True(t, s.PlaysTimingGames())
	script, err := b.script(*s)
	require.NoError(t, err)
	require.Contains(t, script, "wait_all_registrations = false\nvalidator_registration_batch_size = 100\n")
	require.Contains(t, script, "url = \"http://first\"\nenable_timing_games = true\nfrequency_get_header_ms = 300\n\n")
	require.Contains(t, script, "url = \"http://second\"\nEND_OF_FILE")
}

func TestNoTextOfAnOwnConfigReachesTheSidecar(t *testing.T) {
	const taint = "tainted"
	profile, err := Profiles.Builtin("commit-boost")
	require.NoError(t, err)
	keys := append([]string{"pbs.rpc_url", "relays.url", "relays.id", "mux.loader", "signer.url", "pbs." + taint}, profile.Keeps...)
	for _, option := range allOptions() {
		keys = append(keys, cmp.Or(profile.Reads[option].Key, "pbs.host"))
	}
	values := []any{1, 900, true, "", "5", "http://" + taint, "1\n" + taint + " = 1", []string{taint}, map[string]string{"url": taint}}
	rapid.Check(t, func(rt *rapid.T) {
		config := map[string]map[string]any{"pbs": {"relay_check": true}, "relays": {}, "mux": {}, "signer": {}}
		for _, key := range rapid.SliceOfN(rapid.SampledFrom(keys), 1, 4).Draw(rt, "keys") {
			table, name, _ := strings.Cut(key, ".")
			config[table][name] = rapid.SampledFrom(values).Draw(rt, key)
		}
		text, err := toml.Marshal(config)
		require.NoError(rt, err)
		b, err := given{configName: "cb.toml", config: string(text)}.find(t)
		if err != nil {
			require.NotContains(rt, err.Error(), taint)
			return
		}
		s := wanted()
		require.NoError(rt, b.Settle(s))
		script, err := b.script(*s)
		require.NoError(rt, err)
		require.NotContains(rt, script, taint)
	})
}

func TestTheRerunFlagsHideSecrets(t *testing.T) {
	b, err := given{name: "mev-boost", args: []string{"-api-key", "hunter22", "-push=http://user:swordfish@127.0.0.1:1", "-min-bid=0.1"}}.find(t)
	require.NoError(t, err)
	flags := strings.Join(b.Flags(), " ")
	require.Contains(t, flags, "--sidecar mev-boost --attach 18550 --sidecar-arg=-api-key --sidecar-arg=[redacted] ")
	require.Contains(t, flags, "--sidecar-arg=-min-bid=0.1")
	require.NotContains(t, flags, "swordfish")
}
