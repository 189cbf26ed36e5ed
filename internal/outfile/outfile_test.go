package outfile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/outfile"
)

const summary = "## assay wirex FAIL: 0 passed, 1 failed"

func markdown(path string) outfile.File { return outfile.File{Path: path, Kind: outfile.Markdown} }

func put(t *testing.T, path, text string) {
	t.Helper()
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

func requireText(t *testing.T, path, want string) {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, want, string(text))
}

func requireFiles(t *testing.T, want ...string) {
	t.Helper()
	names, err := filepath.Glob("*")
	require.NoError(t, err)
	require.ElementsMatch(t, want, names)
}

func claim(t *testing.T, plan outfile.Plan) *outfile.Claim {
	t.Helper()
	claimed, err := plan.Claim()
	require.NoError(t, err)
	t.Cleanup(claimed.Close)
	return claimed
}

func TestEachKindKnowsOnlyItsOwnFiles(t *testing.T) {
	// As the first release wrote them, and as other programs do.
	starts := map[string]*outfile.Kind{
		"{\n  \"schema_version\": 1,\n  \"enclave\": \"wirex\",":                                                            outfile.Report,
		"{\n  \"schema_version\": 1,\n  \"timestamp\": \"2026-08-05T10:00:00Z\",\n  \"result\": \"PASS\",\n  \"total\": 1,": outfile.BatchReport,
		"{\n \"bundle_version\": 1,":          outfile.Bundle,
		`{"journal_version":1,"fingerprint":`: outfile.Journal,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"wirex.geth\"": outfile.JUnit,
		summary: outfile.Markdown,
		"<!doctype html>\n<html lang=\"en\">\n<title>PASS: assay wirex</title>": outfile.Page,
		"# Written by assay. The next line":                                     outfile.ArgsFile,

		`{"enclave": "CB-Testnet", "result": "PASS", "checks": []}`:               nil,
		`{"schema_version": 1, "name": "mine"}`:                                   nil,
		"<?xml version=\"1.0\"?>\n<testsuites>\n  <testsuite name=\"wirex_mine\"": nil,
		"# My notes\n" + summary:                                                  nil,
		"<!doctype html>\n<title>About assay</title>":                             nil,
	}
	for start, own := range starts {
		for _, kind := range starts {
			if kind != nil {
				require.Equal(t, kind == own, kind.Starts([]byte(start)), start)
			}
		}
	}
}

func TestARefusalChangesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	put(t, "own", summary)
	put(t, "input", summary)
	put(t, "notes", "mine")
	put(t, "taken.earlier", "mine")
	require.NoError(t, os.Link("input", "hard"))
	for link, target := range map[string]string{"soft": "input", "to-notes": "notes", "loop": "loop", "here": "."} {
		require.NoError(t, os.Symlink(target, link))
	}
	before, _ := filepath.Glob("*")
	for path, want := range map[string]string{
		"input": "one of its inputs", "hard": "one of its inputs", "soft": "one of its inputs",
		"notes": "refusing to overwrite notes", "to-notes": "refusing to overwrite to-notes", "taken": "refusing to overwrite taken.earlier",
		".": "is a folder", "loop": "symbolic links", "here/page": "as both an HTML page and a Markdown summary",
	} {
		results := []outfile.File{markdown("own"), {Path: "page", Kind: outfile.Page}, markdown(path)}
		_, err := outfile.Plan{Folder: ".", Results: results, Inputs: []string{"", "input"}}.Claim()
		require.ErrorContains(t, err, want)
		requireFiles(t, before...)
	}
}

func TestEarlierResultsComeBackUnlessTheRunStarts(t *testing.T) {
	t.Chdir(t.TempDir())
	put(t, "result", summary)
	put(t, "derived", summary)
	put(t, "notes", "mine")
	plan := outfile.Plan{Folder: ".", Results: []outfile.File{markdown("result")}, Derived: []outfile.File{markdown("derived"), markdown("notes")}}

	refused := claim(t, plan)
	require.NoFileExists(t, "result")
	refused.Close()
	requireFiles(t, "result", "derived", "notes")

	interrupted := claim(t, plan)
	interrupted.Start()
	interrupted.Close()
	requireFiles(t, "result.earlier", "derived.earlier", "notes")

	finished := claim(t, plan)
	finished.Commit()
	finished.Close()
	requireFiles(t, "notes")
}

func TestOneRunAtATimeWritesToAPlace(t *testing.T) {
	t.Chdir(t.TempDir())
	first := claim(t, outfile.Plan{Folder: "out", Results: []outfile.File{markdown("a")}})
	claim(t, outfile.Plan{Folder: "other", Results: []outfile.File{markdown("b")}})
	plans := []outfile.Plan{{Folder: "other/../out"}, {Results: []outfile.File{markdown("a")}}}
	for _, plan := range plans {
		_, err := plan.Claim()
		require.ErrorContains(t, err, "another run of assay is writing")
	}
	first.Close()
	for _, plan := range plans {
		claim(t, plan)
	}
}

func TestWriteKeepsLinksAndModes(t *testing.T) {
	t.Chdir(t.TempDir())
	put(t, "empty", "")
	put(t, "own", summary)
	require.NoError(t, os.Link("own", "kept"))
	require.NoError(t, os.Symlink("new", "dangling"))
	for _, path := range []string{"empty", "own", "dangling"} {
		require.NoError(t, markdown(path).WriteText("later"))
	}
	requireText(t, "new", "later")
	requireText(t, "own", "later")
	requireText(t, "kept", summary)
	info, err := os.Stat("empty")
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode())
}

func TestAFileThatAppearsDuringTheRunStays(t *testing.T) {
	t.Chdir(t.TempDir())
	claim(t, outfile.Plan{Results: []outfile.File{markdown("late")}})
	put(t, "late", "mine")
	require.ErrorContains(t, markdown("late").WriteText(summary), "refusing to overwrite")
	requireText(t, "late", "mine")
}

func TestAnUnmarkedFileIsOursUntilItIsEdited(t *testing.T) {
	log := outfile.File{Path: filepath.Join(t.TempDir(), "a.log"), Kind: outfile.Unmarked}
	require.NoError(t, log.WriteText("first"))
	require.NoError(t, log.WriteText("second"))
	put(t, log.Path, "second, with a note")
	require.ErrorContains(t, log.WriteText("third"), "refusing to overwrite")
}

func TestASealedFileIsReplacedUnlessItWasEdited(t *testing.T) {
	t.Chdir(t.TempDir())
	for kind, text := range map[*outfile.Kind]string{outfile.Markdown: summary + "\nbody\n", outfile.ArgsFile: "# Written by assay. Next\nbody\n"} {
		sealed := kind.Seal(text)
		require.Equal(t, text, outfile.Unseal(sealed))
		for _, own := range []string{sealed, strings.ReplaceAll(sealed, "\n", "\r\n"), text} {
			put(t, "file", own)
			require.NoError(t, outfile.File{Path: "file", Kind: kind}.WriteText(sealed), own)
		}
		for _, edited := range []string{sealed + "notes", strings.Replace(sealed, "body", "mine", 1), strings.Replace(sealed, "\n", " mine\n", 1)} {
			put(t, "file", edited)
			require.ErrorContains(t, outfile.File{Path: "file", Kind: kind}.WriteText(sealed), "has been edited")
			requireText(t, "file", edited)
		}
	}
}
