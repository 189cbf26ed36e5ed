package chain

import (
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/consensus"
	"github.com/ethereum/go-ethereum/consensus/beacon"
	"github.com/ethereum/go-ethereum/consensus/ethash"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"
)

// headerRules checks everything in a header but its seal.
var headerRules = beacon.New(ethash.NewFaker())

// reader shows one chain, genesis first, to go-ethereum's consensus code.
type reader struct {
	config *params.ChainConfig
	blocks []*Block
}

func (b *Builder) reader(blocks []*Block) *reader { return &reader{b.config, blocks} }

func (r *reader) Config() *params.ChainConfig  { return r.config }
func (r *reader) Engine() consensus.Engine     { return headerRules }
func (r *reader) CurrentHeader() *types.Header { return r.blocks[len(r.blocks)-1].Header }

func (r *reader) GetHeaderByNumber(number uint64) *types.Header {
	if number >= uint64(len(r.blocks)) {
		return nil
	}
	return r.blocks[number].Header
}

func (r *reader) GetHeader(hash common.Hash, number uint64) *types.Header {
	if number >= uint64(len(r.blocks)) || r.blocks[number].Hash != hash {
		return nil
	}
	return r.blocks[number].Header
}

func (r *reader) GetHeaderByHash(hash common.Hash) *types.Header {
	for _, block := range r.blocks {
		if block.Hash == hash {
			return block.Header
		}
	}
	return nil
}
