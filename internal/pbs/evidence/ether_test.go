package evidence_test

import (
	"fmt"
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"assay/internal/pbs/evidence"
)

func TestParseEtherIsExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		wei := new(big.Int).SetBytes(rapid.SliceOfN(rapid.Byte(), 0, 31).Draw(t, "wei"))
		text := new(big.Rat).SetFrac(wei, big.NewInt(1e18)).FloatString(18)
		if rapid.Bool().Draw(t, "short") {
			text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
		}
		if got, valid := evidence.ParseEther(text); !valid || got.ToBig().Cmp(wei) != 0 {
			t.Fatalf("%s gave %s, want %s", text, got.Dec(), wei)
		}
	})
}

func TestParseEtherRefuses(t *testing.T) {
	for _, text := range []string{"", ".", "-1", "+1", "1e3", "0,5", "1.2.3", "0.0000000000000000001", fmt.Sprintf("1%070d", 0)} {
		if wei, valid := evidence.ParseEther(text); valid {
			t.Errorf("%q gave %s", text, wei.Dec())
		}
	}
}
