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

// refused lists the failures, each of which must be a refusal with its reason.
func refused(t *testing.T, report *verdict.Report) (ids []string) {
	t.Helper()
	require.Empty(t, report.Errors)
	for _, r := range resultsOf(t, report) {
		if r.Result == verdict.Fail {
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
	require.LessOrEqual(t, report.Counts().Skipped, 40)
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

func TestGroupedCorpusPasses(t *testing.T) {
	require.Equal(t, verdict.Counts{Passed: 28}, assay(t, "wirex", "--input", corpus(t, "engine_x.tar.gz")).Counts())
}

func TestExternalGethAgreesWithTheEmbeddedOne(t *testing.T) {
	report := assay(t, "wirex", "--input", unpack(t, "shanghai", "prague", "paris"), gethFlag(t), "--client=embedded")
	require.Empty(t, report.Errors)
	require.NotEmpty(t, refused(t, report))
	require.Equal(t, verdicts(t, report, "embedded"), verdicts(t, report, "geth"))
}
