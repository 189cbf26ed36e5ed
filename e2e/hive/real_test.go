package hive_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/testenv"
	"assay/internal/wirex/client/hive"
)

// realHive runs Hive's own command in a checkout that has this repository's image
// where the manual puts it. The program is Hive with a backend that starts
// processes in place of containers, and finds geth and assay on PATH.
func realHive(t *testing.T, firstOnPath string, args ...string) (passed map[string]bool, printed string, err error) {
	t.Helper()
	program, checkout := testenv.Program(t, "hive/hive"), t.TempDir()
	folder, pattern := documented(t)
	simulator := filepath.Join(checkout, "simulators", folder)
	require.NoError(t, os.CopyFS(filepath.Join(checkout, "clients"), os.DirFS(testenv.Program(t, "hive/clients"))))
	require.NoError(t, os.CopyFS(filepath.Join(simulator, "hive"), os.DirFS(filepath.Join(repository, "hive"))))
	dockerfile, err := os.ReadFile(filepath.Join(repository, "Dockerfile"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(simulator, "Dockerfile"), dockerfile, 0o644))

	cmd := exec.CommandContext(t.Context(), program, append([]string{"--sim", pattern, "--client", "go-ethereum", "--loglevel", "2"}, args...)...)
	cmd.Dir, cmd.Env = checkout, append(os.Environ(), "PATH="+firstOnPath+":"+os.Getenv("PATH"))
	output, runErr := cmd.CombinedOutput()

	passed = map[string]bool{}
	suites, _ := filepath.Glob(filepath.Join(checkout, "workspace", "logs", "*-*.json"))
	for _, file := range suites {
		var suite struct {
			SimLog    string
			TestCases map[string]struct {
				Name             string
				SummaryResult    struct{ Pass bool }
				MultiTestContext bool
			}
		}
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(text, &suite))
		for _, test := range suite.TestCases {
			if !test.MultiTestContext {
				passed[test.Name] = test.SummaryResult.Pass
			}
		}
		log, _ := os.ReadFile(filepath.Join(filepath.Dir(file), suite.SimLog))
		output = append(output, log...)
	}
	return passed, string(output), runErr
}

func TestRealHive(t *testing.T) {
	gethFolder := filepath.Dir(testenv.Program(t, "geth"))
	t.Run("the built-in suite passes", func(t *testing.T) {
		passed, printed, err := realHive(t, gethFolder, "--sim.parallelism", "2", "--sim.limit", "::transactions")
		require.NoError(t, err, printed)
		require.True(t, passed[hive.RunTestName] && passed[oneTest+"-go-ethereum"], printed)
		require.Regexp(t, fmt.Sprintf(`PASS: %d passed, 0 failed`, len(passed)-1), printed)
		t.Logf("%d tests passed", len(passed)-1)
	})
	t.Run("a killed run fails", func(t *testing.T) {
		_, printed, err := realHive(t, killedOnce(t)+":"+gethFolder)
		require.Error(t, err, printed)
		require.Contains(t, printed, "1 test failed")
	})
}
