package profile_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/wirex/profile"
)

func TestFeaturesOfAProfile(t *testing.T) {
	const ports = `run: ['{{.Port "p2p"}}', '{{.Port "engine"}}', '{{.Port "http"}}']`
	for text, want := range map[string]profile.Features{
		"extends: geth":                      profile.AllFeatures,
		"extends: geth\nfeatures: [restart]": profile.Restart,
		"extends: geth\n" + ports:            profile.SnapServe | profile.Restart,
		ports:                                0,
	} {
		parsed, err := profile.Catalog.Parse([]byte("name: mine\n" + text))
		require.NoError(t, err)
		require.Equal(t, want, parsed.LocalFeatures(), text)
	}
	_, err := profile.Catalog.Parse([]byte("name: mine\nextends: geth\nfeatures: [snap]"))
	require.ErrorContains(t, err, `unknown feature "snap": the features are snap_sync, snap_serve, restart`)
}
