package suite

import (
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"
)

var bodyRules = []recipe{
	{name: "invalid_transactions_root", networks: "Prague", exception: "BlockException.INVALID_TRANSACTIONS_ROOT", fill: spoiling(everything, func(h *types.Header) {
		h.TxHash[0]++
	})},
	{name: "invalid_withdrawals_root", networks: "Shanghai", exception: "BlockException.INVALID_WITHDRAWALS_ROOT", fill: spoiling(everything, func(h *types.Header) {
		h.WithdrawalsHash = &common.Hash{1}
	})},
	{name: "invalid_ommers_hash", networks: "London", exception: "BlockException.INVALID_UNCLES_HASH", fill: spoiling(ommers, func(h *types.Header) { h.UncleHash[0]++ })},
	{name: "invalid_block_size", networks: "Osaka", exception: "BlockException.RLP_BLOCK_LIMIT_EXCEEDED", fill: largestBlock},
}

// largestBlock fills a block with call data, and tops it up with extra data.
func largestBlock(b *block) {
	// slack leaves room for the header and the transactions' other fields.
	const transactions, slack = 6, 1280
	const size = (params.MaxBlockSize - slack) / transactions
	for range transactions {
		b.call(recipient, 0, params.TxGas+size*params.TxCostFloorPerToken, make([]byte, size))
	}
	b.afterwards = func(h *types.Header) {
		short := b.atMost(params.MaxBlockSize) - types.NewBlockWithHeader(h).WithBody(b.body).Size()
		h.Extra = make([]byte, short)
	}
}

const (
	tooManyOmmers  = "BlockException.TOO_MANY_UNCLES"
	repeatedOmmer  = "BlockException.UNCLE_IN_CHAIN"
	danglingOmmer  = "BlockException.UNCLE_PARENT_INCORRECT"
	maxOmmers      = 2
	maxOmmersDepth = 6
)

// addOmmer adds an empty block of that number, which no other block has as an ommer.
func (b *block) addOmmer(number int) *block {
	ommer := b.childOf(b.blocks[number-1].Header())
	b.body.Uncles = append(b.body.Uncles, ommer.header)
	b.completeOmmer(ommer)
	return ommer
}

func (b *block) completeOmmer(ommer *block) {
	h := ommer.header
	h.Coinbase, h.Root = common.Address{0x0c, byte(b.number), byte(len(b.body.Uncles))}, ommer.parent.Root
	h.UncleHash, h.TxHash, h.ReceiptHash = types.EmptyUncleHash, types.EmptyTxsHash, types.EmptyReceiptsHash
}

// withOmmerHeader applies a header's rule to an ommer. The block's parent has an ommer at the rule's limit.
func withOmmerHeader(change func(*block, *types.Header)) func(*block) {
	return func(b *block) {
		if b.number < 2 {
			return
		}
		ommer := b.addOmmer(b.number - 1)
		ommer.invalid = b.invalid
		change(ommer, ommer.header)
		b.completeOmmer(ommer)
		b.body.Uncles[0] = ommer.header
	}
}

var ommerRules = []recipe{
	{name: "invalid_ommer_count", networks: "Frontier London", exception: tooManyOmmers, blocks: 3, fill: func(b *block) {
		for i := uint64(0); b.number > 1 && i < b.atMost(maxOmmers); i++ {
			b.addOmmer(b.number - 1)
		}
	}},
	{name: "invalid_ommer_after_merge", networks: "Paris Prague", exception: tooManyOmmers + "|BlockException.INVALID_UNCLES_HASH", fill: onlyInvalid(func(b *block) {
		oneCall(b)
		ommer := types.CopyHeader(b.parent)
		ommer.Extra = []byte("ommer")
		b.body.Uncles = []*types.Header{ommer}
	})},
	{name: "invalid_ommer_twice_in_block", networks: "London", exception: repeatedOmmer, fill: onlyInvalid(func(b *block) {
		ommer := b.addOmmer(1)
		b.body.Uncles = append(b.body.Uncles, ommer.header)
	})},
	// The ommer is as old as it may be, so a client must look through all the ancestors that could have it.
	{name: "invalid_ommer_already_included", networks: "London", exception: repeatedOmmer, blocks: 1 + maxOmmersDepth, fill: func(b *block) {
		if b.number == 2 {
			b.addOmmer(1)
		} else if b.invalid {
			b.body.Uncles = b.blocks[2].Uncles()
		}
	}},
	{name: "invalid_ommer_is_ancestor", networks: "London", exception: "BlockException.UNCLE_IS_ANCESTOR", fill: onlyInvalid(func(b *block) {
		b.body.Uncles = []*types.Header{b.parent}
	})},
	{name: "invalid_ommer_is_sibling", networks: "London", exception: "BlockException.UNCLE_IS_BROTHER", fill: onlyInvalid(func(b *block) { b.addOmmer(b.number) })},
	{name: "invalid_ommer_too_old", networks: "London", exception: danglingOmmer, blocks: 2 + maxOmmersDepth, fill: func(b *block) {
		if b.number > maxOmmersDepth {
			b.addOmmer(1)
		}
	}},
	{name: "invalid_ommer_unknown_parent", networks: "London", exception: danglingOmmer, fill: onlyInvalid(func(b *block) { b.addOmmer(1).header.ParentHash[0]++ })},
	{name: "invalid_ommer_number", networks: "London", exception: "BlockException.INVALID_BLOCK_NUMBER", blocks: 3, fill: onlyInvalid(func(b *block) {
		b.addOmmer(1).header.Number = big.NewInt(2)
	})},
	{name: "invalid_ommer_extra_data", networks: "London", exception: longExtraData, blocks: 3, fill: withOmmerHeader(longestExtraData)},
	{name: "invalid_ommer_timestamp", networks: "London", exception: wrongTimestamp, blocks: 3, fill: withOmmerHeader(earliestTime)},
	{name: "invalid_ommer_difficulty", networks: "London", exception: wrongDifficulty, blocks: 3, fill: withOmmerHeader(difficultyAbove)},
	{name: "invalid_ommer_gas_limit", networks: "London", exception: wrongGasLimit, blocks: 3, fill: withOmmerHeader(highestNextGasLimit)},
	{name: "invalid_ommer_base_fee", networks: "London", exception: wrongBaseFee, blocks: 3, fill: withOmmerHeader(baseFeeAbove)},
	{name: "invalid_ommer_gas_used", networks: "London", exception: "BlockException.INVALID_GAS_USED_ABOVE_LIMIT", blocks: 3, fill: withOmmerHeader(func(b *block, h *types.Header) {
		h.GasUsed = b.atMost(h.GasLimit)
	})},
}
