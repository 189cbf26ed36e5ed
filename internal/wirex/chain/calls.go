package chain

import (
	"errors"
	"fmt"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/math"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/go-json-experiment/json"

	"assay/internal/engine"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/network"
)

// Payload is one of a test's blocks, as the Engine API delivers it.
type Payload struct {
	Call              *engine.NewPayload
	ForkchoiceVersion int
	Hash, Parent      common.Hash
	Number, GasUsed   uint64
	// Exception says why the block is invalid, and ErrorCode what error the call must get.
	Exception string
	ErrorCode int
	// Orphan marks a block above an invalid one, which the client need not have kept.
	Orphan bool
}

// Valid reports whether the client must answer VALID.
func (p *Payload) Valid() bool { return p.Exception == "" && p.ErrorCode == 0 }

// Payloads gives each of the test's blocks as a call. Call Plan first.
func (b *Builder) Payloads(test *fixture.Test) ([]Payload, error) {
	if len(test.Blocks) == 0 {
		return nil, errors.New("the test has no blocks")
	}
	payloads, invalid := make([]Payload, len(test.Blocks)), map[common.Hash]bool{}
	for i := range test.Blocks {
		var err error
		if payloads[i], err = b.payload(&test.Blocks[i]); err != nil {
			return nil, fmt.Errorf("block %d of the test cannot be sent by newPayload: %w", i+1, err)
		}
		payloads[i].Orphan, invalid[payloads[i].Hash] = invalid[payloads[i].Parent], payloads[i].Exception != ""
	}
	return payloads, nil
}

func (b *Builder) payload(authored *fixture.Block) (payload Payload, err error) {
	payload = Payload{Call: authored.Call, Exception: authored.Exception, ErrorCode: authored.ErrorCode}
	block, badCall, err := read(authored)
	if badCall != nil {
		payload.Exception = badCall.Exception
	} else if block != nil && payload.Exception != "" {
		payload.Exception = block.allowedReasons()
	}
	if payload.Call == nil {
		if err == nil {
			payload.Call, err = b.exactCall(block)
		}
		if err != nil {
			return payload, err
		}
	}
	var fields struct {
		Hash    common.Hash         `json:"blockHash"`
		Parent  common.Hash         `json:"parentHash"`
		Number  math.HexOrDecimal64 `json:"blockNumber"`
		GasUsed math.HexOrDecimal64 `json:"gasUsed"`
		Time    math.HexOrDecimal64 `json:"timestamp"`
	}
	_ = json.Unmarshal(payload.Call.Params[0], &fields) // A malformed payload may be the test.
	payload.Hash, payload.Parent, payload.Number, payload.GasUsed = fields.Hash, fields.Parent, uint64(fields.Number), uint64(fields.GasUsed)
	payload.ForkchoiceVersion = b.genesis.Rules.ForkOf(&types.Header{Number: common.Big1, Difficulty: common.Big0, Time: uint64(fields.Time)}).ForkchoiceVersion()
	return payload, nil
}

// exactCall fails for a block whose RLP says what a payload cannot.
func (b *Builder) exactCall(block *Block) (*engine.NewPayload, error) {
	header := block.Header
	fork := b.genesis.Rules.ForkOf(header)
	if fork.Includes(network.Shanghai) != (header.WithdrawalsHash != nil) || fork.Includes(network.Amsterdam) != (header.SlotNumber != nil) ||
		fork.Includes(network.Cancun) != (header.BlobGasUsed != nil) || fork.Includes(network.Cancun) != (header.ParentBeaconRoot != nil) {
		return nil, fmt.Errorf("its header has more or fewer fields than a payload of %s", fork)
	}
	call, err := b.announcement(block, nil)
	if err != nil {
		return nil, err
	}
	args, err := call.Decode()
	if err != nil {
		return nil, err
	}
	if _, err := FromPayload(args); err != nil {
		return nil, errors.New("its header has something that a payload cannot express, such as a difficulty, a nonce or ommers")
	}
	return call, nil
}
