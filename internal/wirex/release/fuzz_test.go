package release

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzInput holds that no URL names a file outside the cache.
func FuzzInput(f *testing.F) {
	for _, input := range []string{"tests-bal@v7.3.2", "latest", "https://user:secret@example.org/a/..%2f..%2fb.tar.gz?sig=1#x"} {
		f.Add(input)
	}
	cache := &Cache{dir: "cache"}
	f.Fuzz(func(t *testing.T, input string) {
		if wanted, err := parseName(input); err == nil {
			require.NotContains(t, wanted.asset()+wanted.version, "/")
		}
		if source, ok := parseURL(input); ok {
			require.Equal(t, filepath.Join("cache", "archives"), filepath.Dir(cache.archivePath(source)))
		}
	})
}
