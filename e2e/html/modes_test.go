package html_test

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"assay/e2e/e2etest"
	"assay/internal/verdict"
	"assay/internal/wirex/mode"
)

const (
	amsterdamTest = "tests/a.py::test_list[fork_Amsterdam-a+b 100%]"
	amsterdamID   = amsterdamTest + "-reth-bal_withheld"
)

// modesReport is a quick run of two clients that agree. Both fail in the mode serve, where it is
// known of reth. There is also one test of Amsterdam.
func modesReport(t *testing.T) *verdict.Report {
	t.Helper()
	report := verdict.NewReport("wirex", time.Now())
	report.Wirex = &verdict.WirexRun{Clients: []verdict.Client{{Name: "geth"}, {Name: "reth"}}, Quick: &verdict.Quick{Picked: 2, Of: 50}}
	add := func(result verdict.Result, suffix string, data verdict.TestData) {
		check := checkOf(t, result, "the reply has no proof", data)
		check.ID += suffix
		report.Checks = append(report.Checks, check)
	}
	for client, failure := range map[string]verdict.Result{"geth": verdict.Fail, "reth": verdict.Warn} {
		add(verdict.Pass, "-bal_withheld", verdict.TestData{Test: amsterdamTest, Client: client, Network: "Amsterdam"})
		for _, m := range mode.All {
			data, result, suffix := verdict.TestData{Test: "storage", Client: client, Network: "Prague"}, verdict.Pass, ""
			if m.Name != verdict.DefaultMode {
				data.Mode, suffix = m.Name, "-"+m.Name
			}
			if m.Name == "serve" {
				data.ClientLog = []string{strings.Repeat("a1", 300)}
				result, data.Class, data.Transcript = failure, "wrong-reply", []verdict.Event{
					{Millis: 1, Channel: "engine", Text: "forkchoiceUpdatedV3 #3: VALID"},
					{Millis: 2, Channel: "assay", Text: "connecting as a new peer"},
					{Millis: 3, Channel: "devp2p", Text: "sent GetAccountRange"},
					{Millis: 2003, Channel: "devp2p", Text: "received the reply snap/1 message 0x1 of 3 bytes"},
				}
			}
			add(result, suffix, data)
		}
	}
	return report
}

func TestTheViewsOfSeveralModes(t *testing.T) {
	page, dir := newTab(t), store(t, modesReport(t))
	path := pageOf(t, verdict.ExitFail, dir)
	file := (&url.URL{Scheme: "file", Path: path}).String()

	t.Run("clients that agree", func(t *testing.T) {
		page := tab{t, page.ctx}
		const sentence = "geth and reth agree on the 8 tests that both ran: 7 passed, 1 failed."
		page.visit(file)
		require.Equal(t, sentence, page.text("#agreement p"))
		require.Contains(t, string(e2etest.Exits(t, verdict.ExitFail, "assay", "report", dir).Stdout), sentence+"\n")
	})
	t.Run("a grid of modes by fork", func(t *testing.T) {
		page := tab{t, page.ctx}
		page.visit(file)
		require.Contains(t, page.text(".summary"), "--quick picked 2 of 50 tests")
		require.Equal(t, "Fork full engine serve faulty snap reorg restart", page.texts("#modes-by-fork thead")[0])
		require.Len(t, page.texts(".modes > div"), len(mode.All), "each mode is explained")
		rows := page.texts("#modes-by-fork tbody tr")
		require.Equal(t, []string{"Prague 1 passed 1 passed 1 failed 1 passed 1 passed 1 passed 1 passed", "Amsterdam 1 passed"}, rows[1:3])
		require.Contains(t, rows[4], "1 known to fail")
		require.Contains(t, page.text("#known-failures"), "reth gave a wrong reply to a peer's request")
		requireFitsAPhone(t, page)
	})
	t.Run("a failure as a sequence", func(t *testing.T) {
		page := tab{t, page.ctx}
		page.visit(file + "#test=storage-geth-serve")
		page.await("dialog[open]")
		require.Equal(t, []string{
			"assay as consensus client → geth: forkchoiceUpdatedV3 #3", "geth → assay as consensus client: VALID", "connecting as a new peer",
			"assay's peers → geth: GetAccountRange", "2 s later", "geth → assay's peers: snap/1 message 0x1 of 3 bytes", "Failed: the reply has no proof",
		}, page.texts(".message, .remark"))
		requireFitsAPhone(t, page)
	})
	t.Run("a long line of a log is not cut off", func(t *testing.T) {
		page := tab{t, page.ctx}
		page.visit(file + "#test=storage-geth-serve")
		page.await("dialog[open] .log")
		require.Zero(t, evaluate[int](page, `((log) => log.scrollWidth - log.clientWidth)(document.querySelector(".log"))`))
	})
	t.Run("a shared or reloaded address gives the same view", func(t *testing.T) {
		page := tab{t, page.ctx}
		page.visit(file)
		page.click("#modes-by-fork .link.FAIL")
		page.press("proof")
		page.click("#tests tbody button")
		page.await("dialog[open]")
		for _, again := range []func(){page.reload, func() { page.visit(page.address()) }} {
			again()
			page.await("dialog[open]")
			require.Equal(t, "storage-geth-serve", page.text("dialog h2"))
			require.Equal(t, "1 of 16 results", page.text("#tests [role=status]"))
			require.Equal(t, []string{"proof", "failed", "geth", "serve", "Any fork", "Any class"},
				evaluate[[]string](page, `[...document.querySelectorAll(".filters :is(input, select)")].map((e) => e.value)`))
		}
	})
	t.Run("Back closes a test", func(t *testing.T) {
		page := tab{t, page.ctx}
		clicked := func() { page.visit(file); page.click("#failures .member button") }
		linked := func() { page.visit(file + "#test=storage-geth-serve") }
		for _, open := range []func(){clicked, linked} {
			open()
			page.await("dialog[open]")
			page.click("dialog .others button:has(.PASS)")
			page.await("dialog header .PASS")
			evaluate[bool](page, "history.back() ?? true")
			page.awaitClosed()
			require.Equal(t, file, strings.TrimSuffix(page.address(), "#"))
		}
	})
	t.Run("a test closes while a change of the address is pending", func(t *testing.T) {
		page := tab{t, page.ctx}
		for _, leave := range []string{`document.querySelector("dialog header button").click()`, "history.back()"} {
			page.visit(file)
			page.click("#failures .member button")
			page.await("dialog[open]")
			// The page stays busy until both the delayed change and the step back are due.
			evaluate[bool](page, `address.write();
				document.querySelector("dialog .others button:has(.PASS)").click();
				%s;
				while (performance.now() < address.writtenAt + 2 * addressIntervalMs);
				true`, leave)
			page.awaitClosed()
			require.Equal(t, file, strings.TrimSuffix(page.address(), "#"))
		}
	})
	t.Run("a link gives the test or a message", func(t *testing.T) {
		page := tab{t, page.ctx}
		escaped := url.QueryEscape(amsterdamID)
		for link, title := range map[string]string{
			escaped:                  amsterdamID,
			amsterdamID:              amsterdamID,
			url.QueryEscape(escaped): amsterdamID,
			url.PathEscape(amsterdamTest + "-bal_withheld-reth"): amsterdamID,
			url.QueryEscape(hostile):                             "This report has no such test",
		} {
			page.visit(file + "#test=" + link)
			page.await("dialog[open]")
			require.Equal(t, title, page.text("dialog h2"), link)
			requireNoMarkup(t, page)
		}
	})
	t.Run("the search finds a check's id", func(t *testing.T) {
		page := tab{t, page.ctx}
		for id, row := range map[string]string{amsterdamID: "reth full (bal_withheld) Amsterdam", "storage-geth-snap": "geth snap Prague"} {
			page.visit(file)
			page.search(id)
			require.Len(t, page.texts("#tests tbody tr"), 1)
			require.Contains(t, page.text("#tests tbody"), row)
		}
	})
}
