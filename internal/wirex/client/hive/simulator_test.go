package hive

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ethereum/go-ethereum/crypto"

	"assay/internal/verdict"
	"assay/internal/wirex/client"
	"assay/internal/wirex/client/hive/hivetest"
	"assay/internal/wirex/fixture/fixturetest"
	"assay/internal/wirex/judge"
)

// bench is a simulator with one client, on a stand-in.
type bench struct {
	*source
	t      *testing.T
	server *hivetest.Server
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newBench(t *testing.T, before func(*http.Request) error) *bench {
	t.Helper()
	server := hivetest.Start(t, hivetest.Config{Clients: []hivetest.Client{hivetest.Geth("go-ethereum")}, Before: before})
	simulator, err := Open(t.Context(), Settings{URL: server.URL})
	must(t, err)
	return &bench{source: simulator.Sources()[0].(*source), t: t, server: server}
}

func (b *bench) start() *client.Instance {
	b.t.Helper()
	instance, err := b.Start(b.t.Context(), fixturetest.Generate("transactions[fork_Shanghai]").Genesis, 0)
	must(b.t, err)
	return instance
}

func (b *bench) finish(report *verdict.Report) *hivetest.Results {
	b.t.Helper()
	must(b.t, b.Finish(b.t.Context(), report))
	results := b.server.Results()
	if !results.Tidy() {
		b.t.Errorf("suites %+v, with %d clients left running", results.Suites, results.Running)
	}
	return &results
}

func newCheck(t *testing.T, id string, result verdict.Result, class judge.Class) verdict.Check {
	t.Helper()
	data, err := json.Marshal(verdict.TestData{Class: string(class)})
	must(t, err)
	return verdict.Check{ID: id, Tier: verdict.TierMust, Result: result, Detail: "why", Data: data}
}

func reportOf(checks ...verdict.Check) *verdict.Report { return &verdict.Report{Checks: checks} }

func TestStoppedClientOutlivesItsTest(t *testing.T) {
	b := newBench(t, nil)
	instance, check := b.start(), newCheck(t, "a", verdict.Pass, "")
	must(t, b.Using(t.Context(), check.ID, instance))
	instance.Release(true)
	if running := b.server.Results().Running; running != 1 {
		t.Errorf("%d clients run while the test is open, want 1", running)
	}
	must(t, b.Finished(t.Context(), &check))
	if running := b.server.Results().Running; running != 0 {
		t.Errorf("%d clients run after the test, want none", running)
	}
	if results := b.finish(reportOf(check)); !results.Green() || len(results.Tests) != 3 {
		t.Errorf("got %+v, want the run, the owner and the test, all passed", results.Tests)
	}
}

func TestATestThatIsRepeatedKeepsItsOneResult(t *testing.T) {
	b := newBench(t, nil)
	instance, check := b.start(), newCheck(t, "a", verdict.Pass, "")
	must(t, b.Using(t.Context(), check.ID, instance))
	must(t, b.Finished(t.Context(), &check))
	must(t, b.Using(t.Context(), check.ID, instance))
	instance.Release(true)
	if results := b.finish(reportOf(check)); !results.Green() || len(results.Tests) != 3 {
		t.Errorf("got %+v, want the run, the owner and the test, all passed", results.Tests)
	}
}

func TestOnlyVerdictsAreCounted(t *testing.T) {
	b := newBench(t, nil)
	used, skip := b.start(), newCheck(t, "skipped late", verdict.Skip, judge.Uncarriable)
	b.start() // This one is never used, and never stopped.
	must(t, b.Using(t.Context(), skip.ID, used))
	must(t, b.Finished(t.Context(), &skip))
	used.Release(true)
	results := b.finish(reportOf(skip, newCheck(t, "skipped", verdict.Skip, judge.TooShort), newCheck(t, "passed", verdict.Pass, "")))
	for _, test := range results.Tests {
		if counts := test.Name == RunTestName || test.Name == "passed"; !test.Pass || test.Context == counts {
			t.Errorf("%s: pass is %t, and counted is %t", test.Name, test.Pass, !test.Context)
		}
	}
}

// OnStandIn is for tests of the runner, which imports this package.
func OnStandIn(t *testing.T) (sources []client.Source, finish func(*verdict.Report) *hivetest.Results) {
	t.Helper()
	b := newBench(t, nil)
	return b.Sources(), b.finish
}

func TestFinishJudgesTheRun(t *testing.T) {
	pass := newCheck(t, "a", verdict.Pass, "")
	inconclusive := pass
	inconclusive.Inconclusive = true
	for name, c := range map[string]struct {
		report         *verdict.Report
		runPass, green bool
	}{
		"passed":        {reportOf(pass), true, true},
		"failed":        {reportOf(newCheck(t, "a", verdict.Fail, judge.Accepted)), true, false},
		"could not run": {reportOf(pass, newCheck(t, "b", verdict.Skip, judge.BadFixture)), true, false},
		"inconclusive":  {report: reportOf(inconclusive)},
		"empty":         {report: reportOf()},
		"partial":       {report: &verdict.Report{Checks: []verdict.Check{pass}, Partial: true}},
		"error":         {report: &verdict.Report{Checks: []verdict.Check{pass}, Errors: []verdict.Problem{{Source: "a.json"}}}},
	} {
		t.Run(name, func(t *testing.T) {
			results := newBench(t, nil).finish(c.report)
			if run, _ := results.Named(RunTestName); run.Pass != c.runPass || results.Green() != c.green {
				t.Errorf("green is %t, and the run's test %+v", results.Green(), run)
			}
		})
	}
}

func TestOutsideTextStaysOnItsLine(t *testing.T) {
	check := newCheck(t, "a\n-- b\xff", verdict.Fail, judge.Rejected)
	check.Detail = "no\nPASS: yes"
	test, found := newBench(t, nil).finish(reportOf(check)).Named("a\\n-- b\uFFFD")
	if want := "FAIL rejected: no\\nPASS: yes\n"; !found || test.Details != want {
		t.Errorf("got %+v, want the details %q", test, want)
	}
}

func TestResultThatHiveRefused(t *testing.T) {
	for name, refusals := range map[string]int32{"once": 1, "for good": 100} {
		t.Run(name, func(t *testing.T) {
			var refused atomic.Int32
			b := newBench(t, func(r *http.Request) error {
				if r.PathValue("test") == "2" && refused.Add(1) <= refusals {
					return errors.New("out of order")
				}
				return nil
			})
			check := newCheck(t, "a", verdict.Pass, "")
			if err := b.Finished(t.Context(), &check); err == nil {
				t.Error("Finished hid the refusal")
			}
			err := b.Finish(t.Context(), reportOf(check))
			results := b.server.Results()
			run, _ := results.Named(RunTestName)
			if mended := refusals == 1; (err == nil) != mended || run.Pass != mended || !run.Ended || len(results.Tests) != 2 {
				t.Errorf("Finish gave %v, and Hive has %+v", err, results.Tests)
			}
		})
	}
}

func TestStartThatIsCalledOffBlamesNoClient(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	b := newBench(t, func(r *http.Request) error {
		if strings.HasSuffix(r.URL.Path, "/node") {
			cancel()
			return context.Canceled
		}
		return nil
	})
	if _, err := b.Start(ctx, fixturetest.Generate("transactions[fork_Shanghai]").Genesis, 0); err == nil {
		t.Fatal("the client started")
	}
	if results := b.finish(reportOf(newCheck(t, "a", verdict.Pass, ""))); !results.Green() {
		t.Errorf("got %+v, want no failure", results.Tests)
	}
}

func TestParseEnode(t *testing.T) {
	key, err := crypto.GenerateKey()
	must(t, err)
	ip, id := netip.MustParseAddr("127.1.2.3"), fmt.Sprintf("enode://%x", crypto.FromECDSAPub(&key.PublicKey)[1:])
	for printed, want := range map[string]string{"@0.0.0.0:0\n": "127.1.2.3:30303", "@[::1]:30304?discport=0\n": "127.1.2.3:30304"} {
		node, err := parseEnode(scriptOutput{Stdout: id + printed}, ip)
		must(t, err)
		if got, _ := node.TCPEndpoint(); got.String() != want {
			t.Errorf("%q gave %s, want %s", printed, got, want)
		}
	}
	for _, early := range []scriptOutput{{Stdout: "null\n"}, {Stdout: "\n"}, {ExitCode: 7}} {
		if node, err := parseEnode(early, ip); err == nil {
			t.Errorf("%+v gave %s", early, node)
		}
	}
}

func TestProfileOfHiveName(t *testing.T) {
	for hiveName, want := range map[string]string{"go-ethereum": "geth", "go-ethereum_v1": "geth", "ethereumjs_git": "ethereumjs", "newcomer": "newcomer"} {
		if got := profileOf(hiveName); got.Name != want {
			t.Errorf("%s: got %+v, want %s", hiveName, got, want)
		}
	}
}
