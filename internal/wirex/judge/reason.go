package judge

import "assay/internal/wirex/exception"

// Reason is the client's most telling explanation of a rejection.
type Reason struct {
	// Text is empty if the client gave none.
	Text  string
	Match exception.Match
}

// ReasonFor compares what the client said, in its log and its answers, with the
// exceptions that the fixture declares. One explanation that fits is enough: the
// others may be about the block that was announced above the invalid one.
func ReasonFor(declared string, seen *Evidence) Reason {
	texts := []string{seen.LoggedReason}
	for _, answer := range seen.Answers {
		if answer.Refuses() {
			texts = append(texts, answer.ValidationError)
		}
	}
	var best Reason
	for _, text := range texts {
		if match := seen.Exceptions.Match(text, declared); match > best.Match || best.Text == "" {
			best = Reason{text, match}
		}
	}
	return best
}

func wrongReason(subject, declared string, seen *Evidence) Verdict {
	if reason := ReasonFor(declared, seen); reason.Match == exception.Different {
		return WrongReason.Because("the client rejected %s for %s, but the fixture expects %s: %s", subject, exception.Join(seen.Exceptions.Lookup(reason.Text)), declared, reason.Text)
	}
	return Verdict{}
}
