package docs_test

import (
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"assay/internal/testenv"
)

func TestLinksLeadSomewhere(t *testing.T) {
	pages := readManual(t)
	unlisted := maps.Clone(pages)
	for name, p := range pages {
		for _, link := range p.links {
			if strings.HasPrefix(link, "https://") {
				continue
			}
			target, anchor, _ := strings.Cut(link, "#")
			if target == "" {
				target = name
			} else {
				target = path.Join(path.Dir(name), target)
			}
			if name == "README.md" {
				delete(unlisted, target)
			}
			if linked, found := pages[target]; !found {
				_, err := os.Stat(filepath.Join(testenv.Root(), target))
				assert.NoError(t, err, "%s links to %s", name, link)
			} else if anchor != "" {
				assert.Contains(t, linked.anchors, anchor, "%s links to %s", name, link)
			}
		}
	}
	assert.ElementsMatch(t, []string{"README.md", "CHANGELOG.md"}, slices.Collect(maps.Keys(unlisted)), "the README links to every other page")
}

// foreignFlags are those of other programs that the manual names on their own.
var foreignFlags = []string{
	"--sim.parallelism",                    // Hive
	"--netrestrict", "--p2p.allowed-ports", // erigon
	"--useJsCrypto",                                                            // EthereumJS
	"--http.api", "--miner.gaslimit", "--syncmode", "--verbosity", "--version", // geth
	"--accept-terms-of-use", "--disable-builder-ssz", // Prysm
}

var (
	longFlag   = regexp.MustCompile(`--\w[\w.-]*[\w*]`)
	subcommand = regexp.MustCompile(`(?m)^  ([a-z]+)  `)
	invocation = regexp.MustCompile(`^(?:[^#]*\s)?assay ([a-z]+)(.*)`)
)

func help(t *testing.T, args ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), "assay", append(args, "--help")...).Output()
	require.NoError(t, err)
	return string(output)
}

func TestCommandsAndFlagsExist(t *testing.T) {
	flagsOf, all := map[string][]string{}, append([]string{"--wirex-*"}, foreignFlags...)
	for _, match := range subcommand.FindAllStringSubmatch(help(t), -1) {
		flagsOf[match[1]] = longFlag.FindAllString(help(t, match[1]), -1)
		all = append(all, flagsOf[match[1]]...)
	}
	for name, p := range readManual(t) {
		for _, code := range p.code {
			known, args := all, code
			if call := invocation.FindStringSubmatch(code); call != nil {
				known, args = flagsOf[call[1]], call[2]
				assert.NotEmpty(t, known, "%s: no such command: %s", name, code)
			} else if !strings.HasPrefix(code, "--") {
				continue
			}
			for _, flag := range longFlag.FindAllString(args, -1) {
				assert.True(t, slices.Contains(known, flag), "%s: no flag %s: %s", name, flag, code)
			}
		}
	}
}
