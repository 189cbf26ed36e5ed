package judge

import (
	"cmp"

	"github.com/ethereum/go-ethereum/common"

	"assay/internal/engine"
)

// AnswerForms fails an answer that the Engine API does not allow for any block.
// Consensus clients read latestValidHash, and some take such an answer for an error.
func AnswerForms(seen *Evidence) (found Verdict) {
	for _, answer := range seen.Answers {
		found = cmp.Or(found, answer.form())
	}
	return found
}

func (a Answer) form() Verdict {
	named := "null"
	if a.LatestValidHash != nil {
		named = a.LatestValidHash.TerminalString()
	}
	block := a.Block.TerminalString()
	switch {
	case a.Error != nil, a.IsInvalid(), a.Block == common.Hash{}:
	case a.IsValid():
		if a.LatestValidHash == nil || *a.LatestValidHash != a.Block {
			return EngineError.Because("%s answered VALID for block %s with latestValidHash %s; expected the hash of that block", a.Method, block, named)
		}
	case a.Status != engine.Syncing && (a.Status != engine.Accepted || a.Method != NewPayload):
		return EngineError.Because("%s answered %s for block %s, which is not a status that the Engine API allows for that method", a.Method, a, block)
	case a.LatestValidHash != nil:
		return EngineError.Because("%s answered %s for block %s with latestValidHash %s; expected null", a.Method, a.Status, block, named)
	}
	return Verdict{}
}
