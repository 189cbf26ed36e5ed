// Package render shows reports and progress to people and to CI systems.
package render

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"assay/internal/plural"
)

// Plain makes outside text safe to print on one line: a test's name or a
// client's error must not move the cursor or forge a line of ours.
func Plain(text string) string {
	if !strings.ContainsFunc(text, isUnprintable) {
		return text
	}
	var plain strings.Builder
	for _, r := range text {
		if isUnprintable(r) {
			plain.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			plain.WriteRune(r)
		}
	}
	return plain.String()
}

func isUnprintable(r rune) bool {
	if r <= unicode.MaxASCII { // Nearly all text, of which a large report has 100 MB.
		return r < ' ' || r == unicode.MaxASCII
	}
	return r == unicode.ReplacementChar || !unicode.IsGraphic(r)
}

// shorten cuts text at a character.
func shorten(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return text
}

func count(n int, noun string) string { return plural.Of(n, noun) }

// openPlural is a count, if there is one, and a noun such as "delivered block(s)".
var openPlural = regexp.MustCompile(`(\b\d+ (?:[\w-]+ ){0,3})?\w+\(e?s\)`)

// settlePlurals rewrites the "2 block(s)" that a report of the first release may have.
func settlePlurals(detail string) string {
	return openPlural.ReplaceAllStringFunc(detail, func(match string) string {
		phrase, ending, _ := strings.Cut(strings.TrimSuffix(match, ")"), "(")
		if numbers := wholeNumber.FindAllString(phrase, -1); len(numbers) > 0 && numbers[len(numbers)-1] == "1" {
			return phrase
		}
		return phrase + ending
	})
}

var wholeNumber = regexp.MustCompile(`\b\d+\b`)
