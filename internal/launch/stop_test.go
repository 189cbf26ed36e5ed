package launch_test

import (
	"os/exec"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/launch"
)

func TestStopWaitsForTheProgramToShutDown(t *testing.T) {
	const program = `trap 'sleep 0.1; echo saved; exit $0' TERM; echo up; while :; do sleep 1 & wait; done`
	for name, tt := range map[string]struct {
		arguments []string
		clean     bool
	}{
		"in good order":           {[]string{program, "0"}, true},
		"as the JVM does":         {[]string{program, "143"}, true},
		"with a panic":            {[]string{program, "2"}, false},
		"behind a wrapper script": {[]string{`sh -c "$0" 0; :`, program}, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			process, err := launch.Start(exec.Command("sh", append([]string{"-c"}, tt.arguments...)...))
			require.NoError(t, err)
			defer process.Kill()
			require.NoError(t, process.Await(t.Context(), func() bool { return slices.Contains(process.LogSince(0), "up") }))
			require.NoError(t, process.Stop(t.Context()))
			require.Contains(t, process.LogSince(0), "saved")
			require.Equal(t, tt.clean, process.StoppedCleanly())
		})
	}
}
