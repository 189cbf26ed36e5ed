package render

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestABoardKeepsOneLineForEachRun(t *testing.T) {
	var out strings.Builder
	board := &Board{out: &out, width: 20}
	first, second := board.Add("a"), board.Add("b")
	fmt.Fprintln(first, "launching")
	fmt.Fprintln(second, "launching")
	fmt.Fprintln(first, "slot 1\x1b[2J of many, many more")
	second.Finish("PASS")

	var screen []string
	for i, text := range strings.Split(out.String(), "\x1b[A\x1b[2K") {
		if i > 0 {
			screen = screen[:len(screen)-1]
		}
		for line := range strings.Lines(text) {
			screen = append(screen, line)
		}
	}
	require.Equal(t, []string{"b: PASS\n", `a: slot 1\x1b[2J o…` + "\n"}, screen)
}
