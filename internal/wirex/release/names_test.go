package release

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestIsRemote(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.Mkdir("local@latest", 0o700); err != nil {
		t.Fatal(err)
	}
	for want, inputs := range map[bool][]string{
		true:  {"latest", "LATEST", "v20.0.0", "tests@", "bal-devnet@v7.3.2", "bal@7", "http://host/x", "HTTPS://host/x", " http://host/x\n"},
		false: {"", "local@latest", "fixtures", "stable", "v20", "./tests@latest", "tests@v20.0.0.tar.gz", "me@home", "ftp://host/x"},
	} {
		for _, input := range inputs {
			if IsRemote(input) != want {
				t.Errorf("IsRemote(%q) is not %t", input, want)
			}
		}
	}
}

func TestIsMistypedURL(t *testing.T) {
	for want, inputs := range map[bool][]string{
		true:  {"user:pw@host/f", " user:p/w@host/f", "token@example.org/f", "token@10.0.0.1/f", "host/f?sig=x", "ftp://u:p@host/f", "http:/u:p@host/f"},
		false: {"fixtures", "tests@v20.0.0/fixtures", "me@home", "what?.json", "a/b:c@d"},
	} {
		for _, input := range inputs {
			if IsMistypedURL(input) != want {
				t.Errorf("IsMistypedURL(%q) is not %t", input, want)
			}
		}
	}
}

const (
	specsDownloads  = "/ethereum/execution-specs/releases/download/"
	legacyDownloads = "/ethereum/execution-spec-tests/releases/download/"
)

func TestVersionsNeedNoAPI(t *testing.T) {
	for input, target := range map[string]string{
		"v20.0.0":                specsDownloads + "tests%40v20.0.0/fixtures.tar.gz",
		"tests@v20.0.0":          specsDownloads + "tests%40v20.0.0/fixtures.tar.gz",
		"bal@v7.3.2":             specsDownloads + "tests-bal%40v7.3.2/fixtures_bal.tar.gz",
		"tests-bal@v7.3.2":       specsDownloads + "tests-bal%40v7.3.2/fixtures_bal.tar.gz",
		"benchmark@v0.0.7":       specsDownloads + "benchmark%40v0.0.7/fixtures_benchmark.tar.gz",
		"fusaka-devnet-5@v2.1.0": legacyDownloads + "fusaka-devnet-5%40v2.1.0/fixtures_fusaka-devnet-5.tar.gz",
		"stable@v5.4.0":          legacyDownloads + "v5.4.0/fixtures_stable.tar.gz",
	} {
		t.Run(input, func(t *testing.T) {
			g := newGitHub(t)
			g.onFiles(func(w http.ResponseWriter, r *http.Request) {
				if r.RequestURI != target {
					w.WriteHeader(http.StatusNotFound)
					return
				}
				echoing(w, r)
			})
			expectArchive(t, input, target)
			g.files.Close()
			expectArchive(t, input, target)
			if api, _ := g.requests(); len(api) > 0 {
				t.Errorf("the API was asked for %s", api[0].URL)
			}
		})
	}
}

func listed(tag, assetName string, draft bool) string {
	return fmt.Sprintf(`{"id":1,"tag_name":%q,"draft":%t,"assets":[{"name":%q,"size":1}]}`, tag, draft, assetName)
}

// listing pages as GitHub does. The highest version is on the second page.
func listing(newest ...string) http.HandlerFunc {
	repos := map[string][]string{
		"/repos/ethereum/execution-specs/releases": slices.Concat(newest, []string{
			listed("tests@v99.0.0", "fixtures.tar.gz", true),
			listed("tests@v98.0.0", "notes.txt", false),
			listed("tests@nightly", "fixtures.tar.gz", false),
			listed("tests@v20.9.1", "fixtures.tar.gz", false),
			listed("tests-bal-devnet@v8.0.0", "fixtures_bal.tar.gz", false),
			listed("tests-bal@v7.3.2", "fixtures_bal.tar.gz", false),
		}, slices.Repeat([]string{listed("tests@v3.0.0", "fixtures.tar.gz", false)}, 100), []string{
			listed("tests@v20.10.0", "fixtures.tar.gz", false),
		}),
		"/repos/ethereum/execution-spec-tests/releases": {
			listed("bal@v5.0.0", "fixtures_bal.tar.gz", false),
			listed("v4.5.1", "fixtures_stable.tar.gz", false),
			listed("v5.4.0", "fixtures_stable.tar.gz", false),
		},
	}
	return func(w http.ResponseWriter, r *http.Request) {
		all := repos[r.URL.Path]
		page, _ := strconv.Atoi(r.FormValue("page"))
		size, _ := strconv.Atoi(r.FormValue("per_page"))
		fmt.Fprintf(w, "[%s]", strings.Join(all[min((page-1)*size, len(all)):min(page*size, len(all))], ","))
	}
}

const highest = specsDownloads + "tests%40v20.10.0/fixtures.tar.gz"

func TestLatestIsTheHighestVersion(t *testing.T) {
	g := newGitHub(t)
	g.onAPI(listing())
	g.onFiles(echoing)
	for input, target := range map[string]string{
		"latest":        highest,
		"tests@Latest":  highest,
		"tests@":        highest,
		"bal@latest":    specsDownloads + "tests-bal%40v7.3.2/fixtures_bal.tar.gz",
		"stable@latest": legacyDownloads + "v5.4.0/fixtures_stable.tar.gz",
	} {
		expectArchive(t, input, target)
	}
	if api, _ := g.requests(); len(api) != 3 {
		t.Errorf("%d requests for three pages", len(api))
	}
}

func storedLists(t *testing.T, g *github) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(g.cacheDir, "releases", "*"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no list is stored: %v", err)
	}
	return files
}

func TestAnExpiredListIsNotUsed(t *testing.T) {
	g := newGitHub(t)
	g.onAPI(listing())
	g.onFiles(echoing)
	expectArchive(t, "latest", highest)
	file := storedLists(t, g)[0]
	list, err := readJSON[storedList](file)
	if err != nil {
		t.Fatal(err)
	}
	list.Fetched = list.Fetched.Add(-listLifetime - time.Minute)
	if err := writeJSON(file, list); err != nil {
		t.Fatal(err)
	}

	offline := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	g.onFiles(offline)
	for _, broken := range []http.HandlerFunc{offline, failing(http.StatusForbidden), sending([]byte("<html>"))} {
		g.onAPI(broken)
		_, err := newCache(t, io.Discard).Fetch(t.Context(), "latest")
		expectError(t, err, "name a version")
	}
	g.onAPI(listing(listed("tests@v21.0.0", "fixtures.tar.gz", false)))
	g.onFiles(echoing)
	expectArchive(t, "latest", specsDownloads+"tests%40v21.0.0/fixtures.tar.gz")

	if err := os.WriteFile(file, []byte(`{"fetched":`), 0o600); err != nil {
		t.Fatal(err)
	}
	g.onAPI(listing())
	expectArchive(t, "latest", highest)
}

func TestTokenGoesOnlyToTheAPI(t *testing.T) {
	for _, variable := range []string{"GITHUB_TOKEN", "GH_TOKEN"} {
		t.Run(variable, func(t *testing.T) {
			g := newGitHub(t)
			t.Setenv(variable, secret+"\n")
			g.onAPI(failing(http.StatusUnauthorized))
			_, err := newCache(t, io.Discard).Fetch(t.Context(), "latest")
			expectError(t, err, "HTTP 401 Unauthorized; put a valid token")

			g.onAPI(func(w http.ResponseWriter, r *http.Request) {
				http.Redirect(w, r, g.files.URL+r.RequestURI, http.StatusFound)
			})
			g.onFiles(func(w http.ResponseWriter, r *http.Request) {
				if strings.HasPrefix(r.URL.Path, "/repos/") {
					listing()(w, r)
				} else {
					echoing(w, r)
				}
			})
			expectArchive(t, "latest", highest)
			api, files := g.requests()
			for want, requests := range map[string][]*http.Request{"Bearer " + secret: api, "": files} {
				for _, request := range requests {
					if got := request.Header.Get("Authorization"); got != want {
						t.Errorf("%s came with %q, want %q", request.URL, got, want)
					}
				}
			}
		})
	}
}

func TestBadInputs(t *testing.T) {
	g := newGitHub(t)
	g.onAPI(listing())
	for input, want := range map[string]string{
		"bal@7.3.2":                        "the form v1.2.3",
		"bal@v7":                           "the form v1.2.3",
		"tests@v0.0.1":                     "tests%40v0.0.1/fixtures.tar.gz: HTTP 404",
		"unheard@latest":                   "no release has fixtures_unheard.tar.gz",
		"fixtures":                         "nor a release name",
		"http://":                          "malformed",
		"http://user:" + secret + "/@host": "malformed",
	} {
		_, err := newCache(t, io.Discard).Fetch(t.Context(), input)
		expectError(t, err, want)
	}
	t.Setenv("GITHUB_API_URL", "host:"+secret)
	_, err := NewCache(io.Discard)
	expectError(t, err, "GITHUB_API_URL is not")
}

func TestDefaultFolder(t *testing.T) {
	g := newGitHub(t)
	g.onFiles(echoing)
	t.Setenv("ASSAY_CACHE", "")
	t.Setenv("HOME", g.cacheDir)
	t.Setenv("XDG_CACHE_HOME", "")
	user, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	path, err := newCache(t, io.Discard).Fetch(t.Context(), "v1.0.0")
	if err != nil || filepath.Dir(path) != filepath.Join(user, "assay", "archives") {
		t.Errorf("got %s, %v", path, err)
	}
}
