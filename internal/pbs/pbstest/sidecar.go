package pbstest

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/golang-jwt/jwt/v4"
)

// Sidecar has Commit-Boost's log and metrics. It serves no builder API.
type Sidecar struct {
	*Server
	Metrics *Server
	// Counters are by series, less the cb_pbs_ prefix.
	Counters map[string]int
	Scrapes  int
}

func newSidecar(n *Network) *Sidecar {
	s := &Sidecar{Counters: map[string]int{}}
	s.Server = n.serve("commit-boost-1-lighthouse-geth", http.NotFoundHandler())
	routes := http.NewServeMux()
	routes.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
		s.Scrapes++
		fmt.Fprint(w, "# TYPE cb_pbs_info gauge\ncb_pbs_info{version=\"0.11.0\"} 1\n# TYPE cb_pbs_relay_latency histogram\n")
		for _, series := range slices.Sorted(maps.Keys(s.Counters)) {
			fmt.Fprintf(w, "cb_pbs_%s %d\n", series, s.Counters[series])
		}
	})
	s.Metrics = n.serve(s.Name, routes)
	s.ports = []string{"http: 18550/tcp -> " + s.address(), "metrics: 9090/tcp -> " + s.Metrics.URL}
	s.log = []string{Line{Level: "INFO", Message: "starting PBS service", Fields: []Field{{"version", `"0.11.0"`}}}.Coloured()}
	return s
}

// HideMetrics takes the metrics port out of the enclave's table.
func (s *Sidecar) HideMetrics() { s.network.Change(func() { s.ports = s.ports[:1] }) }

// RelayStatus names a series of relay_status_code_total.
func RelayStatus(endpoint, code, relay string) string {
	return fmt.Sprintf(`relay_status_code_total{endpoint=%q,http_status_code=%q,relay_id=%q}`, endpoint, code, relay)
}

func (s *Sidecar) auction(slot uint64, bidders []*Relay) {
	validator := Validator(int(slot) % s.network.Validators)
	request := Request{ID: fmt.Sprint("request-", slot), Slot: slot, Validator: validator}
	lines := []Line{request.Line("INFO", "new request", Field{"ua", `"Lighthouse/v8.0.0"`}), request.Route("")}
	for i, relay := range bidders {
		lines = append(lines, request.Bid("received new header", relay.ID, relay.bid(slot)))
		submitted := "400"
		if i == len(bidders)-1 {
			lines, submitted = append(lines, request.Bid("auction winner", relay.ID, relay.bid(slot))), "202"
		}
		s.Counters[RelayStatus("submit_blinded_block", submitted, relay.ID)]++
		for _, endpoint := range []string{"get_header", "register_validator", "status"} {
			s.Counters[RelayStatus(endpoint, "200", relay.ID)]++
		}
		for _, bound := range []string{"0.05", "0.5", "+Inf"} {
			s.Counters[fmt.Sprintf(`relay_latency_bucket{endpoint="get_header",relay_id=%q,le=%q}`, relay.ID, bound)]++
		}
	}
	s.Counters[`beacon_node_status_code_total{endpoint="submit_blinded_block",http_status_code="202"}`]++
	for _, line := range lines {
		if s.network.Dir != "" {
			s.log = append(s.log, line.Coloured())
		}
	}
}

// The signer's one module, as the ethereum-package sets it up.
const (
	ModuleID     = "TEST_MODULE"
	ModuleSecret = "b3d1f5a4c8e2079b6d4f1a3c5e7b9d2f"
)

// newSigner lists its keys to a module that proves itself.
func newSigner(n *Network) *Server {
	refusals := 0
	routes := http.NewServeMux()
	routes.HandleFunc("GET /signer/v1/get_pubkeys", func(w http.ResponseWriter, r *http.Request) {
		claims := jwt.MapClaims{}
		_, err := jwt.NewParser(jwt.WithValidMethods([]string{"HS256"})).ParseWithClaims(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), claims,
			func(*jwt.Token) (any, error) { return []byte(ModuleSecret), nil })
		switch {
		case refusals >= 3:
			http.Error(w, "rate limited", http.StatusTooManyRequests)
		case err != nil || claims["module"] != ModuleID || claims["route"] != r.URL.Path || claims["exp"] == nil || claims["payload_hash"] != nil:
			refusals++
			http.Error(w, "unauthorized", http.StatusUnauthorized)
		default:
			fmt.Fprintf(w, `{"keys":%s}`, list(n.Validators, func(i int) string {
				return fmt.Sprintf(`{"consensus":%q,"proxy_bls":[],"proxy_ecdsa":[]}`, Validator(i))
			}))
		}
	})
	s := n.serve("cb-signer-1-lighthouse-geth", routes)
	s.ports = []string{"metrics: 9091/tcp", "signer: 20000/tcp -> " + s.URL}
	return s
}
