package pbs_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"assay/internal/pbs/devnet/scenario"
	"assay/internal/pbs/pbstest"
)

// driveHost is the command host VERB ARGS….
func driveHost(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) == 0 {
		ts.Fatalf("usage: host VERB ARGS…")
	}
	host := pbstest.Host(ts.MkAbs("host"))
	write := func(name, text string) {
		ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(name)), 0o755))
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte(text), 0o644))
	}
	switch verb, args := args[0], args[1:]; verb {
	case "start":
		images := scenario.DefaultImages(scenario.Fork)
		write("host/registry", images.Helix+" sha256:e1\nteam/helix:main sha256:e2\n"+images.Builder+" sha256:b1\n")
		write("host/images", images.Sidecar+" sha256:cb\n")
		write("host/calls", "")
		write("ethereum-package/kurtosis.yml", "name: github.com/ethpandaops/ethereum-package\n")
		write("proc/meminfo", "MemTotal: 134217728 kB\nMemAvailable: 104857600 kB\n")
		ts.Setenv("HOST_PROC", ts.MkAbs("proc"))
		ts.Setenv(pbstest.HostVariable, string(host))
	case "fault": // NAME [TEXT]
		write("host/faults/"+args[0], strings.Join(args[1:], " ")+"\n")
	case "await": // TEXT TIMES
		times, err := strconv.Atoi(args[1])
		ts.Check(err)
		if !host.Await(args[0], times) {
			ts.Fatalf("the calls never had %q", args[0])
		}
	case "comes-to-hold": // the enclaves and containers that a killed run may leave
		if !host.AwaitLeftOver(args) {
			ts.Fatalf("left on the host: %q", host.LeftOver())
		}
	case "holds": // all that is left, which may be nothing
		if left := strings.Join(host.LeftOver(), " "); left != strings.Join(args, " ") {
			ts.Fatalf("left on the host: %q", left)
		}
		if scratch, _ := filepath.Glob(filepath.Join(ts.Getenv("TMPDIR"), "assay-*")); len(scratch) > 0 {
			ts.Fatalf("left on the disk: %q", scratch)
		}
	default:
		ts.Fatalf("host: unknown verb %s", verb)
	}
}
