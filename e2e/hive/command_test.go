// Package hive_test runs the assay command as a simulator of a stand-in for Hive.
package hive_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	"assay/internal/cli"
	"assay/internal/verdict"
	"assay/internal/wirex/client/hive/hivetest"
)

// commandVariable makes the test binary the assay command.
const commandVariable = "ASSAY_TEST_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(commandVariable) != "" {
		os.Exit(cli.Main())
	}
	os.Exit(m.Run())
}

// simulation is one run of assay wirex under a stand-in.
type simulation struct {
	t      *testing.T
	server *hivetest.Server
	cmd    *exec.Cmd
	stdout bytes.Buffer
}

func newSimulation(t *testing.T, config hivetest.Config, env []string, args ...string) *simulation {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	s := &simulation{t: t, server: hivetest.Start(t, config)}
	s.cmd = exec.CommandContext(t.Context(), self, append([]string{"wirex", "--json"}, args...)...)
	// Hive always sets these three, and its defaults are these.
	s.cmd.Env = append(os.Environ(), commandVariable+"=1", "HIVE_SIMULATOR="+s.server.URL, "HIVE_PARALLELISM=1", "HIVE_TEST_PATTERN=")
	s.cmd.Env = append(s.cmd.Env, env...)
	s.cmd.Stdout, s.cmd.Stderr = &s.stdout, t.Output()
	return s
}

func (s *simulation) start() {
	s.t.Helper()
	if err := s.cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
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
	report := new(verdict.Report)
	if err := json.Unmarshal(s.stdout.Bytes(), report); err != nil {
		s.t.Fatalf("the report: %v", err)
	}
	return report
}
