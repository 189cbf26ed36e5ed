package devp2p

import (
	"fmt"
	"strings"

	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/p2p"
	"github.com/ethereum/go-ethereum/rlp"
	"github.com/go-json-experiment/json"
)

// Tracer is a Recorder that may want every message in full. It calls describe only
// if it does, and before it returns.
type Tracer interface {
	TraceWire(describe func() string)
}

// layouts has each message's name and then those of its fields, by capability and
// code. A version's own entry comes before that of its capability.
var layouts = map[string]map[uint64]string{
	"": {helloMsg: "Hello version name capabilities port key", disconnectMsg: "Disconnect reason", pingMsg: "Ping", pongMsg: "Pong"},
	"eth": {
		0x00: "Status version network genesis forkid earliest latest latestHash",
		0x01: "NewBlockHashes", 0x02: "Transactions",
		0x03: "GetBlockHeaders id origin,limit,skip,reverse", 0x04: "BlockHeaders id headers",
		0x05: "GetBlockBodies id hashes", 0x06: "BlockBodies id bodies",
		0x07: "NewBlock block totalDifficulty", 0x08: "NewPooledTransactionHashes types sizes hashes",
		0x09: "GetPooledTransactions id hashes", 0x0a: "PooledTransactions id transactions",
		0x0f: "GetReceipts id firstIndex hashes", 0x10: "Receipts id lastIncomplete receipts",
		0x11: "BlockRangeUpdate earliest latest latestHash",
		0x12: "GetBlockAccessLists id hashes", 0x13: "BlockAccessLists id lists",
		0x14: "GetCells id hashes mask", 0x15: "Cells id hashes cells mask",
	},
	"eth/68": {0x00: "Status version network totalDifficulty head genesis forkid", 0x0f: "GetReceipts id hashes", 0x10: "Receipts id receipts"},
	"eth/69": {0x0f: "GetReceipts id hashes", 0x10: "Receipts id receipts"},
	"snap": {
		0x00: "GetAccountRange id root origin limit bytes", 0x01: "AccountRange id accounts proof",
		0x02: "GetStorageRanges id root accounts origin limit bytes", 0x03: "StorageRanges id slots proof",
		0x04: "GetByteCodes id hashes bytes", 0x05: "ByteCodes id codes",
		0x06: "GetTrieNodes id root paths bytes", 0x07: "TrieNodes id nodes",
		0x08: "GetAccessLists id hashes bytes", 0x09: "AccessLists id lists",
	},
}

// trace hands a message to the recorder of the present test.
func (p *Peer) trace(verb string, message Message) {
	if tracer, ok := p.test.Load().recorder.(Tracer); ok {
		tracer.TraceWire(func() string {
			return fmt.Sprintf("peer %x %s %s", crypto.FromECDSAPub(&p.key.PublicKey)[1:3], verb, message.describe())
		})
	}
}

// describe gives the message's name, and each of its fields as JSON.
func (m Message) describe() string {
	layout, known := layouts[m.Protocol.String()][m.Code]
	if !known {
		layout, known = layouts[m.Protocol.Name][m.Code]
	}
	if !known {
		layout = fmt.Sprintf("message-%#x", m.Code)
	}
	names := strings.Fields(layout)
	words := names[:1:1]
	if m.Protocol != (p2p.Cap{}) {
		words = []string{m.Protocol.String(), names[0]}
	}
	fields, err := rlp.SplitListValues(m.Data)
	if err != nil {
		return fmt.Sprintf("%s, which is no RLP list: %#x", strings.Join(words, " "), m.Data)
	}
	for i, field := range fields {
		text := rlpAsJSON[any](field)
		switch {
		case i == 1 && names[0] == "Hello":
			text = rlpAsJSON[string](field)
		case i == 2 && names[0] == "Hello":
			text = rlpAsJSON[[]p2p.Cap](field)
		case i == 1 && m.IsEth(eth.BlockHeadersMsg):
			text = rlpAsJSON[[]*types.Header](field)
		case i == 1 && m.IsEth(eth.BlockBodiesMsg):
			text = rlpAsJSON[[]*types.Body](field)
		}
		if i+1 < len(names) {
			text = names[i+1] + "=" + text
		}
		words = append(words, text)
	}
	return strings.Join(words, " ")
}

var bytesAsHex = json.WithMarshalers(json.MarshalFunc(func(data []byte) ([]byte, error) { return json.Marshal(hexutil.Encode(data)) }))

// rlpAsJSON gives the bytes themselves if they do not decode as a T.
func rlpAsJSON[T any](encoded []byte) string {
	var value T
	if rlp.DecodeBytes(encoded, &value) == nil {
		if text, err := json.Marshal(value, bytesAsHex); err == nil {
			return string(text)
		}
	}
	return fmt.Sprintf("undecodable:%#x", encoded)
}
