package bounded

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/joho/godotenv"
)

// Variables parses a .env file. No error quotes it, since it may hold secrets.
func Variables(text []byte) (map[string]string, error) {
	// The parser would take all that follows a comment and a lone CR for that comment.
	lines := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
	if err := checkExpansion(lines); err != nil {
		return nil, err
	}
	variables, err := godotenv.Unmarshal(lines)
	if err != nil {
		return nil, fmt.Errorf("line %d is not NAME=value", firstBadLine(lines))
	}
	return variables, nil
}

// maxExpanded is for all that references to earlier variables add to a file.
const maxExpanded = 16 * MiB

var assignedOrUsed = regexp.MustCompile(`(\w+)[ \t]*[=:]|\$\{?(\w+)`)

// checkExpansion works out an upper bound on what the parser will build, which
// a dozen lines can make gigabytes.
func checkExpansion(text string) error {
	sizes, total, number := map[string]int64{}, int64(0), 0
	for line := range strings.Lines(text) {
		number++
		matches, added := assignedOrUsed.FindAllStringSubmatch(line, -1), int64(0)
		for _, match := range matches {
			added += sizes[match[2]]
		}
		if total += added; maxExpanded.Check(total) != nil {
			return fmt.Errorf("line %d: with its variables expanded, the file is %w", number, maxExpanded)
		}
		for _, match := range matches {
			if name := match[1]; name != "" {
				sizes[name] = int64(len(line)) + added
			}
		}
	}
	return nil
}

// firstBadLine stands in for the parser's error, which quotes the rest of the
// file. It parses one assignment at a time, and only a quoted one spans lines.
func firstBadLine(text string) int {
	start, end, quote := 0, 0, ""
	for line := range strings.Lines(text) {
		if end += len(line); !strings.Contains(line, quote) {
			continue
		}
		_, err := godotenv.Unmarshal(text[start:end])
		if err == nil {
			start, quote = end, ""
			continue
		}
		value, isOpen := strings.CutPrefix(err.Error(), "unterminated quoted value ")
		if !isOpen {
			break
		}
		quote = value[:1]
	}
	return strings.Count(text[:start], "\n") + 1
}
