package launch

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzLog(f *testing.F) {
	f.Add("\x1b[31mpanic: index out of range\x1b[0m\r\n\ngoroutine 1:\n\tmain.go:7\n")
	f.Add("thread 'main' panicked at src/main.rs:1:2:\nunknown chain")
	f.Fuzz(func(t *testing.T, text string) {
		log := Lines(text)
		excerpt := Excerpt(log)
		require.LessOrEqual(t, len(excerpt), excerptLines)
		if cause, found := RootCause(log); found {
			crash := log[cause.Line]
			require.Contains(t, excerpt, crash[:min(len(crash), maxLineLength)])
		}
	})
}
