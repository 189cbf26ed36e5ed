package suite

import (
	"bytes"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/consensus/ethash"
	"github.com/ethereum/go-ethereum/consensus/misc/eip4844"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"
)

// Each recipe of a rule breaks that rule and no other, so that a client which
// lacks the one check accepts the block. Where the rule is a limit, the parent of
// the invalid block is exactly at it. A rule is tested once for each code path that
// clients have for it: before and after the merge, and in each fork that changes it.

const (
	wrongFormat     = "BlockException.INCORRECT_BLOCK_FORMAT"
	wrongGasLimit   = "BlockException.INVALID_GASLIMIT"
	wrongBaseFee    = "BlockException.INVALID_BASEFEE_PER_GAS"
	wrongDifficulty = "BlockException.INVALID_DIFFICULTY"
	wrongTimestamp  = "BlockException.INVALID_BLOCK_TIMESTAMP_OLDER_THAN_PARENT"
	longExtraData   = "BlockException.EXTRA_DATA_TOO_BIG"
	wrongDAOExtra   = "BlockException.EXTRA_DATA_INVALID_DAO"
	wrongExcess     = "BlockException.INCORRECT_EXCESS_BLOB_GAS"
	wrongBlobGas    = "BlockException.INCORRECT_BLOB_GAS_USED"
	tooManyBlobs    = "BlockException.BLOB_GAS_USED_ABOVE_LIMIT|TransactionException.TYPE_3_TX_MAX_BLOB_GAS_ALLOWANCE_EXCEEDED"
)

// withHeader changes a header before the block is executed.
func withHeader(change func(*block, *types.Header)) func(*block) {
	return func(b *block) {
		change(b, b.header)
		oneCall(b)
	}
}

// spoiling changes the invalid block's header after the block is executed.
func spoiling(fill func(*block), change func(*types.Header)) func(*block) {
	return func(b *block) {
		fill(b)
		b.spoil(change)
	}
}

func nothing(*block) {}

func longestExtraData(b *block, h *types.Header) {
	h.Extra = bytes.Repeat([]byte{0xed}, int(b.atMost(params.MaximumExtraDataSize)))
}

func gasLimitStep(h *types.Header) uint64 { return h.GasLimit/params.GasLimitBoundDivisor - 1 }

func highestNextGasLimit(b *block, h *types.Header) { h.GasLimit += b.atMost(gasLimitStep(h)) }

func baseFeeAbove(b *block, h *types.Header) {
	h.BaseFee = new(big.Int).SetUint64(b.atMost(h.BaseFee.Uint64()))
}

func difficultyAbove(b *block, h *types.Header) {
	h.Difficulty.SetUint64(b.atMost(h.Difficulty.Uint64()))
}

func earliestTime(b *block, _ *types.Header) { b.setTime(b.atLeast(b.parent.Time + 1)) }

var headerRules = []recipe{
	{name: "invalid_extra_data", networks: "London Prague", exception: longExtraData, fill: withHeader(longestExtraData)},
	// Clients check the headers of a batch in other code than a single one.
	{name: "invalid_extra_data_in_batch", networks: "London Prague", exception: longExtraData, blocks: 25, descendants: 15, fill: withHeader(longestExtraData)},
	{name: "invalid_dao_extra_data", networks: toDAO, exception: wrongDAOExtra, fill: spoiling(oneCall, func(h *types.Header) { h.Extra = nil })},
	{name: "invalid_last_dao_extra_data", networks: toDAO, exception: wrongDAOExtra, blocks: 14, fill: spoiling(nothing, func(h *types.Header) { h.Extra = nil })},

	{name: "invalid_timestamp", networks: "London Shanghai Prague", exception: wrongTimestamp, fill: withHeader(earliestTime)},
	{name: "invalid_timestamp_before_parent", networks: "London Prague", exception: wrongTimestamp, fill: withHeader(func(b *block, _ *types.Header) {
		if b.invalid {
			b.setTime(b.parent.Time - 1)
		}
	})},

	{name: "invalid_difficulty", networks: "Frontier Homestead Byzantium London", exception: wrongDifficulty, fill: withHeader(difficultyAbove)},
	{name: "invalid_difficulty_too_low", networks: "London", exception: wrongDifficulty, fill: spoiling(oneCall, func(h *types.Header) { h.Difficulty.Sub(h.Difficulty, common.Big1) })},
	{name: "invalid_difficulty_of_earlier_fork", networks: toHomestead + toByzantium, exception: wrongDifficulty, fill: withHeader(func(b *block, _ *types.Header) {
		// After 19 s, each of the three formulas gives another step than the one before it.
		if b.setTime(b.parent.Time + 19); b.invalid {
			earlier := *b.rules
			earlier.After = earlier.Before
			b.header.Difficulty = ethash.CalcDifficulty(earlier.ChainConfig(), b.header.Time, b.parent)
		}
	})},
	{name: "invalid_difficulty_after_merge", networks: "Paris Prague", exception: wrongDifficulty, fill: spoiling(oneCall, func(h *types.Header) { h.Difficulty = common.Big1 })},
	{name: "invalid_nonce_after_merge", networks: "Paris Prague", exception: wrongFormat, fill: spoiling(oneCall, func(h *types.Header) { h.Nonce = types.EncodeNonce(1) })},

	{name: "invalid_gas_limit_rise", networks: "Berlin London Prague" + toLondon, exception: wrongGasLimit, fill: withHeader(highestNextGasLimit)},
	{name: "invalid_gas_limit_fall", networks: "Berlin London Prague" + toLondon, exception: wrongGasLimit, fill: withHeader(func(b *block, h *types.Header) {
		h.GasLimit -= b.atMost(gasLimitStep(h))
	})},
	{name: "invalid_gas_limit_not_doubled", networks: toLondon, exception: wrongGasLimit, fill: withHeader(func(b *block, h *types.Header) { h.GasLimit = b.parent.GasLimit })},
	{name: "invalid_gas_limit_below_minimum", networks: "Prague", exception: wrongGasLimit, genesis: lowestGasLimit, fill: func(b *block) {
		b.header.GasLimit = b.atLeast(params.MinGasLimit)
	}},
	{name: "invalid_gas_limit_above_maximum", networks: "London Prague", exception: "BlockException.GASLIMIT_TOO_BIG", genesis: highestGasLimit, fill: func(b *block) {
		b.header.GasLimit = b.atMost(params.MaxGasLimit)
	}},
	// No block can break this rule alone: its transaction also exceeds the gas that is left.
	{name: "invalid_gas_used_above_limit", networks: "London Prague", exception: "BlockException.INVALID_GAS_USED_ABOVE_LIMIT", fill: func(b *block) {
		b.header.GasLimit = b.atMost(gasLimit)
		b.call(burner, 0, b.header.GasLimit, nil)
		b.spoil(func(h *types.Header) { h.GasLimit = gasLimit })
	}},

	{name: "invalid_base_fee", networks: "London Cancun", exception: wrongBaseFee, fill: withHeader(baseFeeAbove)},
	{name: "invalid_low_base_fee", networks: "London Prague", exception: wrongBaseFee, fill: withHeader(func(b *block, h *types.Header) {
		h.BaseFee = new(big.Int).SetUint64(b.atLeast(h.BaseFee.Uint64()))
	})},
	{name: "invalid_first_base_fee", networks: toLondon, exception: wrongBaseFee, fill: withHeader(func(b *block, h *types.Header) {
		if b.invalid {
			baseFeeAbove(b, h)
		}
	})},

	{name: "invalid_early_base_fee", networks: toLondon, beforeFork: true, exception: wrongFormat, fill: spoiling(nothing, func(h *types.Header) {
		h.BaseFee = big.NewInt(params.InitialBaseFee)
	})},
	{name: "invalid_missing_base_fee", networks: toLondon, exception: wrongFormat, fill: spoiling(nothing, func(h *types.Header) { h.BaseFee = nil })},
	{name: "invalid_early_withdrawals", networks: "London" + toShanghai, beforeFork: true, exception: wrongFormat, fill: func(b *block) {
		if oneCall(b); b.invalid {
			b.body.Withdrawals = types.Withdrawals{}
		}
	}},
	{name: "invalid_missing_withdrawals", networks: toShanghai, exception: wrongFormat, fill: func(b *block) {
		oneCall(b)
		b.body.Withdrawals = nil
	}},
	{name: "invalid_early_blob_fields", networks: toCancun, beforeFork: true, exception: wrongFormat, fill: spoiling(oneCall, func(h *types.Header) {
		h.BlobGasUsed, h.ExcessBlobGas = new(uint64), new(uint64)
	})},
	{name: "invalid_missing_blob_fields", networks: toCancun, exception: wrongFormat, fill: withHeader(func(_ *block, h *types.Header) {
		h.BlobGasUsed, h.ExcessBlobGas, h.ParentBeaconRoot = nil, nil, nil
	})},
	{name: "invalid_missing_beacon_root", networks: toCancun, exception: wrongFormat, fill: withHeader(func(_ *block, h *types.Header) { h.ParentBeaconRoot = nil })},
	{name: "invalid_early_requests_hash", networks: toPrague, beforeFork: true, exception: wrongFormat + "|" + wrongRequests, fill: spoiling(oneCall, func(h *types.Header) {
		h.RequestsHash = &common.Hash{1}
	})},
	{name: "invalid_early_empty_requests_hash", networks: toPrague, beforeFork: true, exception: wrongFormat, gethFails: true, fill: spoiling(oneCall, func(h *types.Header) {
		h.RequestsHash = &types.EmptyRequestsHash
	})},
	{name: "invalid_missing_requests_hash", networks: toPrague, exception: wrongFormat + "|" + wrongRequests, fill: spoiling(oneCall, func(h *types.Header) { h.RequestsHash = nil })},
	{name: "invalid_early_access_list_hash", networks: toAmsterdam, beforeFork: true, exception: wrongFormat, fill: spoiling(oneCall, func(h *types.Header) {
		h.BlockAccessListHash = &types.EmptyUncleHash // The hash of an empty list.
	})},
	{name: "invalid_missing_access_list_hash", networks: toAmsterdam, exception: wrongFormat, fill: spoiling(oneCall, func(h *types.Header) {
		h.BlockAccessListHash, h.SlotNumber = nil, nil
	})},
	{name: "invalid_missing_slot_number", networks: toAmsterdam, exception: wrongFormat, fill: spoiling(oneCall, func(h *types.Header) { h.SlotNumber = nil })},
}

// aboveBlobTarget gives the next block some excess blob gas.
func aboveBlobTarget(b *block) { b.sendBlobs(b.rules.Blobs[b.fork].Target + 1) }

func mostBlobs(b *block) { b.sendBlobs(b.atMost(b.rules.Blobs[b.fork].Max)) }

func changingExcess(change func(*block) uint64) func(*block) {
	return func(b *block) {
		if b.invalid {
			*b.header.ExcessBlobGas = change(b)
		}
		aboveBlobTarget(b)
	}
}

var blobRules = []recipe{
	{name: "invalid_excess_blob_gas", networks: "Cancun Prague Osaka", exception: wrongExcess, fill: changingExcess(func(b *block) uint64 {
		return *b.header.ExcessBlobGas + params.BlobTxBlobGasPerBlob
	})},
	{name: "invalid_low_excess_blob_gas", networks: "Cancun Osaka", exception: wrongExcess, fill: changingExcess(func(b *block) uint64 { return *b.header.ExcessBlobGas - 1 })},
	{name: "invalid_excess_of_earlier_fork", networks: toPrague + toOsaka + toBPO1 + toBPO2, exception: wrongExcess, fill: changingExcess(func(b *block) uint64 {
		return eip4844.CalcExcessBlobGas(b.config, b.parent, b.parent.Time)
	})},
	{name: "invalid_first_excess_blob_gas", networks: toCancun, exception: wrongExcess, fill: withHeader(func(b *block, h *types.Header) {
		if b.invalid {
			*h.ExcessBlobGas = params.BlobTxBlobGasPerBlob
		}
	})},
	{name: "invalid_high_blob_gas_used", networks: "Cancun Osaka", exception: wrongBlobGas, fill: spoiling(aboveBlobTarget, func(h *types.Header) {
		*h.BlobGasUsed += params.BlobTxBlobGasPerBlob
	})},
	{name: "invalid_low_blob_gas_used", networks: "Cancun Osaka", exception: wrongBlobGas, fill: spoiling(aboveBlobTarget, func(h *types.Header) {
		*h.BlobGasUsed -= params.BlobTxBlobGasPerBlob
	})},
	{name: "invalid_blob_gas_without_blobs", networks: "Cancun", exception: wrongBlobGas, fill: spoiling(nothing, func(h *types.Header) {
		*h.BlobGasUsed = params.BlobTxBlobGasPerBlob
	})},
	{name: "invalid_partial_blob_gas", networks: "Cancun", exception: wrongBlobGas, fill: spoiling(aboveBlobTarget, func(h *types.Header) { *h.BlobGasUsed++ })},
	{name: "invalid_blob_count", networks: "Cancun Prague Osaka BPO1 BPO2 Amsterdam", exception: tooManyBlobs, fill: mostBlobs},
	{name: "invalid_blob_count_of_later_fork", networks: toPrague + toBPO1 + toBPO2, beforeFork: true, exception: tooManyBlobs, fill: mostBlobs},
}
