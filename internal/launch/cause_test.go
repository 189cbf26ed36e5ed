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
