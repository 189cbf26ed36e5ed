package wirex_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"assay/e2e/e2etest"
	"assay/internal/archive/archivetest"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/fixture/fixturetest"
)

func claimLastInvalid(f *fixturetest.Fixture) {
	blocks := f.JSON["blocks"].([]fixturetest.Object)
	last := blocks[len(blocks)-1]
	last["expectException"] = "BlockException.INVALID_STATE_ROOT"
	delete(last, "blockHeader")
	f.DropFinalState()
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// fixtures FOLDER FORMAT TEST…: write built-in tests. A "+" before one
			// that has an invalid block claims it valid, so a client must fail it.
			// A "-" before a valid one claims its last block invalid.
			"fixtures": func(ts *testscript.TestScript, _ bool, args []string) {
				for _, name := range args[2:] {
					f := fixturetest.New(strings.TrimLeft(name, "+-"), fixture.Format(args[1]))
					if strings.HasPrefix(name, "+") {
						f.ClaimValid()
					} else if strings.HasPrefix(name, "-") {
						claimLastInvalid(f)
					}
					ts.Check(fixturetest.Write(ts.MkAbs(args[0]), f))
				}
			},
			// pack FOLDER ARCHIVE: in the format that its name ends with.
			"pack": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(archivetest.Pack(ts.MkAbs(args[0]), ts.MkAbs(args[1])))
			},
			// chop FILE BYTES: take so many off its end.
			"chop": func(ts *testscript.TestScript, _ bool, args []string) {
				n, err := strconv.Atoi(args[1])
				ts.Check(err)
				ts.Check(os.Truncate(ts.MkAbs(args[0]), int64(len(ts.ReadFile(args[0]))-n)))
			},
			// replace FILE OLD NEW
			"replace": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(ts.ReadFile(args[0]), args[1], args[2])), 0o644))
			},
			// serve FOLDER: over HTTP, at $SERVER.
			"serve": func(ts *testscript.TestScript, _ bool, args []string) {
				server := httptest.NewServer(http.FileServer(http.Dir(ts.MkAbs(args[0]))))
				ts.Defer(server.Close)
				ts.Setenv("SERVER", server.Listener.Addr().String())
			},
			// rerun CODE: run the command that the last summary offers.
			"rerun": func(ts *testscript.TestScript, _ bool, args []string) {
				_, rest, _ := strings.Cut(ts.ReadFile("stdout"), "Rerun one: ")
				command, _, _ := strings.Cut(rest, "\n")
				if got := strconv.Itoa(e2etest.ExitCode(ts.Exec("sh", "-c", command))); got != args[0] {
					ts.Fatalf("%s: exit code %s, want %s", command, got, args[0])
				}
			},
		},
	})
}
