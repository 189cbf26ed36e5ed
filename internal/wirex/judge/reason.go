package judge

import (
	"strings"

	"assay/internal/verdict"
	"assay/internal/wirex/exception"
)

const maxReasonLength = 1000

// bestReason compares what the client said, in its log and its answers, with the
// exceptions that the fixture declares. One explanation that fits is enough: the
// others may be about the block that was announced above the invalid one.
func bestReason(declared string, seen *Evidence) (best string, match exception.Match) {
	texts := []string{seen.LoggedReason}
	for _, answer := range seen.Answers {
		if answer.IsInvalid() {
			texts = append(texts, answer.ValidationError)
		}
	}
	for _, text := range texts {
		if next := seen.Exceptions.Match(text, declared); next > match || best == "" {
			best, match = text, next
		}
	}
	return best, match
}

// Reason fails a client that rejected the subject for another reason than the declared one.
func Reason(subject, declared string, seen *Evidence) Verdict {
	if text, match := bestReason(declared, seen); match == exception.Different {
		return WrongReason.Because("the client rejected %s for a reason that assay reads as %s; expected %s; the client's reason: %s", subject, exception.Join(seen.Exceptions.Lookup(text)), declared, clip(text))
	}
	return Verdict{}
}

// Rejection is what a report keeps of the client's reason.
func Rejection(declared string, seen *Evidence) verdict.Rejection {
	text, match := bestReason(declared, seen)
	return verdict.Rejection{Exception: declared, Reason: clip(text), Checked: match != exception.Unchecked}
}

// clip copies the text, or it would keep a whole log in memory.
func clip(text string) string { return strings.Clone(text[:min(len(text), maxReasonLength)]) }
