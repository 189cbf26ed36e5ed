// Package html_test opens the HTML report in headless Chromium.
package html_test

import (
	"context"
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"assay/e2e/e2etest"
	"assay/internal/testenv"
)

func TestMain(m *testing.M) { e2etest.Main(m, nil) }

func assay(tb testing.TB, exitCode int, args ...string) {
	tb.Helper()
	e2etest.Exits(tb, exitCode, "assay", args...)
}

// tab fails its test if a page throws, breaks its policy or asks for another file.
type tab struct {
	testing.TB
	ctx context.Context
}

func newTab(tb testing.TB) tab {
	tb.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		testenv.Missing(tb, "Chromium is absent: install it with your package manager, as chromium (%v)", err)
	}
	// chromedp turns the sandbox off only for root, who cannot have it.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.WindowSize(1280, 900),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	ctx, stop := context.WithTimeout(context.Background(), 5*time.Minute)
	tb.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, options...)
	tb.Cleanup(stop)

	var mu sync.Mutex
	var complaints []string
	ctx, stop = chromedp.NewContext(ctx, chromedp.WithListener(func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch event := event.(type) {
		case *runtime.EventExceptionThrown:
			complaints = append(complaints, event.ExceptionDetails.Exception.Description)
		case *log.EventEntryAdded:
			complaints = append(complaints, event.Entry.Text)
		case *network.EventRequestWillBeSent:
			if event.Type != network.ResourceTypeDocument && !strings.HasPrefix(event.Request.URL, "data:") {
				complaints = append(complaints, "it asks for "+event.Request.URL)
			}
		}
	}))
	tb.Cleanup(func() {
		stop()
		mu.Lock()
		defer mu.Unlock()
		require.Empty(tb, complaints)
	})
	t := tab{tb, ctx}
	t.do(chromedp.Navigate("about:blank"))
	return t
}

func (t tab) do(steps ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	require.NoError(t, chromedp.Do(t.ctx, steps...))
}

func (t tab) open(path string) {
	t.Helper()
	t.visit((&url.URL{Scheme: "file", Path: path}).String())
}

// visit loads an address afresh, as one does who was sent it.
func (t tab) visit(address string) {
	t.Helper()
	t.awaitAddress()
	t.do(chromedp.Navigate("about:blank"), chromedp.Navigate(address))
}

func (t tab) reload() {
	t.Helper()
	t.awaitAddress()
	t.do(chromedp.Reload())
}

// awaitAddress waits until the page has written its state to its address, which it may do with a delay.
// chromedp would take that change for the end of the next navigation, and go on before the new page is loaded.
func (t tab) awaitAddress() {
	t.Helper()
	t.until(`typeof address === "undefined" || String(new URLSearchParams(location.hash.slice(1))) === String(address.state)`)
}

func (t tab) address() string {
	t.Helper()
	t.awaitAddress()
	return evaluate[string](t, "location.href")
}

// until waits for a condition in JavaScript, which it tries at each frame.
func (t tab) until(condition string) {
	t.Helper()
	evaluate[bool](t, `new Promise(function check(done) { (%s) ? done(true) : requestAnimationFrame(() => check(done)); })`, condition)
}

func (t tab) awaitClosed() { t.Helper(); t.until(`!document.querySelector("dialog[open]")`) }

func (t tab) openFolds() {
	t.Helper()
	t.until(`[...document.querySelectorAll("details")].map((fold) => (fold.open = true) && fold.lastChild.hasChildNodes()).every(Boolean)`)
}

func (t tab) resize(width int64) {
	t.Helper()
	_, err := chromedp.Call(t.ctx, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{Width: width, Height: 800, DeviceScaleFactor: 1})
	require.NoError(t, err)
}

// pageOf writes the page of a stored report, and gives its path.
func pageOf(tb testing.TB, exitCode int, stored string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "report.html")
	assay(tb, exitCode, "report", stored, "--html", path)
	return path
}

func evaluate[T any](t tab, format string, args ...any) T {
	t.Helper()
	value, err := chromedp.Run(t.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...), chromedp.EvalAwaitPromise))
	require.NoError(t, err)
	return value
}

func (t tab) click(selector string) { t.Helper(); t.do(chromedp.Click(chromedp.CSS(selector))) }
func (t tab) await(selector string) { t.Helper(); t.do(chromedp.WaitVisible(chromedp.CSS(selector))) }
func (t tab) press(keys string)     { t.Helper(); t.do(chromedp.KeyEvent(keys)) }

// search starts with a slash sent as a keyboard sends it: in one event, which the page may take.
func (t tab) search(words string) {
	t.Helper()
	_, err := chromedp.Call(t.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "/", Text: "/"})
	require.NoError(t, err)
	t.press(words)
}

// texts gives what each match shows, with single spaces.
func (t tab) texts(selector string) []string {
	t.Helper()
	return evaluate[[]string](t, `[...document.querySelectorAll(%s)].map((e) => (e.innerText ?? e.textContent).replace(/\s+/g, " ").trim())`, strconv.Quote(selector))
}

func (t tab) text(selector string) string {
	t.Helper()
	return strings.Join(t.texts(selector), " ")
}

func (t tab) prefer(scheme string) {
	t.Helper()
	_, err := chromedp.Call(t.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	require.NoError(t, err)
}
