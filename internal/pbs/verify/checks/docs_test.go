package checks_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"assay/internal/pbs/verify/checks"
	"assay/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite docs/pbs-checks.md from the catalog")

const docsHead = `# The checks of assay verify and assay run

<!-- Written by: go test ./internal/pbs/verify/checks -run Docs -update -->

%s

A check is SKIP if you did not give its source, and it then names the flag to give.
In a [local rig](scenarios.md#the-local-rig), the checks of the best bid, mux, min-bid, timing games and signatures use the relays' own records instead of the log.
*Inconclusive* and *anomaly* are kinds of WARN: see [the gate](pbs.md#the-gate).
` + "`assay checks --json`" + ` prints this table.

| Check | Tier | Source | Passes if | Otherwise |
|---|---|---|---|---|
`

func TestDocsMatchTheCatalog(t *testing.T) {
	var want strings.Builder
	fmt.Fprintf(&want, docsHead, checks.VerdictRule)
	for _, e := range checks.Catalog {
		fmt.Fprintf(&want, "| `%s` | %d | %s | %s | %s |\n", e.ID, e.Tier, e.Source, e.Title, e.Note)
	}
	path := filepath.Join(testenv.Root(), "docs", "pbs-checks.md")
	if *update {
		if err := os.WriteFile(path, []byte(want.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != want.String() {
		t.Errorf("%s is stale (%v): run this test with -update", path, err)
	}
}
