package profile_test

import (
	"encoding/hex"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"assay/internal/wirex/fixture"
	"assay/internal/wirex/network"
	"assay/internal/wirex/profile"
	"assay/internal/wirex/suite"
)

// generated has the genesis of each network in the built-in suite.
var generated = sync.OnceValues(func() (map[string]*fixture.Genesis, error) {
	all := map[string]*fixture.Genesis{}
	for _, entry := range suite.Entries() {
		if !strings.Contains(entry.ID, "::transactions[") && !strings.Contains(entry.ID, "::fork_transition[") {
			continue
		}
		test, err := entry.Generate()
		if err != nil {
			return nil, err
		}
		all[entry.Network] = test.Genesis
	}
	return all, nil
})

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func genesisOf(t *testing.T, name string) *fixture.Genesis {
	t.Helper()
	rules := must(network.Parse(name))(t)
	genesis := *must(generated())(t)[rules.Before.String()]
	genesis.Rules = &rules
	return &genesis
}

// layOut gives the layout and its folder.
func layOut(t *testing.T, client *profile.Profile, genesis *fixture.Genesis, syncLoopMillis uint) (*profile.Layout, string) {
	t.Helper()
	dir := t.TempDir()
	return must(client.LayOut(dir, genesis, 0, syncLoopMillis))(t), dir
}

func read(t *testing.T, dir, name string) string {
	t.Helper()
	return string(must(os.ReadFile(filepath.Join(dir, name)))(t))
}

// confinements are the settings that keep each client's listeners on loopback.
var confinements = map[string][]string{
	"besu":       {"--p2p-interface=", "--rpc-http-host="},
	"erigon":     {"--http.addr=", "--authrpc.addr=", "--private.api.addr=", "--netrestrict="},
	"ethereumjs": {"--rpcAddr=", "--rpcEngineAddr=", `"0.0.0.0" ? "`},
	"ethrex":     {"--p2p.addr=", "--http.addr=", "--authrpc.addr="},
	"geth":       {`ListenAddr = "`, "--http.addr=", "--authrpc.addr="},
	"nethermind": {"--Network.LocalIp=", "--JsonRpc.Host=", "--JsonRpc.EngineHost="},
	"nimbus-el":  {"--listen-address=", "--http-address=", "--engine-api-address="},
	"reth":       {"--addr=", "--http.addr=", "--authrpc.addr="},
}

var (
	ipAddress   = regexp.MustCompile(`\d+\.\d+\.\d+\.\d+`)
	portSetting = regexp.MustCompile(`(?i)port=(\d+)`)
)

func TestBuiltinsLayOutOnLoopback(t *testing.T) {
	for _, name := range profile.Catalog.Names() {
		t.Run(name, func(t *testing.T) {
			client, supported := must(profile.Catalog.Builtin(name))(t), 0
			for networkName, genesis := range must(generated())(t) {
				if client.Unsupported(genesis.Rules) != "" {
					continue
				}
				supported++
				layout, dir := layOut(t, client, genesis, 10)
				if !jsontext.Value(read(t, dir, "genesis.json")).IsValid() {
					t.Errorf("%s: the genesis is not JSON", networkName)
				}
				if secret := read(t, dir, "jwt.hex"); layout.Secret == [32]byte{} || secret != hex.EncodeToString(layout.Secret[:]) {
					t.Errorf("%s: the secret is %q", networkName, secret)
				}
				checkListeners(t, client, layout, dir)
			}
			if supported == 0 {
				t.Error("it supports no network")
			}
		})
	}
}

func checkListeners(t *testing.T, client *profile.Profile, layout *profile.Layout, dir string) {
	t.Helper()
	var ports []string
	for _, port := range layout.Vars.Ports {
		ports = append(ports, fmt.Sprint(port))
	}
	arguments := strings.Join(slices.Concat(layout.Init, layout.Run), "\n")
	for _, address := range ipAddress.FindAllString(arguments, -1) {
		if !net.ParseIP(address).IsLoopback() {
			t.Errorf("%s is not on loopback", address)
		}
	}
	for _, match := range portSetting.FindAllStringSubmatch(arguments, -1) {
		if !slices.Contains(ports, match[1]) {
			t.Errorf("%s is a fixed port", match[0])
		}
	}
	settings := arguments
	for name := range client.Files {
		settings += read(t, dir, name)
	}
	wanted := append([]string{filepath.Join(dir, "genesis.json"), filepath.Join(dir, "data"), layout.Vars.JWTSecret}, ports...)
	if len(confinements[client.Name]) == 0 {
		t.Error("the test does not know its listeners")
	}
	for _, setting := range confinements[client.Name] {
		wanted = append(wanted, setting+"127.0.0.")
	}
	for _, text := range wanted {
		if !strings.Contains(settings, text) {
			t.Errorf("the client is not told %s", text)
		}
	}
}

func TestUnsupported(t *testing.T) {
	for _, test := range []struct{ client, network, reason string }{
		{"reth", "Frontier", ""},
		{"reth", "Bogota", ""},
		{"reth", "ArrowGlacierToParisAtDiffC0000", "total difficulty"},
		{"besu", "AmsterdamToBogotaAtTime15k", "does not support Bogota"},
		{"besu", "AmsterdamBPOIncrease", ""},
		{"besu", "AmsterdamToBPOIncreaseAtTime15k", "after Amsterdam"},
		{"nimbus-el", "AmsterdamToAmsterdamBPODecreaseAtTime15k", "after Amsterdam"},
		{"erigon", "AmsterdamToBPOIncreaseAtTime15k", ""},
		{"ethrex", "London", "cannot run forks before Paris"},
		{"ethrex", "Paris", ""},
		{"nethermind", "ArrowGlacierToParisAtDiffC0000", "ethash seals"},
	} {
		rules := must(network.Parse(test.network))(t)
		got := must(profile.Catalog.Builtin(test.client))(t).Unsupported(&rules)
		if !strings.Contains(got, test.reason) || (got == "") != (test.reason == "") {
			t.Errorf("%s on %s: got %q, want %q", test.client, test.network, got, test.reason)
		}
	}
}

func TestNethermindSyncTimer(t *testing.T) {
	for millis, want := range map[uint]string{0: "", 10: "10"} {
		_, dir := layOut(t, must(profile.Catalog.Builtin("nethermind"))(t), genesisOf(t, "Paris"), millis)
		if got := lookUp(t, read(t, dir, "config.json"), "Sync/MultiSyncModeSelectorLoopTimerMs"); got != want {
			t.Errorf("for %d ms the timer is %q", millis, got)
		}
	}
}

// lookUp gives the JSON text at a path of keys, or nothing.
func lookUp(t *testing.T, document, path string) string {
	t.Helper()
	value := jsontext.Value(document)
	for key := range strings.SplitSeq(path, "/") {
		var object map[string]jsontext.Value
		if err := json.Unmarshal(value, &object); err != nil {
			t.Fatalf("%s, at %s: %v", path, key, err)
		}
		value = object[key]
	}
	return string(value)
}
