package wirex_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/testenv"
	"assay/internal/verdict"
)

func corpus(tb testing.TB, name string) string {
	tb.Helper()
	if testing.Short() {
		tb.Skip("a whole corpus is not short")
	}
	return testenv.Shared(tb, filepath.Join("corpus", name))
}

// unpack gives the folder of the corpus's blockchain tests.
func unpack(tb testing.TB, folders ...string) string {
	tb.Helper()
	dir := tb.TempDir()
	args := []string{"-xzf", corpus(tb, "blockchain.tar.gz"), "-C", dir}
	for _, folder := range folders {
		args = append(args, "fixtures/blockchain_tests/"+folder)
	}
	require.NoError(tb, exec.CommandContext(tb.Context(), "tar", args...).Run())
	return filepath.Join(dir, "fixtures", "blockchain_tests")
}

func gethFails(t *testing.T, name string) []string {
	t.Helper()
	text, err := os.ReadFile(corpus(t, name+".geth-fails.txt"))
	require.NoError(t, err)
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

// uncheckedDepositLayout is a rejection that go-ethereum gets right by accident. It
// does not check a deposit log's offsets and sizes, as EIP-6110 asks, and so
// notices only that the requests hash differs.
func uncheckedDepositLayout(r result) bool {
	return r.Class == "wrong-reason" && strings.Contains(r.Detail, "reads as INVALID_REQUESTS; expected BlockException.INVALID_DEPOSIT_EVENT_LAYOUT")
}

// refused lists the other failures, each of which must be a refusal with its reason.
func refused(t *testing.T, report *verdict.Report) (ids []string) {
	t.Helper()
	require.Empty(t, report.Errors)
	for _, r := range resultsOf(t, report) {
		for _, rejection := range r.Rejections {
			require.True(t, rejection.Checked, "%s: %s", r.ID, rejection.Reason)
		}
		if r.Result == verdict.Fail && !uncheckedDepositLayout(r) {
			require.Equal(t, "rejected", r.Class, "%s: %s\n%v", r.ID, r.Detail, r.Transcript)
			require.NotRegexp(t, "no reason|previously rejected", r.Detail, r.ID)
			ids = append(ids, r.Test)
		}
	}
	return ids
}

func TestBlockchainCorpusAgreesWithGethsOwnRunner(t *testing.T) {
	report := assay(t, "wirex", "--input", corpus(t, "blockchain.tar.gz"))
	require.Len(t, report.Checks, 14_344)
	require.ElementsMatch(t, gethFails(t, "blockchain"), refused(t, report))
	require.Equal(t, verdict.Counts{Passed: 14_217, Failed: 55 + 40, Skipped: 32}, report.Counts())
}

// This fill predates two of Amsterdam's system contracts, which geth misses first.
func TestRejectionsForAnotherReasonFail(t *testing.T) {
	report := assay(t, "wirex", "--input", corpus(t, "amsterdam.tar.gz"), "--sim.limit", "block_access_lists_invalid")
	require.Len(t, report.Checks, 27)
	for _, r := range resultsOf(t, report) {
		require.Equal(t, "wrong-reason", r.Class)
		require.Contains(t, r.Rejections[0].Reason, "empty system contract")
	}
}

func TestFixturesThatContradictThemselves(t *testing.T) {
	for file, want := range map[string]string{
		"good": "", "wrong-exception": "wrong-reason", "dup-onefile": "accepted",
		"wrong-poststate": "bad-fixture", "wrong-poststatehash": "bad-fixture", "wrong-lastblockhash": "bad-fixture", "last-block-lost": "bad-fixture",
	} {
		report := assay(t, "wirex", "--input", testenv.Shared(t, "cases/fixtures/"+file+".json"))
		classes := ""
		for _, r := range resultsOf(t, report) {
			classes += r.Class
		}
		require.Equal(t, want, classes, file)
		require.Equal(t, want == "bad-fixture", report.ExitCode() == verdict.ExitNoVerdict, file)
	}
}

func TestEngineCorpusAgreesWithGethsOwnRunner(t *testing.T) {
	report := assay(t, "wirex", "--input", corpus(t, "engine.tar.gz"))
	require.Len(t, report.Checks, 1979)
	all, differences := verdicts(t, report, "embedded"), 0
	var want []string
	for _, id := range gethFails(t, "engine") {
		// geth's runner makes these calls. No block has the hash that they declare.
		if all[id] == "SKIP uncarriable" && strings.Contains(id, "extra_invalid_type_request") {
			differences++
		} else {
			want = append(want, id)
		}
	}
	require.Equal(t, 2, differences)
	require.ElementsMatch(t, want, refused(t, report))
}

func TestEngineModeAgreesWithGethsOwnRunner(t *testing.T) {
	report := assay(t, "wirex", "--mode", "engine", "--input", corpus(t, "engine.tar.gz"))
	var failed []string
	for _, r := range resultsOf(t, report) {
		if r.Result == verdict.Fail {
			failed = append(failed, r.Test)
		}
	}
	require.ElementsMatch(t, gethFails(t, "engine"), failed)
	require.Equal(t, verdict.Counts{Passed: 1231, Failed: 748}, report.Counts(), "it also runs what devp2p cannot carry")
}

func TestGroupedCorpusPasses(t *testing.T) {
	require.Equal(t, verdict.Counts{Passed: 28}, assay(t, "wirex", "--input", corpus(t, "engine_x.tar.gz")).Counts())
}

func TestExternalGethAgreesWithTheEmbeddedOne(t *testing.T) {
	report := assay(t, "wirex", "--input", unpack(t, "shanghai", "prague", "paris"), gethFlag(t), "--client=embedded")
	require.Empty(t, report.Errors)
	require.NotEmpty(t, refused(t, report))
	require.Equal(t, verdicts(t, report, "embedded"), verdicts(t, report, "geth"))
}

func TestAnEmptyStateIsNotSnapSynced(t *testing.T) {
	const id = "tests/frontier/validation/test_header.py::test_gas_limit_below_minimum[fork_Paris-blockchain_test-gas_limit_5000]"
	report := assay(t, "wirex", "--input", unpack(t, "frontier/validation"), "--mode", "snap", "--sim.limit", "id:"+id)
	require.Equal(t, map[string]string{id: "SKIP not-applicable"}, verdicts(t, report, "embedded"))
}
