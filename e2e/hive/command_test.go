// Package hive_test runs the assay command as a simulator of a stand-in for Hive.
package hive_test

import (
	"bytes"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/e2e/e2etest"
	"assay/internal/verdict"
	"assay/internal/wirex/client/hive/hivetest"
)

func TestMain(m *testing.M) { e2etest.Main(m, nil) }

// simulation is one run of assay wirex under a stand-in.
type simulation struct {
	t      *testing.T
	server *hivetest.Server
	cmd    *exec.Cmd
	stdout bytes.Buffer
}

func newSimulation(t *testing.T, config hivetest.Config, env []string, args ...string) *simulation {
	t.Helper()
	s := &simulation{t: t, server: hivetest.Start(t, config)}
	s.cmd = exec.CommandContext(t.Context(), "assay", append([]string{"wirex", "--mode=full", "--json"}, args...)...)
	// Hive always sets these three, and its defaults are these.
	s.cmd.Env = append(os.Environ(), "HIVE_SIMULATOR="+s.server.URL, "HIVE_PARALLELISM=1", "HIVE_TEST_PATTERN=")
	s.cmd.Env = append(s.cmd.Env, env...)
	s.cmd.Stdout, s.cmd.Stderr = &s.stdout, t.Output()
	return s
}

func (s *simulation) start() {
	s.t.Helper()
	require.NoError(s.t, s.cmd.Start())
}

func (s *simulation) wait(wantExit int) hivetest.Results {
	s.t.Helper()
	err := s.cmd.Wait()
	if s.cmd.ProcessState.ExitCode() != wantExit {
		s.t.Errorf("the command ended with %v, want exit code %d", err, wantExit)
	}
	return s.server.Results()
}

// run also checks that the suite ended and left no client running.
func (s *simulation) run(wantExit int) hivetest.Results {
	s.t.Helper()
	s.start()
	results := s.wait(wantExit)
	if !results.Tidy() {
		s.t.Errorf("suites %+v, with %d clients left running", results.Suites, results.Running)
	}
	return results
}

func (s *simulation) report() *verdict.Report {
	s.t.Helper()
	report, err := verdict.ReadReport(&s.stdout)
	require.NoError(s.t, err)
	return report
}
