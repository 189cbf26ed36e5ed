package kurtosis_test

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"assay/internal/pbs/devnet/kurtosis"
	"assay/internal/testenv"
)

func TestSamples(t *testing.T) {
	for name, want := range map[string]struct {
		services, ports int
		sources         []string
	}{
		"inspect_composed_testnet.txt": {6, 22, []string{"beacon cl-1-lighthouse-reth http://127.0.0.1:32781"}},
		"inspect_mev_flashbots.txt":    {22, 32, []string{"relay mev-relay-api http://127.0.0.1:62929", "beacon cl-1-lighthouse-geth http://127.0.0.1:62873"}},
		"inspect_stopped_service.txt":  {2, 1, []string{"relay mev-relay-helix stopped", "beacon cl-1-lighthouse-geth http://127.0.0.1:32811"}},
	} {
		text, err := os.ReadFile(testenv.Shared(t, "samples/pbs/"+name))
		if err != nil {
			t.Fatal(err)
		}
		services, err := kurtosis.ParseInspect(string(text))
		ports := 0
		for _, service := range services {
			ports += len(service.Ports)
		}
		var sources []string
		for _, source := range kurtosis.Enclave("E").Sources(services) {
			address := "stopped"
			if !source.Stopped {
				address = source.API.String()
			}
			sources = append(sources, fmt.Sprint(source.Role, " ", source.Name, " ", address))
		}
		if err != nil || len(services) != want.services || ports != want.ports || !slices.Equal(sources, want.sources) {
			t.Errorf("%s: got %d services, %d ports and %q (%v)", name, len(services), ports, sources, err)
		}
	}
}

const head = "WARN[0000] a newer version is out\nName:     E\nStatus:   RUNNING\n\n==== Files Artifacts ====\nUUID   Name\n" +
	"0123456789ab   commit-boost-config   X\n\n==== User Services ====\nUUID   Name   Ports   Status\n"

func TestAnyTableIsReadBack(t *testing.T) {
	name := rapid.StringMatching(`[a-z][a-z0-9-]{0,20}`)
	rapid.Check(t, func(t *rapid.T) {
		var want []kurtosis.Service
		text := head
		for range rapid.IntRange(1, 5).Draw(t, "services") {
			service := kurtosis.Service{Name: name.Draw(t, "name"), Ports: map[string]kurtosis.Port{}}
			var cells []string
			for i, id := range rapid.SliceOfNDistinct(name, 0, 4, rapid.ID).Draw(t, "ports") {
				port := kurtosis.Port{Private: 4000 + i, Public: rapid.SampledFrom([]string{"", "127.0.0.1:1", "http://127.0.0.1:2"}).Draw(t, "public")}
				service.Ports[id] = port
				cells = append(cells, strings.TrimSuffix(fmt.Sprintf("%s: %d/tcp -> %s", id, port.Private, port.Public), " -> "))
			}
			if cells == nil {
				cells = []string{"<none>"}
			}
			status := rapid.SampledFrom([]string{"RUNNING", "\x1b[32mRUNNING\x1b[0m", "STOPPED", "UNKNOWN"}).Draw(t, "status")
			service.Running = strings.Contains(status, "RUNNING")
			text += fmt.Sprintf("0123456789ab   %s   %s   %s\n", service.Name, cells[0], status)
			for _, cell := range cells[1:] {
				text += "                  " + cell + "   \n"
			}
			want = append(want, service)
		}
		text = strings.ReplaceAll(text, "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end"))
		if got, err := kurtosis.ParseInspect(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v (%v), want %v", got, err, want)
		}
	})
}

func TestOtherOutputIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"":                         "not recognised",
		`{"services": []}`:         "not recognised",
		"Name: E\nStatus: STOPPED": "the enclave is STOPPED",
		head + "0123456789ab   cl-1-a   http=4000   RUNNING": `has the port "http=4000"`,
	} {
		if _, err := kurtosis.ParseInspect(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
