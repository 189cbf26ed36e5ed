package wirex_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"assay/e2e/e2etest"
	"assay/internal/launch"
	"assay/internal/testenv"
	"assay/internal/verdict"
)

func gethFlag(tb testing.TB) string {
	tb.Helper()
	return "--client=geth=" + testenv.GoTool(tb, "geth")
}

func TestMatrixOfThreeRealClients(t *testing.T) {
	dir := t.TempDir()
	report := assay(t, "wirex", "--mode=full", gethFlag(t), "--client=ethereumjs="+ethereumJS(t), "--client=embedded", "--output-dir", dir,
		"--sim.limit", `transactions.fork_(Shanghai|Prague|Osaka)|invalid_(first_block|excess_blob_gas).fork_Cancun`)
	require.Empty(t, report.Errors)
	require.Equal(t, verdicts(t, report, "embedded"), verdicts(t, report, "geth"))
	require.Equal(t, map[string]string{
		"built-in::transactions[fork_Shanghai]": "PASS ",
		"built-in::transactions[fork_Prague]":   "PASS ",
		"built-in::transactions[fork_Osaka]":    "SKIP unsupported",
		// It rejects the block, and still shows its child as the latest.
		"built-in::invalid_first_block[fork_Cancun]": "FAIL wrong-chain",
		// It names genesis as the last valid block, and not block 1.
		"built-in::invalid_excess_blob_gas[fork_Cancun]": "FAIL wrong-blame",
	}, verdicts(t, report, "ethereumjs"))
	for _, r := range resultsOf(t, report) {
		if r.Client == "ethereumjs" && r.Result != verdict.Skip {
			require.EqualValues(t, 68, r.EthVersion)
		}
	}
	summary, err := os.ReadFile(filepath.Join(dir, "summary.md"))
	require.NoError(t, err)
	require.Contains(t, string(summary), "| ` built-in::invalid_excess_blob_gas[fork_Cancun] ` | ` embedded, geth ` | ` ethereumjs (wrong-blame) ` |")
}

func TestGenesisAndAttach(t *testing.T) {
	printed, err := exec.CommandContext(t.Context(), "assay", "genesis", gethFlag(t), "--output-dir", filepath.Join(t.TempDir(), "a folder"),
		"--sim.limit", "id:invalid_state_root[fork_Prague]").Output()
	require.NoError(t, err)
	lines := strings.Split(string(printed), "\n")
	started, err := launch.Start(exec.Command("sh", "-c", "exec "+lines[1]))
	require.NoError(t, err)
	defer started.Kill()

	var output []byte
	require.Eventually(t, func() bool {
		output, err = exec.CommandContext(t.Context(), "sh", "-c", lines[3]).Output()
		return !bytes.Contains(output, []byte("connection refused"))
	}, e2etest.Patience, 100*time.Millisecond)
	require.NoError(t, err, string(output))
	require.Contains(t, string(output), "PASS: 1 passed")
}

// survivors lists the processes whose command line names a folder.
func survivors(t *testing.T, folder string) string {
	t.Helper()
	all, err := exec.CommandContext(t.Context(), "ps", "-A", "-ww", "-o", "args").Output()
	require.NoError(t, err)
	var named strings.Builder
	for line := range strings.Lines(string(all)) {
		if strings.Contains(line, folder) {
			named.WriteString(line)
		}
	}
	return named.String()
}

func TestAStoppedRunLeavesNothingAndResumes(t *testing.T) {
	// A wrapper that does not exec makes the client a grandchild.
	wrapper := filepath.Join(t.TempDir(), "wrapper")
	require.NoError(t, os.WriteFile(wrapper, []byte("#!/bin/sh\n'"+testenv.GoTool(t, "geth")+"' \"$@\"\nexit\n"), 0o755))
	args := []string{"wirex", "--mode=full", "--client=geth=" + wrapper, "-n1", "--sim.limit", `::transactions\[fork_[C-P]`}
	want := verdicts(t, assay(t, args...), "geth")

	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
		out, scratch := t.TempDir(), t.TempDir()
		cmd := exec.CommandContext(t.Context(), "assay", append(args, "--output-dir", out)...)
		cmd.Env = append(os.Environ(), "TMPDIR="+scratch)
		require.NoError(t, cmd.Start())
		var journal []byte
		require.Eventually(t, func() bool {
			journal, _ = os.ReadFile(filepath.Join(out, "journal.jsonl"))
			return bytes.Count(journal, []byte("\n")) > 5 && survivors(t, scratch) != ""
		}, e2etest.Patience, e2etest.Glance)
		require.NoError(t, cmd.Process.Signal(signal))
		code := e2etest.ExitCode(cmd.Wait())
		require.Eventually(t, func() bool {
			left, err := os.ReadDir(scratch)
			return err == nil && len(left) == 0 && survivors(t, scratch) == ""
		}, e2etest.Patience, e2etest.Glance)

		if signal == syscall.SIGINT {
			partial := readReport(t, out)
			require.True(t, partial.Partial && partial.Result == verdict.NoVerdict && code == verdict.ExitNoVerdict)
			require.Zero(t, partial.Counts().Failed, "an interrupted test is no failure")
		}
		require.Equal(t, want, verdicts(t, assay(t, "wirex", "--resume", out), "geth"))
		resumed, err := os.ReadFile(filepath.Join(out, "journal.jsonl"))
		require.NoError(t, err)
		require.True(t, bytes.HasPrefix(resumed, journal), "finished results stay")
		require.Equal(t, 1+len(want), bytes.Count(resumed, []byte("\n")), "and do not run again")
	}
}

// skipWithoutNamespaces is for a client that runs in a private network.
func skipWithoutNamespaces(t *testing.T) {
	t.Helper()
	if output, err := exec.CommandContext(t.Context(), "unshare", "-rn", "true").CombinedOutput(); err != nil {
		t.Skipf("needs a network namespace: %v: %s", err, output)
	}
}

func TestAClientInAPrivateNetwork(t *testing.T) {
	skipWithoutNamespaces(t)
	dir := t.TempDir()
	wrapper, described := filepath.Join(dir, "wrapper"), filepath.Join(dir, "private.yaml")
	require.NoError(t, os.WriteFile(wrapper, []byte("#!/bin/sh\n[ \"$1\" = --version ] || readlink /proc/self/ns/net > \"$0.network\"\nexec '"+testenv.GoTool(t, "geth")+"' \"$@\"\n"), 0o755))
	require.NoError(t, os.WriteFile(described, []byte("{name: private, extends: geth, private_network: true}"), 0o644))
	args := []string{"wirex", "--mode=full", "--client-profile", described, "--client=private=" + wrapper, "--sim.limit", `(transactions|invalid_state_root).fork_Prague`}
	require.Equal(t, map[string]string{
		"built-in::transactions[fork_Prague]":       "PASS ",
		"built-in::invalid_state_root[fork_Prague]": "PASS ",
	}, verdicts(t, assay(t, args...), "private"))
	theirs, err := os.ReadFile(wrapper + ".network")
	require.NoError(t, err)
	ours, err := os.Readlink("/proc/self/ns/net")
	require.NoError(t, err)
	require.NotContains(t, string(theirs), ours)

	// The limit is that of the user namespace made here, and goes with it.
	require.NoError(t, os.Remove(wrapper+".network"))
	forbidding := []string{"-r", "sh", "-c", `echo 0 > /proc/sys/user/max_net_namespaces && exec assay "$@"`, "sh"}
	output, err := exec.CommandContext(t.Context(), "unshare", append(forbidding, args...)...).CombinedOutput()
	require.Equal(t, verdict.ExitNoVerdict, e2etest.ExitCode(err), string(output))
	require.Contains(t, string(output), "private would listen on every interface")
	require.NoFileExists(t, wrapper+".network")
}
