package checks_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/pbs/verify/checks"
	"assay/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite docs/pbs-checks.md from the catalog")

// docsHead has apostrophes for the backticks that a raw string cannot hold.
const docsHead = `# The checks of assay verify and assay run

<!-- Written by: go test ./internal/pbs/verify/checks -run Docs -update -->

Each line that 'assay verify' or 'assay run' prints has a result, a tier, the id of a check, and a message. Search this page for the id to see what the check requires. 'assay checks' prints the same list in your terminal, and 'assay checks --json' includes the rules.

| Result | Meaning |
|---|---|
| PASS | The condition of the check holds. |
| FAIL | The condition does not hold. |
| WARN | Something is worth a look, but does not fail the run. |
| WARN, marked *anomaly* | Something misbehaved. This fails the run, as a FAIL does. |
| WARN, marked *inconclusive* | The check had nothing to measure. This fails the run too. But if the cause is a service or file that could not be read, the run exits 2. |
| SKIP | The check did not run. If it needs a flag that you did not give, the message names the flag. |

Only checks of tier 1 can fail a run. Tiers 2 and 3 are for information, but a few of their checks move to tier 1 for a serious result, as noted below. [The gate](pbs.md#the-gate) has the exact rule for the exit code.

Some rules mention the [local rig](scenarios.md#the-local-rig), which is the small network that 'assay run' starts on your machine. A *fault* is a misbehaviour that you give one of its relays with '--fault'. An *enclave* is a Kurtosis devnet.
`

// docsSection has the checks whose ids match, unless an earlier section has them.
type docsSection struct{ ids, title, intro string }

var docsSections = []docsSection{
	{`^validators\.`, "Your validators", "These checks run only with --validators. [Check your validators](validators.md) shows how to use them."},
	{`^(setup|sources|thresholds)$`, "The run itself", "These checks say whether assay could do what you asked."},
	{`^(chain_|finality_|sync_|execution_|missed_)`, "The chain and the beacon node", "These checks say whether the network is healthy."},
	{`^(relay\.|payload_|proposer_)`, "Relays and payments", "With --validators, only payload_hash_match and relay.best_bid run, and they cover only your validators' slots."},
	{`^gloas\.`, "The Gloas fork", "These checks run only if some of the checked slots are in [Gloas](pbs.md#gloas)."},
	{`^(cb_running|cb_log_|config\.|mux\.|feature\.|signer\.)`, "Commit-Boost and its features",
		"Give Commit-Boost's config with --config, and assay checks that each feature it turns on was really used. " +
			"In a local rig, the checks of muxes, the min-bid, timing games and signatures use the relays' own records instead of the log, and so does relay.best_bid."},
	{`^cb_`, "Commit-Boost's metrics", "These checks use how much Commit-Boost's counters grew during the checked slots."},
	{`^sidecar\.`, "A sidecar in the local rig", "These checks run only in a local rig, where assay records the calls on both sides of the sidecar."},
	{`^fault\.`, "Faults in the local rig", "Each of these checks says whether the sidecar coped with one [fault](scenarios.md#faults)."},
}

var sourceNames = map[checks.Source]string{
	"beacon-api": "the beacon node", "relay-data-api": "the relays' Data API", "relay-logs": "the relay's log", "execution-rpc": "the execution client",
	"cb-logs": "Commit-Boost's log", "cb-prometheus": "Commit-Boost's metrics", "cb-signer-api": "Commit-Boost's signer", "cb-config": "Commit-Boost's config",
	"kurtosis-inspect": "the enclave's list of services", "local-rig": "the rig's record of calls", "run": "the whole run",
}

// codeWords are what the page sets as code: a setting, a flag, or a name with an underscore or a dot.
var codeWords = regexp.MustCompile(`get_header = "stream"|--fault [a-z0-9-]+|--gate tier1|--[a-z0-9][a-z0-9-]*|\b(sidecar\.[a-z]+|[a-z.]+_[a-z0-9_.]*[a-z0-9])`)

func markdown(text string) string { return codeWords.ReplaceAllString(text, "`$0`") }

func TestDocsMatchTheCatalog(t *testing.T) {
	bodies := make([]string, len(docsSections))
	for _, e := range checks.Catalog {
		i := slices.IndexFunc(docsSections, func(s docsSection) bool { return regexp.MustCompile(s.ids).MatchString(e.ID) })
		require.NotEqual(t, -1, i, "no section has %s", e.ID)
		require.Contains(t, sourceNames, e.Source)
		bodies[i] += fmt.Sprintf("\n### `%s`\n\nTier %d, based on %s. **Passes if** %s.\n\n- %s\n",
			e.ID, e.Tier, sourceNames[e.Source], markdown(e.Title), markdown(strings.ReplaceAll(e.Note, "\n", "\n- ")))
	}
	want := strings.ReplaceAll(docsHead, "'", "`")
	for i, section := range docsSections {
		want += fmt.Sprintf("\n## %s\n\n%s\n%s", section.title, markdown(section.intro), bodies[i])
	}
	path := filepath.Join(testenv.Root(), "docs", "pbs-checks.md")
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(want), 0o644))
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s is stale (%v): run this test with -update", path, err)
	}
}
