package evidence

import (
	"strings"

	"github.com/holiman/uint256"
)

const etherDecimals = 18

// ParseEther turns decimal ether into wei, exactly.
func ParseEther(text string) (uint256.Int, bool) {
	var wei uint256.Int
	whole, fraction, _ := strings.Cut(text, ".")
	if len(fraction) > etherDecimals || len(whole)+len(fraction) == 0 || strings.HasPrefix(text, "+") {
		return wei, false
	}
	err := wei.SetFromDecimal("0" + whole + fraction + strings.Repeat("0", etherDecimals-len(fraction)))
	return wei, err == nil
}

// FormatEther gives an amount of wei exactly, as in "0.05 ETH".
func FormatEther(wei *uint256.Int) string {
	digits := wei.Dec()
	digits = strings.Repeat("0", max(0, etherDecimals+1-len(digits))) + digits
	point := len(digits) - etherDecimals
	return strings.TrimSuffix(digits[:point]+"."+strings.TrimRight(digits[point:], "0"), ".") + " ETH"
}
