package wirex

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"assay/internal/verdict"
	"assay/internal/wirex/client"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/fixture/fixturetest"
	"assay/internal/wirex/mode"
)

func TestRerunKeepsAFailureWithServedAccessLists(t *testing.T) {
	entry := fixturetest.Entry("transactions[fork_Amsterdam]")
	id := entry.ID + "-embedded-bal_served"
	data, err := json.Marshal(verdict.TestData{Test: entry.ID, Client: client.EmbeddedName, AccessLists: string(mode.Serve)})
	require.NoError(t, err)
	report := verdict.NewReport("wirex", time.Time{})
	report.Wirex = &verdict.WirexRun{Clients: []verdict.Client{{Name: client.EmbeddedName}}}
	report.Checks = []verdict.Check{{ID: id, Tier: verdict.TierMust, Result: verdict.Fail, Data: data}}
	report.Conclude()
	text, err := json.Marshal(report)
	require.NoError(t, err)
	config := Config{Options: DefaultOptions(), RerunReport: filepath.Join(t.TempDir(), "report.json")}
	require.NoError(t, os.WriteFile(config.RerunReport, text, 0o600))

	flags, err := config.RerunFlags()
	require.NoError(t, err)
	require.Contains(t, flags, verdict.Flag{Name: "wirex-bals", Value: string(mode.Both)})
	config.AccessLists = mode.Both
	for _, ignores := range []bool{false, true} {
		source, err := client.NewEmbedded(1)
		require.NoError(t, err)
		source.Profile().Quirks.IgnoresAccessLists = ignores
		jobs := config.rerun.keep(Jobs([]*fixture.Entry{entry}, []client.Source{source}, &config.Options))
		require.Len(t, jobs, 1, "ignores_access_lists: %t", ignores)
		require.Equal(t, id, jobs[0].ID())
	}
}
