package pbs_test

import (
	"bytes"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"assay/internal/verdict"
)

// carelessSidecar takes mev-boost's flags, and passes everything to its first
// relay and back unread. It is there to be caught.
func carelessSidecar() {
	value := func(name string) string {
		if i := slices.Index(os.Args, name); i > 0 {
			return os.Args[i+1]
		}
		return ""
	}
	// With a mux the relays are in a file.
	config, _ := os.ReadFile(value("-config"))
	relay, err := url.Parse(regexp.MustCompile(`http://[^,\s]+`).FindString(value("-relays") + " " + string(config)))
	if err != nil || relay.Host == "" {
		os.Exit(2)
	}
	proxy := httputil.NewSingleHostReverseProxy(relay)
	if os.Getenv("CARELESS") == "hang-up" {
		proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	}
	log.Fatal(http.ListenAndServe(value("-addr"), http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		asksForBid := strings.Contains(request.URL.Path, "/header/")
		switch bug := os.Getenv("CARELESS"); {
		case asksForBid && bug == "crash":
			log.SetFlags(0)
			log.Fatal("panic: out of patience")
		case asksForBid && bug == "slow":
			time.Sleep(300 * time.Millisecond)
		case strings.HasSuffix(request.URL.Path, "/validators") && bug == "drop-registration":
			dropLastRegistration(request)
		}
		// net/http closes a body once the answer starts, and a proxy that still reads it then cuts the answer short.
		body, _ := io.ReadAll(request.Body)
		request.Body = io.NopCloser(bytes.NewReader(body))
		proxy.ServeHTTP(w, request)
	})))
}

func dropLastRegistration(request *http.Request) {
	var batch []json.RawMessage
	if err := json.NewDecoder(request.Body).Decode(&batch); err != nil {
		log.Fatal(err)
	}
	body, err := json.Marshal(batch[:len(batch)-1])
	if err != nil {
		log.Fatal(err)
	}
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
}

func TestACarelessSidecarIsCaught(t *testing.T) {
	type finding struct {
		exit              int
		check, want, says string
	}
	sideBySide(t, map[string]finding{
		"cb-basic":                           {0, "sidecar.auctions", "PASS", ""},
		"cb-basic --fork deneb":              {0, "sidecar.auctions", "PASS", ""},
		"cb-multiple-relays":                 {1, "sidecar.auctions", "FAIL", "did not send getHeader to relay-1"},
		"cb-mux":                             {1, "mux.routing", "FAIL", "assigns that validator to mux node_1_to_helix"},
		"cb-min-bid":                         {1, "feature.min_bid", "FAIL", "under the min-bid"},
		"cb-basic --fault bad-signature:2..": {1, "fault.bad_signature", "FAIL", "not signed with the key"},
		"cb-basic --fault slow:2..":          {1, "fault.slow", "FAIL", "gave no answer"},
		"cb-basic --fault http-5xx:2..":      {1, "fault.http_5xx", "FAIL", "answered 500"},
	}, func(t *testing.T, args string, want finding) {
		t.Helper()
		run := runRig(t, args+" --window-slots 6 --sidecar mev-boost=careless")
		assert.NoError(t, hasCheck(run.report, want.check, verdict.Result(want.want), want.says), run.output)
		assert.Equal(t, want.exit, run.exit, run.output)
	})
}
