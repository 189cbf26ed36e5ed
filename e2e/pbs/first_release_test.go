package pbs_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/e2e/e2etest"
	"assay/internal/verdict"
	"assay/internal/wirex"
)

// firstRelease is a copy of results that commit 27b37c1 wrote. Never write them anew.
type firstRelease struct {
	*testing.T
	dir string
}

func copyFirstRelease(t *testing.T) firstRelease {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/first-release")))
	return firstRelease{t, dir}
}

func (r firstRelease) read(name string) []byte {
	r.Helper()
	text, err := os.ReadFile(filepath.Join(r.dir, name))
	require.NoError(r, err)
	return text
}

func (r firstRelease) assay(code int, args ...string) []byte {
	r.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(r.Context(), "assay", append(args, "--json")...)
	cmd.Dir, cmd.Stderr = r.dir, &stderr
	stdout, err := cmd.Output()
	require.Equal(r, code, e2etest.ExitCode(err), "assay %v: %s", args, &stderr)
	require.NotContains(r, stderr.String(), "warning:")
	return stdout
}

func (r firstRelease) checks(text []byte) []verdict.Check {
	r.Helper()
	report, err := verdict.ReadReport(bytes.NewReader(text))
	require.NoError(r, err)
	return report.Checks
}

// requireSameResults allows the later report more checks, and other wording.
func (r firstRelease) requireSameResults(earlier, later []byte) {
	r.Helper()
	now := map[string]verdict.Result{}
	for _, check := range r.checks(later) {
		now[check.ID] = check.Result
	}
	for _, check := range r.checks(earlier) {
		require.Equal(r, check.Result, now[check.ID], check.ID)
	}
}

func TestTheFirstReleasesReportsOpenWhole(t *testing.T) {
	t.Parallel()
	r := copyFirstRelease(t)
	for name, code := range map[string]int{
		"wirex/report.json": 0, "shard-1/report.json": 0, "unresponsive/report.json": 1, "enclave/CB-Testnet.json": 0,
		"failed/report.json": 1, "batch/local.json": 0, "batch/batch-report.json": 0,
	} {
		require.JSONEq(t, string(r.read(name)), string(r.assay(code, "report", name)), name)
		r.assay(0, "diff", name, name)
	}
	report, err := verdict.ReadReport(bytes.NewReader(r.read("wirex/report.json")))
	require.NoError(t, err)
	passed := &report.Checks[0]
	require.NotEmpty(t, wirex.Transcripts(filepath.Join(r.dir, "wirex"), report)([]*verdict.Check{passed})[passed.ID], "a page gets the transcript of a pass from the journal")
	require.Contains(t, string(r.assay(1, "diff", "wirex", "unresponsive")), "the client did not answer")
	require.Contains(t, string(r.assay(1, "diff", "enclave", "failed")), `"id": "payload_hash_match"`)
}

func TestStoredResultsMayHaveAByteOrderMark(t *testing.T) {
	t.Parallel()
	r := copyFirstRelease(t)
	for _, name := range []string{"batch/batch-report.json", "batch/local.json", "batch/local.evidence.json"} {
		require.NoError(t, os.WriteFile(filepath.Join(r.dir, name), append([]byte("\ufeff"), r.read(name)...), 0o644))
	}
	r.assay(0, "report", "batch")
}

func TestTheFirstReleasesShardsMerge(t *testing.T) {
	t.Parallel()
	r := copyFirstRelease(t)
	merged := r.checks(r.assay(0, "merge", "shard-1", "shard-2"))
	require.ElementsMatch(t, slices.Concat(r.checks(r.read("shard-1/report.json")), r.checks(r.read("shard-2/report.json"))), merged)
}

func TestTheFirstReleasesBundlesReplay(t *testing.T) {
	t.Parallel()
	r := copyFirstRelease(t)
	r.requireSameResults(r.read("enclave/CB-Testnet.json"), r.assay(0, "verify", "--replay", "enclave/CB-Testnet.evidence.json"))
	r.requireSameResults(r.read("failed/report.json"), r.assay(1, "verify", "--replay", "failed/evidence.json"))
	r.requireSameResults(r.read("batch/local.json"), r.assay(0, "verify", "--replay", "batch/local.evidence.json"))
}

// The blocks of invalid_base_fee and invalid_transaction_nonce have changed since.
// One run of each is in the part of the journal that is kept, and one is not.
func TestTheFirstReleasesJournalResumes(t *testing.T) {
	t.Parallel()
	r := copyFirstRelease(t)
	whole := r.read("wirex/report.json")
	kept := bytes.Join(bytes.SplitAfter(r.read("wirex/journal.jsonl"), []byte("\n"))[:4], nil)
	require.NoError(t, os.WriteFile(filepath.Join(r.dir, "wirex/journal.jsonl"), kept, 0o644))

	r.requireSameResults(whole, r.assay(0, "wirex", "--resume", "wirex"))
	journal := r.read("wirex/journal.jsonl")
	require.True(t, bytes.HasPrefix(journal, kept), "finished results stay")
	require.Equal(t, 1+len(r.checks(whole)), bytes.Count(journal, []byte("\n")), "and do not run again")
}
