package profile

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDigestIsOfWhatAProfileSays(t *testing.T) {
	digestOf := func(text string) string {
		parsed, err := Catalog.Parse([]byte("name: mine\n" + text))
		require.NoError(t, err)
		digest, err := parsed.Digest()
		require.NoError(t, err)
		return digest
	}
	for _, name := range Catalog.Names() {
		base := "extends: " + name + "\n"
		require.Equal(t, digestOf(base), digestOf(base+"binary: elsewhere # A comment."), name)
		for _, change := range []string{"extra_args: [--more]", "env: {A: b}", "lacks_networks: {Shanghai: why}", "exceptions: {why: INVALID_STATE_ROOT}"} {
			require.NotEqual(t, digestOf(base), digestOf(base+change), "%s with %s", name, change)
		}
	}
}
