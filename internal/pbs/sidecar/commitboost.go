package sidecar

import (
	"crypto/rand"
	"os"
	"strconv"

	"github.com/ethereum/go-ethereum/common/hexutil"
	json "github.com/go-json-experiment/json/v1"

	"assay/internal/launch"
	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/devnet/scenario"
	"assay/internal/pbs/evidence"
)

var commitBoost = Profile{
	Name:     evidence.CommitBoost,
	Releases: "https://github.com/Commit-Boost/commit-boost-client/releases",
	// Before v0.10, PBS and the signer were two binaries, with other arguments.
	eras: []era{{"v0.10", builderapi.Electra, builderapi.Fulu}, {"v0.11", builderapi.Fulu, builderapi.Fulu}},
	lacks: func(spec scenario.Spec, before func(string) bool) string {
		if spec.GetHeader != scenario.HTTP && before("v0.11") {
			return "header stream, which came with v0.11"
		}
		return ""
	},
	layOut: layOutCommitBoost,
}

func layOutCommitBoost(setup *Setup) (*Layout, error) {
	config := "CB_CONFIG=" + setup.ConfigFile
	// With the user's RUST_BACKTRACE, the first error that it answers with would take most of a slot.
	layout := &Layout{PBS: &launch.Layout{Run: []string{"pbs"}, Env: []string{config, "RUST_LIB_BACKTRACE=0"}}}
	// The config's [metrics] table alone starts nothing.
	if setup.MetricsPort != 0 {
		layout.PBS.Env = append(layout.PBS.Env, "CB_METRICS_PORT="+strconv.Itoa(setup.MetricsPort))
	}
	if err := os.WriteFile(setup.Site.APIKeyFile, []byte(scenario.StreamAPIKey), 0o600); err != nil || !setup.Spec.Signer {
		return layout, err
	}
	layout.Signer = &launch.Layout{Run: []string{"signer"}, Env: []string{config, "CB_JWTS=" + setup.Module.ID + "=" + setup.Module.Secret, "CB_SIGNER_ADMIN_JWT=" + rand.Text()}}
	secrets := make([]hexutil.Bytes, len(setup.Validators))
	for i, key := range setup.Validators {
		secrets[i] = key.Secret()
	}
	keys, err := json.Marshal(secrets)
	if err != nil {
		return nil, err
	}
	return layout, os.WriteFile(setup.Site.KeyFile, keys, 0o600)
}
