package hive_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/require"

	"assay/internal/verdict"
	"assay/internal/wirex/client/hive/hivetest"
)

const repository = "../.."

// documented gives the folder below simulators/, and the --sim pattern, that the manual names.
func documented(t *testing.T) (folder, pattern string) {
	t.Helper()
	manual, err := os.ReadFile(filepath.Join(repository, "docs", "hive.md"))
	require.NoError(t, err)
	found := regexp.MustCompile("(?s)`simulators/([\\w/]+)`.*?\\./hive --sim (\\S+)").FindStringSubmatch(string(manual))
	require.NotNil(t, found)
	return found[1], found[2]
}

func TestTheDocumentedCommandFindsTheSimulator(t *testing.T) {
	folder, pattern := documented(t)
	simulators, err := hivetest.Simulators(os.DirFS(repository), folder)
	require.NoError(t, err)
	require.Len(t, simulators, 1)
	require.Regexp(t, pattern+"$", simulators[0])
}

// asImage makes the simulation start as Hive starts the image.
func (s *simulation) asImage() *simulation {
	s.cmd.Path = filepath.Join(repository, "hive", "entrypoint.sh")
	s.cmd.Args = []string{s.cmd.Path}
	return s
}

func TestTheImageTakesItsBuildArguments(t *testing.T) {
	results := newSimulation(t, geth, []string{"HIVE_TEST_PATTERN=::transactions", "FORKS=Paris", "MODES=full", "FIXTURES="}).asImage().run(verdict.ExitPass)
	require.Equal(t, []string{"built-in::transactions[fork_Paris]-go-ethereum"}, counted(&results))
}

// killedOnce makes a folder with an assay that is killed in its first run.
func killedOnce(t *testing.T) string {
	t.Helper()
	assay, err := exec.LookPath("assay")
	require.NoError(t, err)
	dir := t.TempDir()
	script := "#!/bin/sh\nmkdir \"$0.ran\" 2>/dev/null && kill -KILL $$\nexec " + shellquote.Join(assay) + " \"$@\"\n"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "assay"), []byte(script), 0o755))
	return dir
}

func TestTheImageReportsThatAssayWasKilled(t *testing.T) {
	results := newSimulation(t, geth, []string{"PATH=" + killedOnce(t) + ":" + os.Getenv("PATH")}).asImage().run(137)
	wantTest(t, &results, "the run is complete", false, "crashed or was killed, with exit status 137")
}

func TestRerunNamesTheFailedClient(t *testing.T) {
	const limit = " --sim.limit 'id:" + oneTest + "'"
	faulty := hivetest.Geth("go-ethereum")
	faulty.Tag, faulty.Overrides = "nightly", map[string]string{"HIVE_CHAIN_ID": "5"}
	config := hivetest.Config{Clients: []hivetest.Client{faulty, hivetest.Geth("sound")}}
	rerunOf := func(run *simulation) string {
		run.run(verdict.ExitFail)
		for _, check := range run.report().Checks {
			if data, _ := check.TestData(); data.Reproduce != "" {
				return data.Reproduce
			}
		}
		return ""
	}

	config.Command = []string{"bin/hive", "-sim=eth/assay", "--sim.buildarg", "token=secret"}
	require.Equal(t, "bin/hive --sim eth/assay --client go-ethereum_nightly --sim.buildarg modes=full"+limit, rerunOf(newSimulation(t, config, []string{onlyOneTest})))

	config.Command = []string{"./hive", "--dev"}
	dev := newSimulation(t, config, []string{onlyOneTest})
	rerun := rerunOf(dev)
	require.Equal(t, "HIVE_SIMULATOR="+dev.server.URL+" assay wirex --client go-ethereum --mode=full"+limit, rerun)
	printed, _ := exec.CommandContext(t.Context(), "sh", "-c", rerun).Output()
	require.Contains(t, string(printed), "FAIL: 0 passed, 1 failed")
}
