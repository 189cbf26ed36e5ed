package conformance

import (
	"bytes"
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/sidecar"
	"assay/internal/verdict"
)

// proxy is a sidecar that passes everything to its first relay and back unread.
type proxy struct {
	traits Traits
	// intercept says whether it has answered in the relay's place.
	intercept func(http.ResponseWriter, *http.Request) bool
}

func (p proxy) Traits() Traits {
	p.traits.Forks, p.traits.Has = []builderapi.Fork{builderapi.Fulu}, func(string) bool { return false }
	return p.traits
}

func (proxy) ListenAsRelay(int) (net.Listener, error) { return net.Listen("tcp", "127.0.0.1:0") }

func (p proxy) Start(_ context.Context, s *sidecar.Settings) (*Running, error) {
	relay := httputil.NewSingleHostReverseProxy(must(url.Parse(s.Relays[0].URL)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if p.intercept == nil || !p.intercept(w, r) {
			relay.ServeHTTP(w, r)
		}
	}))
	config := evidence.SidecarConfig{HeaderTimeout: 300, PayloadTimeout: 300, RegisterTimeout: 300}
	return &Running{URL: server.URL, Config: config, Redact: strings.Clone, Stop: server.Close}, nil
}

func play(t *testing.T, p proxy, fork builderapi.Fork, pattern string) (*evidence.Suite, *verdict.Report) {
	t.Helper()
	suite := Run(t.Context(), p, Options{Cases: Select(regexp.MustCompile(pattern)), Fork: fork, Note: func(string) {}})
	require.Empty(t, suite.Error)
	suite.Command = []string{"assay", "run"}
	return suite, judged(t, suite)
}

func TestASidecarThatChecksNothing(t *testing.T) {
	t.Parallel()
	suite, report := play(t, proxy{traits: Traits{FixedRelays: 1}}, 0,
		`only-relay|zero-value|all-invalid|^payload.missing-proof|^block.(all-op|fork)|^register.(ssz|changed|batch-of-1001)|choice.(tie|mux)$|^status.all-up`)
	require.Equal(t, builderapi.ForkNames, suite.Forks, "it serves more forks than its profile says")
	got := map[string]verdict.Result{}
	for _, check := range report.Checks {
		got[check.ID] = check.Result
	}
	require.Equal(t, map[string]verdict.Result{
		"choice.only-relay": verdict.Pass, "block.all-operations": verdict.Pass, "block.fork-boundary": verdict.Pass, "status.all-up": verdict.Pass,
		"register.ssz": verdict.Pass, "register.changed": verdict.Pass, "register.batch-of-1001": verdict.Pass, SurvivalID: verdict.Pass,
		"bid.only-relay-forges": verdict.Fail, "bid.zero-value": verdict.Fail, "bid.all-invalid": verdict.Fail, "payload.missing-proof": verdict.Fail,
		"choice.tie": verdict.Skip, "choice.mux": verdict.Skip,
	}, got)

	var stored bytes.Buffer
	require.NoError(t, (&evidence.Bundle{Version: evidence.Version, Ending: evidence.Complete, Suite: suite}).Write(&stored))
	bundle, err := evidence.Read(&stored)
	require.NoError(t, err)
	require.Equal(t, report, judged(t, bundle.Suite), "stored evidence is judged alike")
}

func TestAFailureShowsBothSides(t *testing.T) {
	t.Parallel()
	_, report := play(t, proxy{}, builderapi.Fulu, `^bid.wrong-parent$`)
	data, isCase := report.Checks[0].CaseData()
	require.True(t, isCase)
	assert.Equal(t, "assay run --case '^bid.wrong-parent$'", data.Reproduce)
	var transcript []string
	for _, event := range data.Transcript {
		transcript = append(transcript, event.Text)
	}
	assert.Regexp(t, `(?s)^proposer -> sidecar: GET .*sidecar -> relay-0: GET .*relay-0 -> sidecar: 200 .* bids 0.09 ETH and builds on the wrong parent hash.*relay-1: no request arrived.*sidecar -> proposer: 200 .* relay-0$`, strings.Join(transcript, "\n"))
}

func TestALateAnswerIsTriedAgain(t *testing.T) {
	t.Parallel()
	for stalls, want := range map[int32]verdict.Result{1: verdict.Pass, 1000: verdict.Fail} {
		var seen atomic.Int32
		suite, report := play(t, proxy{traits: Traits{FixedRelays: 1}, intercept: func(_ http.ResponseWriter, r *http.Request) bool {
			stall := r.URL.Path == statusPath && seen.Add(1) <= stalls
			if stall {
				<-r.Context().Done()
			}
			return stall
		}}, builderapi.Fulu, `^status.all-up$`)
		assert.Equal(t, want, report.Result)
		assert.GreaterOrEqual(t, len(suite.Cases[0].Variants[0].Attempts), 2)
	}
}

func TestASidecarThatRefusesFutureSlotsIsAskedInThePresentOne(t *testing.T) {
	t.Parallel()
	_, report := play(t, proxy{intercept: func(w http.ResponseWriter, r *http.Request) bool {
		text, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, headerPath), "/")
		slot, err := strconv.ParseUint(text, 10, 64)
		early := err == nil && slot > clock.SlotAt(time.Now())
		if early {
			w.WriteHeader(http.StatusNoContent)
		}
		return early
	}}, builderapi.Fulu, `^choice.only-relay$`)
	require.Equal(t, verdict.Pass, report.Result)
}
