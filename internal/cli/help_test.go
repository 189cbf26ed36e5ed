package cli

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHelpFitsAndHasEveryFlagInAGroup(t *testing.T) {
	for _, cmd := range newRoot().Commands() {
		root, help := newRoot(), new(strings.Builder)
		root.SetOut(help)
		root.SetArgs([]string{cmd.Name(), "--help"})
		require.NoError(t, root.Execute())
		for line := range strings.SplitSeq(help.String(), "\n") {
			assert.LessOrEqual(t, utf8.RuneCountInString(line), helpWidth, "%s: %s", cmd.Name(), line)
		}
		if flagGroups[cmd.Name()] != nil {
			assert.Regexp(t, `\nOther flags:\n +-h, --help .*\n$`, help.String())
		}
	}
}
