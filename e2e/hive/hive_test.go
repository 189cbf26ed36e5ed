package hive_test

import (
	"errors"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"assay/internal/verdict"
	"assay/internal/wirex/client/hive"
	"assay/internal/wirex/client/hive/hivetest"
)

const (
	oneTest     = "built-in::transactions[fork_Shanghai]"
	onlyOneTest = "HIVE_TEST_PATTERN=id:" + oneTest
)

var geth = hivetest.Config{Clients: []hivetest.Client{hivetest.Geth("go-ethereum")}}

func isLending(r *http.Request) bool { return strings.Contains(r.URL.Path, "/register/") }

// wantTest checks a test's result, and that its details hold each of the texts.
func wantTest(t *testing.T, results *hivetest.Results, name string, pass bool, texts ...string) hivetest.Test {
	t.Helper()
	test, found := results.Named(name)
	if !found || !test.Ended || test.Pass != pass || test.Context {
		t.Errorf("test %q: got %+v, want a counted one with pass %t", name, test, pass)
	}
	for _, text := range texts {
		if !strings.Contains(test.Details, text) {
			t.Errorf("the details of %q lack %q:\n%s", name, text, test.Details)
		}
	}
	return test
}

// counted lists the tests that Hive's viewer counts, the run's own aside.
func counted(results *hivetest.Results) []string {
	var names []string
	for _, test := range results.Tests {
		if !test.Context && test.Name != hive.RunTestName {
			names = append(names, test.Name)
		}
	}
	slices.Sort(names)
	return names
}

func TestBuiltInSuite(t *testing.T) {
	const parallelism, someTests = 5, `::(transactions|invalid_state_root).fork_(Berlin|Paris|Shanghai|Cancun|Prague|Osaka|Am.*dam)\]`
	// The first tests wait for each other, which only so many workers get past.
	var arrived atomic.Int32
	together := make(chan struct{})
	config := geth
	config.Before = func(r *http.Request) error {
		if isLending(r) {
			if arrived.Add(1) == parallelism {
				close(together)
			}
			select {
			case <-together:
			case <-r.Context().Done():
			}
			return r.Context().Err()
		}
		return nil
	}
	// A loaded machine must not turn a slow sync into a failure.
	run := newSimulation(t, config, []string{"HIVE_PARALLELISM=5", "HIVE_TEST_PATTERN=" + someTests}, "--wirex-verdict-grace=0")
	results := run.run(verdict.ExitPass)

	var checks []verdict.Check
	var skipped []string
	for _, check := range run.report().Checks {
		// Hive's client may follow another revision of a fork that is still changing.
		if strings.Contains(check.ID, "Amsterdam") {
			skipped = append(skipped, "SKIP "+check.ID)
		} else {
			checks = append(checks, check)
		}
	}
	if want := 9; len(skipped) != 2 || len(checks) != want || len(counted(&results)) != want {
		t.Errorf("%d checks and %d tests in Hive, want %d of each", len(checks), len(counted(&results)), want)
	}
	borrowers := map[string]int{}
	for _, check := range checks {
		test := wantTest(t, &results, check.ID, true, "PASS: "+check.Detail)
		if len(test.Nodes) == 0 {
			t.Errorf("%s has no client", test.Name)
		}
		for _, node := range test.Nodes {
			borrowers[node.ID]++
			if !node.Running || node.Lendings != 1 {
				t.Errorf("%s: its client was lent %d times, and running at the end is %t", test.Name, node.Lendings, node.Running)
			}
		}
	}
	wantTest(t, &results, hive.RunTestName, true, skipped...)
	if len(borrowers) >= len(checks) {
		t.Errorf("%d clients served %d tests, so none was shared", len(borrowers), len(checks))
	}
	if results.MostBorrowing > parallelism {
		t.Errorf("%d tests ran at once, want at most %d", results.MostBorrowing, parallelism)
	}
	if !results.Green() || len(results.Refusals) > 0 {
		t.Errorf("green is %t, with refusals %q", results.Green(), results.Refusals)
	}
	t.Logf("%d tests on %d clients", len(checks), results.Started)
}

func TestPatternSelectsTestsOnEachExecutionClient(t *testing.T) {
	config := hivetest.Config{Clients: []hivetest.Client{
		hivetest.Geth("go-ethereum_a"), {Name: "lighthouse-bn", Roles: []string{"beacon"}}, hivetest.Geth("go-ethereum_b"),
	}}
	env := []string{`HIVE_TEST_PATTERN=wirex/TRANSACTIONS\[fork_(paris|shanghai)\]`, "HIVE_SYNC_LOOP_INTERVAL_MS=25"}
	results := newSimulation(t, config, env).run(verdict.ExitPass)
	want := []string{
		"built-in::transactions[fork_Paris]-go-ethereum_a", "built-in::transactions[fork_Paris]-go-ethereum_b",
		oneTest + "-go-ethereum_a", oneTest + "-go-ethereum_b",
	}
	if got := counted(&results); !slices.Equal(got, want) {
		t.Fatalf("Hive has %q, want %q", got, want)
	}
	if results.MostBorrowing != 1 {
		t.Errorf("%d tests ran at once, want 1", results.MostBorrowing)
	}
	node := wantTest(t, &results, want[3], true).Nodes[0]
	if interval := node.Variables["HIVE_SYNC_LOOP_INTERVAL_MS"]; node.Client != "go-ethereum_b" || interval != "25" {
		t.Errorf("the test ran on %s, with the interval %q", node.Client, interval)
	}
}

func TestFlagsOutrankTheEnvironment(t *testing.T) {
	env := []string{"HIVE_TEST_PATTERN=nothing", "HIVE_SYNC_LOOP_INTERVAL_MS=25", "HIVE_PARALLELISM=4"}
	results := newSimulation(t, geth, env, `--sim.limit=transactions.fork_(Paris|Shanghai)`, "--wirex-sync-loop-interval=7", "-n1").run(verdict.ExitPass)
	test := wantTest(t, &results, oneTest+"-go-ethereum", true)
	if len(test.Nodes) != 1 || test.Nodes[0].Variables["HIVE_SYNC_LOOP_INTERVAL_MS"] != "7" || results.MostBorrowing != 1 {
		t.Errorf("%d tests ran at once, and one on %+v", results.MostBorrowing, test.Nodes)
	}
}

func TestFailingClientShowsRed(t *testing.T) {
	// On another chain id, geth refuses the signature of every transaction.
	faulty := hivetest.Geth("faulty")
	faulty.Overrides = map[string]string{"HIVE_CHAIN_ID": "5"}
	config := hivetest.Config{Clients: []hivetest.Client{faulty, hivetest.Geth("sound")}}
	results := newSimulation(t, config, []string{onlyOneTest}).run(verdict.ExitFail)

	failed := wantTest(t, &results, oneTest+"-faulty", false, "FAIL rejected: ", "Reproduce: ./hive --sim assay --client faulty --sim.buildarg modes=full --sim.limit", "devp2p")
	if len(failed.Nodes) == 0 || slices.ContainsFunc(failed.Nodes, func(node hivetest.Node) bool { return !node.Running }) {
		t.Errorf("the failed test's clients were gone before it ended: %+v", failed.Nodes)
	}
	wantTest(t, &results, oneTest+"-sound", true)
	wantTest(t, &results, hive.RunTestName, true, "1 passed, 1 failed")
}

func TestClientThatWillNotStartShowsRed(t *testing.T) {
	// geth refuses forks that are out of order.
	broken := hivetest.Geth("broken")
	broken.Overrides = map[string]string{"HIVE_FORK_HOMESTEAD": "7"}
	results := newSimulation(t, hivetest.Config{Clients: []hivetest.Client{broken}}, []string{onlyOneTest}).run(verdict.ExitNoVerdict)

	const owner = "start broken on Shanghai"
	wantTest(t, &results, oneTest+"-broken", false, "COULD NOT RUN setup: ", "terminated unexpectedly", owner)
	if test := wantTest(t, &results, owner, false); len(test.Nodes) != 1 {
		t.Errorf("the owner has %d clients, want the one with the log", len(test.Nodes))
	}
	wantTest(t, &results, hive.RunTestName, false, "ERROR client broken")
}

func TestRefusedLendingIsNotChargedToTheClient(t *testing.T) {
	config := geth
	config.Before = func(r *http.Request) error {
		if isLending(r) {
			return errors.New("out of order")
		}
		return nil
	}
	results := newSimulation(t, config, []string{onlyOneTest}).run(verdict.ExitNoVerdict)
	wantTest(t, &results, oneTest+"-go-ethereum", false, "COULD NOT RUN setup: ", "out of order")
}

func TestRunThatProvesNothingShowsRed(t *testing.T) {
	for name, c := range map[string]struct {
		config    hivetest.Config
		env, args []string
		want      string
	}{
		"no test matches":     {config: geth, env: []string{"HIVE_TEST_PATTERN=other-suite/"}, want: "no blockchain test matches"},
		"bad pattern":         {config: geth, env: []string{"HIVE_TEST_PATTERN=("}, want: "--sim.limit"},
		"bad variable":        {config: geth, env: []string{"HIVE_PARALLELISM=-2"}, want: "HIVE_PARALLELISM"},
		"missing input":       {config: geth, args: []string{"--input", t.TempDir() + "/absent.json"}, want: "absent.json"},
		"every test skipped":  {config: geth, env: []string{onlyOneTest}, args: []string{"--wirex-min-blocks=9"}, want: "SKIP " + oneTest},
		"unknown client":      {config: geth, args: []string{"--client", "embedded"}, want: "one of Hive's clients: go-ethereum"},
		"no execution client": {want: "eth1"},
	} {
		t.Run(name, func(t *testing.T) {
			results := newSimulation(t, c.config, c.env, c.args...).run(verdict.ExitNoVerdict)
			wantTest(t, &results, hive.RunTestName, false, c.want, "tested nothing")
			if len(results.Tests) != 1 {
				t.Errorf("Hive has %d tests, want only the run's", len(results.Tests))
			}
		})
	}
}

func TestCollectOnlyListsWithoutASuite(t *testing.T) {
	run := newSimulation(t, geth, []string{"HIVE_TEST_PATTERN=collectonly:id:" + oneTest})
	run.start()
	if results := run.wait(verdict.ExitPass); len(results.Suites) > 0 || run.stdout.String() != oneTest+"\n" {
		t.Errorf("suites %+v, and the list %q", results.Suites, run.stdout.String())
	}
}

// signalled sends a signal while the first test is about to use its client.
func signalled(t *testing.T, signal os.Signal, wantExit int) hivetest.Results {
	t.Helper()
	reached, sent := make(chan struct{}), make(chan struct{})
	announce := sync.OnceFunc(func() { close(reached) })
	config := geth
	config.Before = func(r *http.Request) error {
		if isLending(r) {
			announce()
			<-sent
		}
		return nil
	}
	run := newSimulation(t, config, nil)
	run.start()
	ended := make(chan hivetest.Results)
	go func() { ended <- run.wait(wantExit) }()
	select {
	case <-ended:
		t.Fatal("the run ended before it used a client")
	case <-reached:
	}
	if err := run.cmd.Process.Signal(signal); err != nil {
		t.Error(err)
	}
	close(sent)
	return <-ended
}

func TestInterruptedRunEndsItsSuiteRed(t *testing.T) {
	results := signalled(t, os.Interrupt, verdict.ExitNoVerdict)
	wantTest(t, &results, hive.RunTestName, false, "cut short")
	if !results.Tidy() {
		t.Errorf("suites %+v, with %d clients left running", results.Suites, results.Running)
	}
}

func TestKilledRunLeavesATestForHiveToFail(t *testing.T) {
	results := signalled(t, os.Kill, -1)
	if test, found := results.Named(hive.RunTestName); !found || test.Ended {
		t.Errorf("the run's test is %+v, want it open", test)
	}
}
