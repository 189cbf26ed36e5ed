package release

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

const secret = "s3cret"

// github is both hosts, each on its own port, and records what they are asked.
type github struct {
	api, files *httptest.Server
	cacheDir   string

	mu               sync.Mutex
	serveAPI, serve  http.HandlerFunc
	apiSaw, filesSaw []*http.Request
}

func newGitHub(t *testing.T) *github {
	t.Helper()
	g := &github{cacheDir: t.TempDir(), serveAPI: http.NotFound, serve: http.NotFound}
	host := func(saw *[]*http.Request, handler *http.HandlerFunc) *httptest.Server {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			g.mu.Lock()
			*saw = append(*saw, r)
			serve := *handler
			g.mu.Unlock()
			serve(w, r)
		}))
		t.Cleanup(server.Close)
		return server
	}
	g.api, g.files = host(&g.apiSaw, &g.serveAPI), host(&g.filesSaw, &g.serve)
	t.Setenv("ASSAY_CACHE", g.cacheDir)
	t.Setenv("GITHUB_API_URL", g.api.URL)
	t.Setenv("GITHUB_SERVER_URL", g.files.URL)
	t.Setenv("GITHUB_TOKEN", "")
	t.Setenv("GH_TOKEN", "")
	return g
}

func (g *github) onFiles(handler http.HandlerFunc) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.serve = handler
}

func (g *github) onAPI(handler http.HandlerFunc) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.serveAPI = handler
}

func (g *github) requests() (api, files []*http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.apiSaw, g.filesSaw
}

// kept lists the files of downloads, whole or not.
func (g *github) kept(t *testing.T) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(filepath.Join(g.cacheDir, "archives"))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".lock") && !strings.HasSuffix(entry.Name(), versionSuffix) {
			names = append(names, entry.Name())
		}
	}
	return names
}

func newCache(t *testing.T, progress io.Writer) *Cache {
	t.Helper()
	cache, err := NewCache(progress)
	if err != nil {
		t.Fatal(err)
	}
	return cache
}

// expectArchive fetches an input as a new run would, and returns what it printed.
func expectArchive(t *testing.T, input, content string) string {
	t.Helper()
	var progress strings.Builder
	path, err := newCache(t, &progress).Fetch(t.Context(), input)
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile(path)
	if err != nil || !bytes.Equal(got, archiveOf(content)) || !strings.HasSuffix(path, ".tar.gz") {
		t.Fatalf("%s: %s is not the archive of %q: %v", input, path, content, err)
	}
	return progress.String()
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
		t.Fatalf("got %v, want %q and no secret", err, want)
	}
}

// Writes to memory cannot fail.
func gzipped(content []byte) []byte {
	var buffer bytes.Buffer
	writer := gzip.NewWriter(&buffer)
	_, _ = writer.Write(content)
	_ = writer.Close()
	return buffer.Bytes()
}

func tarOf(content string) []byte {
	var buffer bytes.Buffer
	writer := tar.NewWriter(&buffer)
	_ = writer.WriteHeader(&tar.Header{Name: "fixtures/test.json", Size: int64(len(content))})
	_, _ = writer.Write([]byte(content))
	_ = writer.Close()
	return buffer.Bytes()
}

func archiveOf(content string) []byte { return gzipped(tarOf(content)) }

func sending(content []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) }
}

func failing(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, secret, code) }
}

// echoing serves an archive that holds the request's own address.
func echoing(w http.ResponseWriter, r *http.Request) {
	serving(r.RequestURI, `"1"`, time.Time{})(w, r)
}

// serving answers conditional requests as a file server does. Either validator may be absent.
func serving(content, etag string, modified time.Time) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if etag != "" {
			w.Header().Set("ETag", etag)
		}
		http.ServeContent(w, r, "", modified, bytes.NewReader(archiveOf(content)))
	}
}

// halting sends half of an archive, and the rest if it is told to resume.
func halting(halted chan<- struct{}, resume <-chan struct{}) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		whole := archiveOf("good")
		_, _ = w.Write(whole[:len(whole)/2])
		w.(http.Flusher).Flush()
		close(halted)
		select {
		case <-resume:
			_, _ = w.Write(whole[len(whole)/2:])
		case <-r.Context().Done():
		}
	}
}
