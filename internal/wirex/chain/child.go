package chain

import (
	"errors"
	"math"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/consensus/misc/eip1559"
	"github.com/ethereum/go-ethereum/consensus/misc/eip4844"
	"github.com/ethereum/go-ethereum/core/state"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/params"
	"github.com/ethereum/go-ethereum/rlp"

	"assay/internal/wirex/network"
)

// maxPricedExcess bounds the excess blob gas that we work out a price for. The
// price is exponential in it, and invalid blocks claim up to 2^64.
const maxPricedExcess = 1 << 32

// child builds an empty block on top of blocks, and the call that announces
// it. Above a valid chain it is valid; above an invalid one, well formed.
func (b *Builder) child(testID string, blocks []*Block, valid bool, post *state.StateDB) (*Block, error) {
	header, err := b.childHeader(blocks[len(blocks)-1].Header, valid)
	if err != nil {
		return nil, err
	}
	// The salt makes the block new to a client that ran an identical chain.
	header.Coinbase = common.BytesToAddress(crypto.Keccak256([]byte(testID)))

	// Before Cancun there are no system calls: an empty block changes no state.
	if valid && header.ParentBeaconRoot != nil {
		if post == nil {
			return nil, errors.New("the fixture has no post state for this chain")
		}
		return b.build(header, blocks, post, &types.Body{Withdrawals: types.Withdrawals{}}, nil)
	}
	fork := b.genesis.Rules.ForkOf(header)
	if fork.Includes(network.Prague) {
		header.RequestsHash = &types.EmptyRequestsHash
	}
	if fork.Includes(network.Amsterdam) {
		header.BlockAccessListHash = new(crypto.Keccak256Hash(rlp.EmptyList))
	}
	child, err := assembleEmpty(header, rlp.EmptyList)
	if err != nil {
		return nil, err
	}
	child.call, err = b.announcement(child, nil)
	return child, err
}

// childHeader follows its parent as closely as the parent allows, since some
// clients check headers from the top down.
func (b *Builder) childHeader(parent *types.Header, valid bool) (*types.Header, error) {
	if parent.Time == math.MaxUint64 {
		return nil, errors.New("the parent has the highest possible timestamp")
	}
	header := &types.Header{
		ParentHash:  parent.Hash(),
		UncleHash:   types.EmptyUncleHash,
		Root:        parent.Root,
		TxHash:      types.EmptyTxsHash,
		ReceiptHash: types.EmptyReceiptsHash,
		Difficulty:  new(big.Int),
		Number:      new(big.Int).Add(parent.Number, common.Big1),
		GasLimit:    min(max(parent.GasLimit, params.MinGasLimit), params.MaxGasLimit),
		Time:        parent.Time + 1,
		BaseFee:     big.NewInt(params.InitialBaseFee),
	}
	if parent.BaseFee != nil && parent.GasLimit >= b.config.ElasticityMultiplier() {
		header.BaseFee = eip1559.CalcBaseFee(b.config, parent)
	}
	if header.BaseFee.BitLen() > 256 {
		return nil, errors.New("the base fee overflows")
	}
	fork := b.genesis.Rules.ForkOf(header)
	if fork.Includes(network.Shanghai) {
		header.WithdrawalsHash = &types.EmptyWithdrawalsHash
	}
	if fork.Includes(network.Cancun) {
		header.BlobGasUsed, header.ExcessBlobGas, header.ParentBeaconRoot = new(uint64), new(uint64), new(common.Hash)
		switch {
		case parent.ExcessBlobGas == nil:
		case *parent.ExcessBlobGas <= maxPricedExcess:
			*header.ExcessBlobGas = eip4844.CalcExcessBlobGas(b.config, parent, header.Time)
		case valid:
			return nil, errors.New("the excess blob gas is too large to compute a blob base fee")
		}
	}
	if fork.Includes(network.Amsterdam) {
		header.SlotNumber = new(uint64)
		if parent.SlotNumber != nil {
			*header.SlotNumber = max(*parent.SlotNumber, *parent.SlotNumber+1)
		}
	}
	return header, nil
}
