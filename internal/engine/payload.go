package engine

import (
	"errors"
	"fmt"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/common/math"
	"github.com/ethereum/go-ethereum/core/types"
	jsonv2 "github.com/go-json-experiment/json"
	json "github.com/go-json-experiment/json/v1"
)

// NewPayload is one engine_newPayload call. Its arguments stay raw, so that a
// call which is malformed on purpose reaches the client unchanged.
type NewPayload struct {
	Version int
	Params  []json.RawMessage
}

// Payload is an execution payload of any version. A field that its version
// lacks is nil, and is left out when encoding: strict clients refuse a null.
type Payload struct {
	ParentHash      common.Hash           `json:"parentHash"`
	FeeRecipient    common.Address        `json:"feeRecipient"`
	StateRoot       common.Hash           `json:"stateRoot"`
	ReceiptsRoot    common.Hash           `json:"receiptsRoot"`
	LogsBloom       types.Bloom           `json:"logsBloom"`
	PrevRandao      common.Hash           `json:"prevRandao"`
	Number          math.HexOrDecimal64   `json:"blockNumber"`
	GasLimit        math.HexOrDecimal64   `json:"gasLimit"`
	GasUsed         math.HexOrDecimal64   `json:"gasUsed"`
	Timestamp       math.HexOrDecimal64   `json:"timestamp"`
	ExtraData       hexutil.Bytes         `json:"extraData"`
	BaseFee         *math.HexOrDecimal256 `json:"baseFeePerGas"`
	BlockHash       common.Hash           `json:"blockHash"`
	Transactions    []hexutil.Bytes       `json:"transactions"`
	Withdrawals     []Withdrawal          `json:"withdrawals,omitzero"`
	BlobGasUsed     *math.HexOrDecimal64  `json:"blobGasUsed,omitzero"`
	ExcessBlobGas   *math.HexOrDecimal64  `json:"excessBlobGas,omitzero"`
	BlockAccessList *hexutil.Bytes        `json:"blockAccessList,omitzero"`
	SlotNumber      *math.HexOrDecimal64  `json:"slotNumber,omitzero"`
}

// Withdrawal has its fields in RLP order.
type Withdrawal struct {
	Index     math.HexOrDecimal64 `json:"index"`
	Validator math.HexOrDecimal64 `json:"validatorIndex"`
	Address   common.Address      `json:"address"`
	Amount    math.HexOrDecimal64 `json:"amount"`
}

// Arguments are the decoded arguments of a NewPayload call.
type Arguments struct {
	Payload       Payload
	BlobHashes    []common.Hash
	BeaconRoot    *common.Hash
	Requests      []hexutil.Bytes
	InclusionList []hexutil.Bytes
}

// argumentCounts is indexed by the version of engine_newPayload.
var argumentCounts = [...]int{1: 1, 2: 1, 3: 3, 4: 4, 5: 4, 6: 5}

func (a *Arguments) inOrder() []any {
	return []any{&a.Payload, &a.BlobHashes, &a.BeaconRoot, &a.Requests, &a.InclusionList}
}

// Decode reads the call's arguments.
func (p *NewPayload) Decode() (*Arguments, error) {
	if len(p.Params) == 0 {
		return nil, errors.New("newPayload has no arguments")
	}
	args := new(Arguments)
	fields := args.inOrder()
	for i, raw := range p.Params[:min(len(p.Params), len(fields))] {
		if err := jsonv2.Unmarshal(raw, fields[i]); err != nil {
			return nil, fmt.Errorf("newPayload argument %d: %w", i+1, err)
		}
	}
	return args, nil
}

// Encode makes the call of the given version.
func (a *Arguments) Encode(version int) (*NewPayload, error) {
	call := &NewPayload{Version: version}
	for _, field := range a.inOrder()[:argumentCounts[version]] {
		raw, err := jsonv2.Marshal(field)
		if err != nil {
			return nil, err
		}
		call.Params = append(call.Params, raw)
	}
	return call, nil
}
