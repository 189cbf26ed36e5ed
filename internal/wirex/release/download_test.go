package release

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestURLIsDownloadedOnce(t *testing.T) {
	g := newGitHub(t)
	g.onFiles(echoing)
	var shown string
	for range 2 {
		for _, target := range []string{"/a/fixtures.tar.gz", "/b/fixtures.tar.gz", "/get?id=1", "/get?id=2", "/", "/..%2F" + strings.Repeat("x", 300)} {
			shown += expectArchive(t, g.files.URL+target, target)
		}
	}
	if downloads := strings.Count(shown, "downloading"); downloads != 6 || len(g.kept(t)) != 6 {
		t.Errorf("%d downloads left %q", downloads, g.kept(t))
	}
}

func TestACachedURLIsRevalidated(t *testing.T) {
	var never time.Time
	monday, thisSecond := time.Date(2020, 1, 6, 0, 0, 0, 0, time.UTC), time.Now().Add(time.Hour)
	for name, c := range map[string]struct {
		before, after http.HandlerFunc
		reused        bool
	}{
		"a new ETag":             {serving("old", `"1"`, monday), serving("new", `"2"`, monday), true},
		"a later date":           {serving("old", "", monday), serving("new", "", monday.Add(time.Hour)), true},
		"an earlier date":        {serving("old", "", monday), serving("new", "", monday.Add(-time.Hour)), true},
		"a date not yet past":    {serving("old", "", thisSecond), serving("new", "", thisSecond), false},
		"neither ETag, nor date": {serving("old", "", never), serving("new", "", never), false},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGitHub(t)
			g.onFiles(c.before)
			expectArchive(t, g.files.URL, "old")
			if shown := expectArchive(t, g.files.URL, "old"); strings.Contains(shown, "downloading") == c.reused {
				t.Errorf("the second run says %q", shown)
			}
			g.onFiles(c.after)
			expectArchive(t, g.files.URL, "new")
		})
	}
}

func TestOfflineOnlyAReleaseIsTakenFromTheCache(t *testing.T) {
	const release = "tests@v20.0.0"
	g := newGitHub(t)
	g.onFiles(serving("old", `"1"`, time.Time{}))
	expectArchive(t, release, "old")
	expectArchive(t, g.files.URL, "old")

	g.onFiles(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	expectArchive(t, release, "old")
	_, err := newCache(t, io.Discard).Fetch(t.Context(), g.files.URL)
	expectError(t, err, "to test that copy, give --input "+g.cacheDir)

	for want, changed := range map[string]http.HandlerFunc{"404": http.NotFound, "truncated": sending(archiveOf("new")[:30])} {
		g.onFiles(changed)
		_, err = newCache(t, io.Discard).Fetch(t.Context(), release)
		expectError(t, err, want)
	}
	g.onFiles(serving("new", `"2"`, time.Time{}))
	expectArchive(t, release, "new")
}

func TestArchiveLabelledAsEncodedStaysZipped(t *testing.T) {
	g := newGitHub(t)
	g.onFiles(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = w.Write(archiveOf("good"))
	})
	expectArchive(t, g.files.URL+"/f.tar.gz", "good")
}

func TestBrokenDownloadLeavesNothing(t *testing.T) {
	good := archiveOf("good")
	badChecksum := archiveOf("good")
	badChecksum[len(good)-6] ^= 1
	for name, test := range map[string]struct {
		serve http.HandlerFunc
		want  string
	}{
		"not found":     {failing(http.StatusNotFound), "HTTP 404"},
		"server error":  {failing(http.StatusBadGateway), "HTTP 502"},
		"HTML page":     {sending([]byte("<html>Sign in to the network</html>")), "not a tar or zip archive"},
		"no body":       {sending(nil), "not a tar or zip archive"},
		"cut archive":   {sending(good[:len(good)/2]), "truncated"},
		"cut trailer":   {sending(good[:len(good)-1]), "truncated"},
		"cut tar":       {sending(gzipped(tarOf("good")[:514])), "truncated"},
		"bad checksum":  {sending(badChecksum), "checksum"},
		"gzip, not tar": {sending(gzipped([]byte(strings.Repeat("text ", 200)))), "not a tar or zip archive"},
		"empty tar":     {sending(gzipped(make([]byte, 1024))), "not a tar or zip archive"},
		"short body": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", fmt.Sprint(len(good)+100))
			_, _ = w.Write(good)
		}, "truncated"},
		"dropped connection": {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "EOF"},
		"an echo that is not HTTP": {func(w http.ResponseWriter, r *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprintf(conn, "%s\r\n", r.URL.RawQuery)
			conn.Close()
		}, "malformed"},
		"redirect loop": {func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.RequestURI, http.StatusFound) }, "redirects"},
		"malformed redirect": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/%zz?sig="+secret)
			w.WriteHeader(http.StatusFound)
		}, "Location"},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGitHub(t)
			g.onFiles(test.serve)
			input := strings.Replace(g.files.URL, "//", "//user:"+secret+"@", 1) + "/f.tar.gz?sig=" + secret
			_, err := newCache(t, io.Discard).Fetch(t.Context(), input)
			expectError(t, err, test.want)
			expectRecovery(t, g, input)
		})
	}
}

func expectRecovery(t *testing.T, g *github, input string) {
	t.Helper()
	if kept := g.kept(t); len(kept) > 0 {
		t.Errorf("the cache has %q", kept)
	}
	g.onFiles(sending(archiveOf("good")))
	expectArchive(t, input, "good")
}

func TestStallHasADeadline(t *testing.T) {
	for name, serve := range map[string]http.HandlerFunc{
		"before the headers": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"in the body":        halting(make(chan struct{}), nil),
	} {
		t.Run(name, func(t *testing.T) {
			g := newGitHub(t)
			g.onFiles(serve)
			cache := newCache(t, io.Discard)
			cache.stallLimit = 100 * time.Millisecond
			_, err := cache.Fetch(t.Context(), g.files.URL)
			expectError(t, err, "sent nothing for 100ms")
			expectRecovery(t, g, g.files.URL)
		})
	}
}

func TestInterrupt(t *testing.T) {
	g, halted := newGitHub(t), make(chan struct{})
	g.onFiles(halting(halted, nil))
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		<-halted
		interrupt()
	}()
	if _, err := newCache(t, io.Discard).Fetch(ctx, g.files.URL); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	expectRecovery(t, g, g.files.URL)
}

func TestKill(t *testing.T) {
	const victimVariable = "RELEASE_TEST_VICTIM"
	if input := os.Getenv(victimVariable); input != "" {
		expectArchive(t, input, "good")
		return
	}
	g, halted := newGitHub(t), make(chan struct{})
	g.onFiles(halting(halted, nil))
	victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestKill$")
	victim.Env = append(os.Environ(), victimVariable+"="+g.files.URL)
	if err := victim.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan error, 1)
	go func() { exited <- victim.Wait() }()
	select {
	case <-halted:
	case err := <-exited:
		t.Fatalf("it exited before its download: %v", err)
	}
	require.Eventually(t, func() bool { return len(g.kept(t)) > 0 }, time.Minute, time.Millisecond)
	if err := victim.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	if err := <-exited; err == nil {
		t.Fatal("it finished, though it was killed")
	}
	if kept := g.kept(t); len(kept) != 1 || !strings.HasSuffix(kept[0], ".part") {
		t.Fatalf("the killed run left %q", kept)
	}
	g.onFiles(sending(archiveOf("good")))
	expectArchive(t, g.files.URL, "good")
	if kept := g.kept(t); len(kept) != 1 {
		t.Errorf("the next run left %q", kept)
	}
}

type onWaiting func()

func (call onWaiting) Write(line []byte) (int, error) {
	if strings.HasPrefix(string(line), "waiting") {
		call()
	}
	return len(line), nil
}

func TestRunsAtOnceShareADownload(t *testing.T) {
	g, halted, resume := newGitHub(t), make(chan struct{}), make(chan struct{})
	g.onFiles(halting(halted, resume))
	first, firstErr := newCache(t, io.Discard), make(chan error, 1)
	go func() {
		_, err := first.Fetch(t.Context(), g.files.URL)
		firstErr <- err
	}()
	<-halted

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	if _, err := newCache(t, onWaiting(interrupt)).Fetch(ctx, g.files.URL); !errors.Is(err, context.Canceled) {
		t.Errorf("a waiting run that is interrupted gives %v", err)
	}
	path, err := newCache(t, onWaiting(func() { close(resume) })).Fetch(t.Context(), g.files.URL)
	if err := errors.Join(err, <-firstErr); err != nil {
		t.Fatal(err)
	}
	if _, files := g.requests(); len(files) != 1 {
		t.Errorf("%d downloads", len(files))
	}
	if kept, err := os.ReadFile(path); err != nil || !bytes.Equal(kept, archiveOf("good")) {
		t.Errorf("%s is not the archive: %v", path, err)
	}
}

func TestURLSecretsReachOnlyTheirServer(t *testing.T) {
	g := newGitHub(t)
	t.Setenv("GITHUB_TOKEN", "token")
	g.onAPI(sending(archiveOf("good")))
	g.onFiles(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != secret || r.FormValue("sig") != secret {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		http.Redirect(w, r, g.api.URL, http.StatusFound)
	})
	input := strings.Replace(g.files.URL, "//", "//user:"+secret+"@", 1) + "/f.tar.gz?sig=" + secret + "#" + secret
	shown := expectArchive(t, input, "good") + expectArchive(t, input, "good")
	redirected, _ := g.requests()
	if all := fmt.Sprint(shown, g.kept(t), redirected[0].Header); strings.Contains(all, secret) || redirected[0].Header.Get("Authorization") != "" {
		t.Errorf("a secret is in %s", all)
	}
}
