package checks

import (
	"fmt"
	"math"
	"strings"

	"assay/internal/each"
	"assay/internal/pbs/evidence"
	"assay/internal/plural"
	"assay/internal/verdict"
)

// maxNamed is how many validators or slots a detail names. The check's data has them all.
const maxNamed = 4

// listOf joins the first few items.
func listOf[T any](items []T, separator string, describe func(T) string) string {
	texts := each.Map(items[:min(len(items), maxNamed)], describe)
	if more := len(items) - len(texts); more > 0 {
		texts = append(texts, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(texts, separator)
}

// allOf gives "all 3 blocks", "both blocks" or "the one block".
func allOf(n int, noun string) string {
	switch n {
	case 1:
		return "the one " + noun
	case 2:
		return "both" + strings.TrimPrefix(plural.Of(n, noun), "2")
	default:
		return "all " + plural.Of(n, noun)
	}
}

// partOf gives "1 of 2 blocks".
func partOf[N int | uint64](part, whole N, noun string) string {
	return fmt.Sprintf("%d of %s", part, plural.Of(whole, noun))
}

// verb picks the form that agrees with a count.
func verb[N int | uint64](n N, one, several string) string {
	if n == 1 {
		return one
	}
	return several
}

func nameOf(index *uint64, key evidence.Pubkey) string {
	const shown = len("0x12345678")
	short := string(key)
	if len(key) > 2*shown {
		short = string(key[:shown] + "…" + key[len(key)-4:])
	}
	switch {
	case index == nil:
		return short
	case key == "":
		return fmt.Sprintf("validator %d", *index)
	default:
		return fmt.Sprintf("validator %d (%s)", *index, short)
	}
}

// callNames has the builder API's name for each of Commit-Boost's endpoint labels.
var callNames = map[string]string{
	evidence.HeaderEndpoint:   "getHeader",
	evidence.StreamEndpoint:   "header stream",
	evidence.RegisterEndpoint: "registerValidator",
	evidence.SubmitEndpoint:   "submitBlindedBlock",
	evidence.StatusEndpoint:   "status",
}

// rounded is a rate as reports show it. Thresholds meet the exact one.
func rounded(rate float64) float64 { return math.Round(rate*1e4) / 1e4 }

func percent(rate float64) string { return fmt.Sprintf("%.4g%%", rate*100) }

func describeDeaths(deaths []verdict.Death) string {
	return each.Join(deaths, "; ", func(death verdict.Death) string { return death.Service + " is dead: " + death.Cause })
}
