package wirex_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/testenv"
)

func TestGethsReasonIsReadInEachLogFormat(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"terminal", "logfmt", "json"} {
		profile := filepath.Join(t.TempDir(), "mine.yaml")
		require.NoError(t, os.WriteFile(profile, []byte("{name: mine, extends: geth, extra_args: [--log.format="+format+"]}"), 0o644))
		report := assay(t, "wirex", "--client-profile", profile, "--client", "mine="+testenv.GoTool(t, "geth"), "--sim.limit", "id:invalid_gas_used[fork_Shanghai]", "--mode=full")
		rejection := resultsOf(t, report)[0].Rejections[0]
		require.True(t, rejection.Checked, format)
		require.Regexp(t, `^invalid gas used \(remote: \d+ local: \d+\)$`, rejection.Reason)
	}
}
