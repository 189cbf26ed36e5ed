package html_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/pbs/pbstest"
	"assay/internal/verdict"
)

func TestEachOfAnOperatorsProposalsHasARow(t *testing.T) {
	t.Parallel()
	n := pbstest.Start(pbstest.Options{Relays: []pbstest.Flavour{pbstest.Flashbots}})
	defer n.Close()
	n.Propose(pbstest.Proposal{Short: pbstest.BidStep})
	n.Miss(1)
	n.Propose(pbstest.Proposal{Local: true, Recipient: pbstest.Builder})
	n.Advance(2)
	dir := t.TempDir()
	validators, path := filepath.Join(dir, "validators.txt"), filepath.Join(dir, "page.html")
	require.NoError(t, os.WriteFile(validators, []byte("1,2,3"), 0o600))
	assay(t, verdict.ExitFail, "verify", "--beacon", n.Beacon.URL, "--relay", n.Relays[0].URL, "--execution", n.Execution.URL,
		"--validators", validators, "--fee-recipient", pbstest.FeeRecipient.Hex(), "--slots", "1..5", "--html", path)
	page := newTab(t)
	page.open(path)
	rows := page.texts("#proposals tbody tr")
	require.Len(t, rows, 3)
	for i, want := range []string{`from a relay.*promised 0.05 ETH underpaid paid 0 ETH, which is 0.05 ETH short`, `missed\s*no block`, `built locally.*was not taken.*wrong`} {
		require.Regexp(t, "(?s)"+want, rows[i])
	}
	require.Equal(t, []string{"1 failed", "2 failed", "3 failed"}, page.texts(".slot.FAIL"))
	require.Regexp(t, `validators.paid \S+ promised 0.05 ETH and paid 0 ETH`, page.text(".slot-details"))
	page.openFolds()
	require.NotRegexp(t, ` \d{16,}\b|undefined`, page.text("main"))
	requireFitsAPhone(t, page)
}
