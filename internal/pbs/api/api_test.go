package api_test

import (
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"assay/internal/pbs/api"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/pbstest"
)

func endpoint(tb interface{ Fatal(...any) }, address string) *api.Endpoint {
	e, err := api.NewEndpoint(address)
	if err != nil {
		tb.Fatal(err)
	}
	return e
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestPagingFindsEveryDelivery(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		network := pbstest.Start(pbstest.Options{Relays: []pbstest.Flavour{rapid.SampledFrom([]pbstest.Flavour{pbstest.Helix, pbstest.Flashbots}).Draw(t, "relay")}})
		defer network.Close()
		relay := network.Relays[0]
		first := rapid.Uint64Range(0, 300).Draw(t, "first")
		last := rapid.Uint64Range(first, 600).Draw(t, "last")
		// Each slot has no row, one, the same one twice, or two that differ.
		rows := rapid.SliceOfN(rapid.SampledFrom([][]int{{}, {0}, {0, 0}, {0, 1}}), 1, 7).Draw(t, "rows")
		limit := rapid.SampledFrom([]int{200, 100, 50, 5, 3}).Draw(t, "limit")
		want, got := map[evidence.Delivery]bool{}, map[evidence.Delivery]bool{}
		network.Change(func() {
			relay.MaxLimit = limit
			for slot := uint64(1); slot <= 500; slot++ {
				for _, block := range rows[int(slot)%len(rows)] {
					delivery := evidence.Delivery{Slot: slot, BlockHash: pbstest.PayloadHash(slot, block)}
					relay.Delivered = append(relay.Delivered, delivery)
					if first <= slot && slot <= last {
						want[delivery] = true
					}
				}
			}
		})
		err := api.Relay{Endpoint: endpoint(t, relay.URL)}.Deliveries(t.Context(), first, last, func(d evidence.Delivery) {
			if d.Slot >= first {
				got[d] = true
			}
		})
		if err != nil || !maps.Equal(got, want) {
			t.Fatalf("got %d deliveries (%v), want %d", len(got), err, len(want))
		}
	})
}

func TestAnAnswerThatIsNoPageIsAnError(t *testing.T) {
	for body, want := range map[string]string{
		fmt.Sprintf(`[{"slot":"900","block_hash":%q,"value":"1"}]`, pbstest.PayloadHash(1, 1)): "ignores the cursor",
		`[{"slot":"5"}]`:                  `no "block_hash"`,
		`<html></html>`:                   "unreadable",
		`[` + strings.Repeat(" ", 33<<20): "larger than the limit of 32 MiB",
	} {
		relay := api.Relay{Endpoint: endpoint(t, serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }))}
		if err := relay.Deliveries(t.Context(), 1, 10, func(evidence.Delivery) {}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %s", body, err, want)
		}
	}
}

func TestOnlyTheRelaysOwnWordsMeanUnregistered(t *testing.T) {
	network := pbstest.Start(pbstest.Options{Relays: []pbstest.Flavour{pbstest.Helix, pbstest.Flashbots}})
	defer network.Close()
	for _, server := range network.Relays {
		network.Change(func() { server.Unregistered[pbstest.Validator(1)], server.Throttle = true, 4 })
		relay := api.Relay{Endpoint: endpoint(t, server.URL)}
		for key, want := range map[evidence.Pubkey]string{pbstest.Validator(0): "true <nil>", pbstest.Validator(1): "false <nil>", "0x12": "false HTTP 400"} {
			registration, err := relay.Registration(t.Context(), key)
			if got := fmt.Sprintln(registration != nil, err); !strings.HasPrefix(got, want) {
				t.Errorf("%s, %s: got %s", server.Name, key, got)
			}
		}
	}
}

func TestCredentialsAreSentAndNeverQuoted(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		http.Error(w, "no route "+r.URL.String()+" for "+password, http.StatusNotFound)
	})
	e := endpoint(t, strings.Replace(address, "//", "//user:secret-1@", 1)+"/v3/secret-2/?k=secret-3")
	_, err := api.Beacon{Endpoint: e}.Syncing(t.Context())
	if want := "no route /v3/[redacted]/eth/v1/node/syncing?k=[redacted] for [redacted]"; err == nil || !strings.HasSuffix(err.Error(), want) || e.String() != address {
		t.Errorf("%s: got %v", e, err)
	}
}

func TestAProxyForADeadServiceIsNotAlive(t *testing.T) {
	for code, alive := range map[int]bool{200: true, 404: true, 429: true, 500: true, 502: false, 503: false, 504: false} {
		e := endpoint(t, serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }))
		if err := e.Probe(t.Context()); (err == nil) != alive {
			t.Errorf("%d: got %v", code, err)
		}
	}
}

func TestCloseDropsTheConnectionOfARefusedStream(t *testing.T) {
	closed := make(chan struct{})
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateClosed {
			close(closed)
		}
	}
	server.Start()
	defer server.Close()
	beacon := api.Beacon{Endpoint: endpoint(t, server.URL)}
	if err := beacon.Follow(t.Context(), func(api.Event) {}); err == nil {
		t.Fatal("a 404 passed for a stream")
	}
	beacon.Close()
	select {
	case <-closed:
	case <-time.After(10 * time.Second):
		t.Error("the connection is still open")
	}
}
