package launch

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRootCause(t *testing.T) {
	for log, want := range map[string]string{
		"WARN ok\npanic: index out of range\n\ngoroutine 1 [running]:":                        "panic: index out of range",
		"\x1b[31mthread 'main' panicked at src/db.rs:7:9:\x1b[0m\r\n\r\nbad magic\r\nnote: x": "thread 'main' panicked at src/db.rs:7:9: bad magic",
		"Exception in thread \"main\" A\n\tat x\nCaused by: B\nCaused by: C\n\tat y":          "Caused by: C",
		"Exception in thread \"sync\" java.lang.OutOfMemoryError: heap\nCaused by: B":         "Exception in thread \"sync\" java.lang.OutOfMemoryError: heap",
		"node:events:497\n    throw er;\nError: listen EADDRINUSE\n    at Server":             "Error: listen EADDRINUSE",
		"Unhandled exception. System.IO.IOException: full\n   at Main":                        "Unhandled exception. System.IO.IOException: full",
		"Error: \n   0: \x1b[91mcould not deserialize toml\x1b[0m\n   1: TOML parse error":    "Error: 0: could not deserialize toml",
		"The application panicked (crashed).\nMessage:  no key\nLocation: src/db.rs:7":        "The application panicked (crashed). Message:  no key",
		"INFO start\nFatal: invalid genesis":                                                  "Fatal: invalid genesis",
		"flag provided but not defined: -x":                                                   "flag provided but not defined: -x",
		"INFO imported 3 blocks\nWARN peer error: timeout":                                    "",
	} {
		cause, found := RootCause(Lines(log))
		require.Equal(t, want, cause.Message)
		require.Equal(t, want != "", found)
	}
}

func TestAnExcerptKeepsTheCauseAboveALongDump(t *testing.T) {
	excerpt := Excerpt(Lines(strings.Repeat("before\n", 500) + "fatal error: concurrent map writes\n" + strings.Repeat("frame\n", 500)))
	require.Len(t, excerpt, excerptLines)
	require.Contains(t, excerpt, "fatal error: concurrent map writes")
}

func TestKindAndLocation(t *testing.T) {
	for log, want := range map[string]string{
		"thread 'main' panicked at 'no key', src/db.rs:7:9":                                                          "Panic src/db.rs:7:9",
		"panic: nil map\ngoroutine 1:\npanic()\n\t/go/src/runtime/panic.go:8 +0x1\nmain.f()\n\t/app/main.go:12 +0x1": "Panic /app/main.go:12",
		"Exception in thread \"main\" A\n\tat a.B.c(B.java:1)\nCaused by: C\n\tat a.D.e(D.java:2)":                   "Panic D.java:2",
		"FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory":                          "Killed ",
		"Fatal: invalid genesis\nINFO stopping caller=node.go:40":                                                    "Fatal ",
		"INFO start\nERROR connection refused":                                                                       "Fatal ",
		"WARN connection refused\nINFO connected":                                                                    " ",
	} {
		cause, _ := RootCause(Lines(log))
		require.Equal(t, want, string(cause.Kind)+" "+cause.Location, log)
	}
}
