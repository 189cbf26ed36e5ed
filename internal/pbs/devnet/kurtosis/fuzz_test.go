package kurtosis_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/pbs/devnet/kurtosis"
)

func FuzzInspect(f *testing.F) {
	f.Add("Status: RUNNING\n== User Services ==\nUUID Name Ports Status\n5d1c0e7a9b42 cl-1-teku-geth http: 4000/tcp -> http://127.0.0.1:1 RUNNING\n   p2p: 9000/udp\n6d1c0e7a9b42 helix-relay <none> STOPPED\n")
	f.Fuzz(func(t *testing.T, text string) {
		services, err := kurtosis.ParseInspect(text)
		if err != nil {
			return
		}
		for _, source := range kurtosis.Enclave("E").Sources(services) {
			require.NotEmpty(t, source.Name)
		}
	})
}
