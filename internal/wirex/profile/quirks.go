package profile

import (
	"regexp"

	"github.com/ethereum/go-ethereum/common"

	"assay/internal/wirex/chain"
)

// Quirks are the ways in which a client must be driven differently.
type Quirks struct {
	// NoPreMerge is why the client cannot sync a proof-of-work chain.
	NoPreMerge string `yaml:"no_pre_merge"`
	// NoSyncByHash is why the client cannot sync to a head that it has not been sent.
	NoSyncByHash string `yaml:"no_sync_by_hash"`
	// NoSingleBlockSync is why the client starts no sync for a head at block 1.
	NoSingleBlockSync string `yaml:"no_single_block_sync"`
	// NoSyncWithoutFinalized is why the client ignores a payload that is announced
	// with a zero finalized hash, as any is above a genesis from before the merge.
	NoSyncWithoutFinalized string `yaml:"no_sync_without_finalized"`
	// NoVerdictFromSync is why the client never answers INVALID for a block that it fetched.
	NoVerdictFromSync string `yaml:"no_verdict_from_sync"`
	// FreshPerTest is for a client that cannot leave one chain for another.
	FreshPerTest bool `yaml:"fresh_per_test"`
	// FreshBeforeMerge is for a client that follows only the first pre-merge head.
	FreshBeforeMerge bool `yaml:"fresh_before_merge"`
	// IgnoresAccessLists is for a client that would not ask for any.
	IgnoresAccessLists bool `yaml:"ignores_access_lists"`
	// RefusalLog finds why the client refused a block, in its first group. Some
	// clients give that reason to their log alone.
	RefusalLog *regexp.Regexp `yaml:"refusal_log"`
}

// CannotSync says why the quirks rule a sync target out, or is empty.
func (q *Quirks) CannotSync(target *chain.SyncTarget) string {
	byHash := target.Call == nil
	switch {
	case byHash && q.NoSyncByHash != "":
		return "the head can be announced only by its hash, and the client cannot sync to such a head: " + q.NoSyncByHash
	case byHash && target.Head().Number() == 1 && q.NoSingleBlockSync != "":
		return "the client cannot sync a chain of one block: " + q.NoSingleBlockSync
	case !byHash && target.Forkchoice.Finalized == (common.Hash{}) && q.NoSyncWithoutFinalized != "":
		return "the client cannot sync a chain that has no finalized block: " + q.NoSyncWithoutFinalized
	case target.Want == chain.WantInvalid && (byHash || target.Invalid != target.Head()) && q.NoVerdictFromSync != "":
		return "the client never answers INVALID for a block that it fetched from a peer: " + q.NoVerdictFromSync
	}
	return ""
}
