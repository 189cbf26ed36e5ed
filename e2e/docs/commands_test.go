package docs_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"assay/internal/pbs/pbstest"
	"assay/internal/testenv"
)

func rowFor(line string) int {
	return slices.IndexFunc(rows, func(r row) bool {
		start, open := strings.CutSuffix(r.line, "…")
		return line == r.line || open && strings.HasPrefix(line, start)
	})
}

func TestEachRowIsInTheManual(t *testing.T) {
	used := map[int]bool{}
	for _, p := range readManual(t) {
		for _, c := range p.commands {
			used[rowFor(c.line)] = true
		}
	}
	for i, r := range rows {
		assert.True(t, used[i], "no page shows: %s", r.line)
	}
}

// TestCommands runs each page's commands in order, in a folder of its own.
func TestCommands(t *testing.T) {
	pages := readManual(t)
	for _, name := range slices.Sorted(maps.Keys(pages)) {
		p := pages[name]
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, p)
			for _, c := range p.commands {
				t.Run(c.line, func(t *testing.T) { d.try(t, c) })
			}
		})
	}
}

// desk is a reader's working folder. Its PATH has only what a command has asked
// for, so that none reaches this machine's Docker or Kurtosis.
type desk struct {
	dir string
	env []string
	// lacks is set once a command was skipped for want of a program or data, as later ones may need its files.
	lacks bool
}

func newDesk(t *testing.T, p *page) *desk {
	t.Helper()
	d := &desk{dir: t.TempDir()}
	d.env = []string{"HOME=" + d.dir, "PATH=" + filepath.Join(d.dir, "bin")}
	d.linkProgram(t, "assay")
	for name, text := range p.files {
		require.NoError(t, os.WriteFile(filepath.Join(d.dir, name), []byte(text), 0o600))
	}
	return d
}

// startNetwork serves one command. Its chain does not grow, so after some minutes assay would rightly find it stalled.
func (d *desk) startNetwork(t *testing.T) {
	t.Helper()
	network := pbstest.Start(pbstest.Options{Relays: []pbstest.Flavour{pbstest.Flashbots}})
	t.Cleanup(network.Close)
	network.Advance(300)
	d.env = append(d.env, "BEACON="+network.Beacon.URL, "RELAY="+network.Relays[0].URL, "EXECUTION="+network.Execution.URL, "FEE_RECIPIENT="+pbstest.FeeRecipient.Hex())
}

func (d *desk) try(t *testing.T, c command) {
	t.Helper()
	i := rowFor(c.line)
	require.NotEqual(t, -1, i, "add a row for this command, with its exit code or the reason why it cannot run")
	r := rows[i]
	if strings.Contains(c.line, "$BEACON") {
		d.startNetwork(t)
	}
	if _, args, found := strings.Cut(" "+c.line, " assay "); found && !strings.HasPrefix(c.line, "./hive ") && (r.cannot != "" || r.program != nil) {
		// Flags and their values are parsed before help is given.
		assert.Contains(t, d.run(t, "assay "+args+" --help", 0), "Usage:")
	}
	if r.cannot != "" {
		t.Skip("not run: ", r.cannot)
	}
	if r.program != nil {
		r.program(t, d)
	}
	if d.lacks {
		t.Skip("an earlier command of the page was skipped")
	}
	d.lacks = true
	for _, provide := range r.needs {
		provide(t, d)
	}
	d.lacks = false
	if r.inClone {
		d = &desk{dir: testenv.Root(), env: os.Environ()}
	}
	output := d.run(t, c.line+" "+r.narrow, r.exit)
	assert.Regexp(t, r.prints, output)
	if r.omits != "" {
		assert.NotContains(t, output, r.omits)
	}
	for line := range strings.Lines(c.shown) {
		assert.Regexp(t, shownPattern(line), output, "the page shows other output")
	}
}

func (d *desk) run(t *testing.T, line string, wantExit int) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-c", line)
	cmd.Dir, cmd.Env = d.dir, d.env
	output, err := cmd.CombinedOutput()
	require.Equal(t, wantExit, cmd.ProcessState.ExitCode(), "%v\n%s", err, output)
	return string(output)
}

var digits = regexp.MustCompile(`\d+`)

// shownPattern lets numbers and spacing differ, since they depend on the machine's load. "…" is any text.
func shownPattern(line string) string {
	pattern := regexp.QuoteMeta(strings.Join(strings.Fields(line), " "))
	return strings.NewReplacer(" ", " +", "…", ".*").Replace(digits.ReplaceAllString(pattern, `\d+`))
}

// link puts a file on the desk, under each name.
func (d *desk) link(t *testing.T, target string, names ...string) {
	t.Helper()
	for _, name := range names {
		path := filepath.Join(d.dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		if err := os.Symlink(target, path); !os.IsExist(err) {
			require.NoError(t, err)
		}
	}
}

func (d *desk) linkProgram(t *testing.T, name string) {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		testenv.Missing(t, "%s is absent: install it with your package manager (%v)", name, err)
	}
	d.link(t, path, "bin/"+name)
}

// need puts something on the desk that a command takes for granted.
type need func(*testing.T, *desk)

func realGeth(t *testing.T, d *desk) {
	t.Helper()
	d.link(t, testenv.GoTool(t, "geth"), "bin/geth", "build/bin/geth", "geth-old")
}

func realEthereumJS(t *testing.T, d *desk) {
	t.Helper()
	path := filepath.Join(testenv.Root(), "tools", "ethereumjs", "node_modules", ".bin", "ethereumjs")
	if _, err := os.Stat(path); err != nil {
		testenv.Missing(t, "EthereumJS is not installed: run npm ci --ignore-scripts --prefix tools/ethereumjs")
	}
	d.link(t, path, "bin/ethereumjs")
	d.linkProgram(t, "node")
}

func realMevBoost(t *testing.T, d *desk) {
	t.Helper()
	d.link(t, testenv.Program(t, "mev-boost"), "mev-boost", "bin/mev-boost")
}

func realCommitBoost(t *testing.T, d *desk) {
	t.Helper()
	d.link(t, testenv.Program(t, "commit-boost-v0.10.0"), "bin/commit-boost")
}

// wholeSuite provides the program for a command that runs every test or case, which only CI has time for.
func wholeSuite(program need) need {
	return func(t *testing.T, d *desk) {
		t.Helper()
		onlyInCI(t, d)
		program(t, d)
	}
}

func onlyInCI(t *testing.T, _ *desk) {
	t.Helper()
	testenv.Slow(t, "it takes over ten seconds")
}

func commitBoostConfig(t *testing.T, d *desk) {
	t.Helper()
	config := fmt.Sprintf("chain = \"Hoodi\"\n[pbs]\nmin_bid_eth = 0.05\n[[relays]]\nurl = \"http://%s@127.0.0.1:1\"\n", relayKey)
	require.NoError(t, os.WriteFile(filepath.Join(d.dir, "cb-config.toml"), []byte(config), 0o600))
}

// relayKey is the generator of BLS12-381's G1, which is a valid public key.
const relayKey = "0x97f1d3a73197d7942695638c4fa9ac0fc3688c4f9774b905a14e3a3f171bac586c55e83ff97a1aeffb3af00adb22c6bb"

func namespaceTools(t *testing.T, d *desk) {
	t.Helper()
	if output, err := exec.CommandContext(t.Context(), "unshare", "-rn", "ip", "link").CombinedOutput(); err != nil {
		t.Skipf("this system gives no network namespace: %v %s", err, output)
	}
	for _, name := range []string{"unshare", "sh", "ip"} {
		d.linkProgram(t, name)
	}
}

// mockGitHub serves the desk's fixtures.tar.gz as the release tests@v20.0.0.
func mockGitHub(t *testing.T, d *desk) {
	t.Helper()
	routes := http.NewServeMux()
	routes.HandleFunc("/ethereum/execution-specs/releases/download/tests@v20.0.0/fixtures.tar.gz", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, filepath.Join(d.dir, "fixtures.tar.gz"))
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	d.env = append(d.env, "GITHUB_SERVER_URL="+server.URL, "GITHUB_API_URL="+server.URL)
}

func jq(t *testing.T, d *desk) {
	t.Helper()
	d.linkProgram(t, "jq")
}

// corpus is two folders of release v5.4.0: go-ethereum passes one, and fails tests of the other.
func corpus(t *testing.T, d *desk) {
	t.Helper()
	if testing.Short() {
		t.Skip("it reads a corpus")
	}
	archive := filepath.Join(d.dir, "fixtures.tar.gz")
	if _, err := os.Stat(archive); err == nil {
		return
	}
	unpacked := t.TempDir()
	for _, args := range [][]string{
		{"-xzf", testenv.Shared(t, "corpus/blockchain.tar.gz"), "-C", unpacked, "fixtures/blockchain_tests/shanghai/eip3855_push0", "fixtures/blockchain_tests/paris/eip7610_create_collision"},
		{"-czf", archive, "-C", unpacked, "fixtures"},
	} {
		output, err := exec.CommandContext(t.Context(), "tar", args...).CombinedOutput()
		require.NoError(t, err, string(output))
	}
}
