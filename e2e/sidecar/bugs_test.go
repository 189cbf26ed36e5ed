package sidecar_test

import (
	"bytes"
	"flag"
	"maps"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"assay/e2e/e2etest"
	"assay/internal/testenv"
	"assay/internal/verdict"
)

var whole = flag.Bool("whole", false, "run each seeded bug under the whole default command, and not only its own case")

// bugs has, for each bug of the reference sidecar, a case that must fail. A link is to a report of such a bug in a real sidecar.
var bugs = map[string]string{
	"values-compared-as-uint64": "choice.above-2-to-64",
	"values-compared-as-floats": "choice.one-wei-apart",
	"values-compared-as-text":   "choice.more-digits",
	"first-bid-wins":            "choice.order-low-middle-high",
	"min-bid-ignored":           "choice.under-min-bid",
	"min-bid-exclusive":         "choice.at-min-bid",
	"eight-relays-at-most":      "choice.16-bidders",
	"bid-cached-by-slot":        "choice.new-parent",
	"no-bid-is-an-error":        "choice.no-bids",
	"mux-ignored":               "choice.mux",

	"signature-unchecked":    "bid.wrong-signature",
	"key-taken-from-bid":     "bid.wrong-key",
	"mainnet-domain-taken":   "bid.domain-of-mainnet",
	"only-winner-verified":   "bid.two-best-forged",
	"parent-unchecked":       "bid.wrong-parent",
	"fork-unchecked":         "bid.wrong-fork",
	"timestamp-unchecked":    "bid.wrong-timestamp",
	"later-timestamp-taken":  "bid.later-timestamp",
	"zero-hash-taken":        "bid.zero-block-hash",
	"zero-value-taken":       "bid.zero-value",
	"empty-block-taken":      "bid.empty-block",
	"malformed-bid-panics":   "bid.null-header",
	"one-error-ends-auction": "bid.relay-answers-500",

	"block-hash-unchecked":   "payload.wrong-block-hash",
	"transactions-unchecked": "payload.wrong-transactions",
	"withdrawals-unchecked":  "payload.wrong-withdrawals",
	"blobs-unchecked":        "payload.missing-blob",
	"commitments-unchecked":  "payload.altered-last-commitment",
	"proof-count-unchecked":  "payload.missing-proof",
	"kzg-unchecked":          "payload.altered-proof",

	"no-retry":                   "delivery.retry-after-502",
	"block-to-first-bidder-only": "delivery.one-of-two-refuses",
	"block-needs-cached-bid":     "delivery.without-get-header",
	"second-submission-refused":  "delivery.same-block-again", // https://github.com/flashbots/mev-boost/issues/497
	"no-v1-fallback":             "delivery.v1-fallback",      // https://github.com/flashbots/mev-boost/pull/840
	"v1-fallback-loses-headers":  "delivery.v1-fallback",      // https://github.com/flashbots/mev-boost/issues/853
	"404-retried-without-end":    "delivery.404-on-both",
	"v2-always-accepted":         "delivery.always-400",
	"waits-for-losing-relays":    "delivery.slow-loser",
	"block-sent-in-turn":         "delivery.slow-loser",
	"no-payload-timeout":         "delivery.withheld",
	"header-timeout-for-blocks":  "delivery.slow-winner",

	"deposits-not-decoded":      "block.deposits", // https://github.com/flashbots/mev-boost/pull/322
	"field-renamed-in-block":    "block.exits",
	"requests-dropped-from-bid": "block.most-requests",
	"six-blobs-at-most":         "block.most-blobs",
	"small-reply-limit":         "block.large-payload",
	"one-proof-a-blob-in-fulu":  "block.one-blob",
	"accept-ignored":            "encoding.no-accept-header",
	"no-json-after-415":         "encoding.mixed-relays",

	"ssz-registrations-get-400":            "register.ssz",
	"ssz-registrations-passed-on-unread":   "register.ssz", // https://github.com/flashbots/mev-boost/issues/766
	"registrations-skip-mux-relays":        "register.mux", // https://github.com/Commit-Boost/commit-boost-client/pull/227
	"small-request-limit":                  "register.batch-of-10000",
	"last-part-of-batch-lost":              "register.batch-of-1001",
	"registrations-cached-by-key":          "register.changed",
	"gas-limit-overwritten":                "register.batch-of-1",
	"registrations-end-with-first-success": "register.slow-relay",
	"registrations-always-ok":              "register.all-relays-refuse",

	"status-always-ok":       "status.all-down",
	"status-of-first-relay":  "status.one-up",
	"malformed-path-taken":   "request.parent-short",
	"malformed-block-is-500": "request.block-truncated",

	"payload-timeout-for-bids": "time.all-relays-silent",
	"late-in-slot-ignored":     "time.late-in-slot",
	"bids-cut-short":           "time.slow-best-bid",
	"relays-asked-in-turn":     "time.all-relays-slow",
	"bid-held-back":            "time.added-latency",
	"memory-leak":              "time.resources",
	"connection-leak":          "time.resources",
}

// qualify runs the default command on the reference sidecar.
func qualify(t *testing.T, args ...string) (*verdict.Report, e2etest.Result) {
	t.Helper()
	testenv.Slow(t, "it takes over a minute")
	ran := e2etest.Run(t, "assay", append([]string{"run", "--sidecar-profile", referenceProfile(), "--json"}, args...)...)
	report, err := verdict.ReadReport(bytes.NewReader(ran.Stdout))
	require.NoError(t, err, ran.Stderr)
	return report, ran
}

func TestTheReferenceSidecarPassesEveryCase(t *testing.T) {
	report, ran := qualify(t)
	require.Zero(t, ran.Code, ran.Stderr)
	var passed []string
	for _, check := range report.Checks {
		if _, isCase := check.CaseData(); isCase && assert.Equal(t, verdict.Pass, check.Result, "%s: %s", check.ID, check.Detail) {
			passed = append(passed, check.ID)
		}
	}
	require.Subset(t, passed, slices.Collect(maps.Values(bugs)))
}

func TestEachSeededBugFailsItsCase(t *testing.T) {
	// A single case mostly waits for its timeouts.
	var running errgroup.Group
	if running.SetLimit(4); *whole {
		running.SetLimit(1)
	}
	for _, bug := range slices.Sorted(maps.Keys(bugs)) {
		running.Go(func() error {
			t.Run(bug, func(t *testing.T) {
				id, args := bugs[bug], []string{"--sidecar-arg=-bug=" + bug}
				if !*whole {
					args = append(args, "--case", "^"+regexp.QuoteMeta(id)+"$")
				}
				report, ran := qualify(t, args...)
				require.Equal(t, verdict.ExitFail, ran.Code, ran.Stderr)
				require.True(t, slices.ContainsFunc(report.Checks, func(c verdict.Check) bool { return c.ID == id && c.Result == verdict.Fail }), "%s did not fail:\n%s", id, ran.Stderr)
			})
			return nil
		})
	}
	require.NoError(t, running.Wait())
}
