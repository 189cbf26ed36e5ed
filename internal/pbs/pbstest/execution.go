package pbstest

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/ethereum/go-ethereum/common"
)

// Execution serves the part of the JSON-RPC API that shows what a block paid.
type Execution struct {
	*Server
	// NoState refuses every balance, as a full node does for an old block.
	NoState bool

	payouts map[common.Hash]payout
}

func newExecution(n *Network) *Execution {
	e := &Execution{payouts: map[common.Hash]payout{}}
	e.Server = n.serve(executionName, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var call struct {
			ID     json.RawMessage
			Method string
			Params []json.RawMessage
		}
		if err := json.NewDecoder(r.Body).Decode(&call); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, call.ID, e.answer(call.Method, call.Params))
	}))
	return e
}

// executionName is not that of an enclave's client, so that no enclave lists it.
const executionName = "execution"

// answer gives each block one transaction, and a parent in which every balance is 0.
func (e *Execution) answer(method string, params []json.RawMessage) string {
	var account common.Address
	var at struct{ BlockHash common.Hash }
	switch {
	case method == "eth_chainId":
		return `"result":"0x1"`
	case method == "eth_getBalance" && len(params) == 2 && json.Unmarshal(params[0], &account) == nil && json.Unmarshal(params[1], &at) == nil:
		if e.NoState {
			return `"error":{"code":-32000,"message":"historical state is not available"}`
		} else if paid := e.payouts[at.BlockHash]; paid.recipient == account {
			return fmt.Sprintf(`"result":"%#x"`, paid.wei)
		}
		return `"result":"0x0"`
	case len(params) == 0 || json.Unmarshal(params[0], &at.BlockHash) != nil:
		return `"error":{"code":-32602,"message":"invalid argument 0"}`
	}
	paid, known := e.payouts[at.BlockHash]
	to, value, tip := Builder, uint64(0), paid.wei
	if paid.byTransaction() {
		to, value, tip = paid.recipient, paid.wei, 0
	}
	const baseFee = 7
	switch {
	case !known:
		return `"result":null`
	case method == "eth_getBlockByHash":
		return fmt.Sprintf(`"result":{"parentHash":%q,"miner":%q,"baseFeePerGas":"%#x","transactions":[{"from":%q,"to":%q,"value":"%#x"}]}`,
			common.Hash{}, paid.coinbase, baseFee, Builder, to, value)
	case method == "eth_getBlockReceipts":
		return fmt.Sprintf(`"result":[{"status":"0x1","gasUsed":"0x1","effectiveGasPrice":"%#x"}]`, baseFee+tip)
	default:
		return `"error":{"code":-32601,"message":"the method does not exist"}`
	}
}
