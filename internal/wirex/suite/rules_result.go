package suite

import (
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/types/bal"
	"github.com/ethereum/go-ethereum/params"

	"assay/internal/wirex/network"
)

const (
	wrongStateRoot    = "BlockException.INVALID_STATE_ROOT"
	wrongReceiptsRoot = "BlockException.INVALID_RECEIPTS_ROOT"
	wrongGasUsed      = "BlockException.INVALID_GAS_USED"
	wrongBloom        = "BlockException.INVALID_LOG_BLOOM"
	wrongRequests     = "BlockException.INVALID_REQUESTS"
	wrongAccessList   = "BlockException.INVALID_BLOCK_ACCESS_LIST"
)

func otherStateRoot(h *types.Header)    { h.Root[0]++ }
func otherReceiptsRoot(h *types.Header) { h.ReceiptHash[0]++ }
func moreGasUsed(h *types.Header)       { h.GasUsed++ }
func moreInBloom(h *types.Header)       { h.Bloom.Add([]byte("never logged")) }

func changingAccesses(change func(bal.BlockAccessList) bal.BlockAccessList) func(*block) {
	return func(b *block) {
		if oneCall(b); b.invalid {
			b.changeAccesses = change
		}
	}
}

// withoutRequests makes a request, of which the invalid block's header says nothing.
func withoutRequests(contract common.Address, input []byte) func(*block) {
	const fee = 1000
	return spoiling(func(b *block) { b.call(contract, fee, callGas, input) }, func(h *types.Header) { h.RequestsHash = &types.EmptyRequestsHash })
}

// resultRules hold a header against what executing the block gives. Clients take
// short cuts for an empty block, and from Amsterdam on may execute in parallel.
var resultRules = []recipe{
	{name: "invalid_then_valid_sibling", networks: "Cancun", exception: wrongStateRoot, reorged: 1, fill: spoiling(everything, otherStateRoot)},
	{name: "invalid_first_block", networks: "Cancun", exception: wrongStateRoot, blocks: 1, fill: spoiling(everything, otherStateRoot)},
	{name: "invalid_first_block_after_merge", networks: toParis, exception: wrongStateRoot, blocks: 4, fill: spoiling(oneCall, otherStateRoot)},
	{name: "invalid_state_root", networks: "Berlin Paris Prague Amsterdam", exception: wrongStateRoot, fill: spoiling(everything, otherStateRoot)},
	{name: "invalid_state_root_in_batch", networks: "London Prague", exception: wrongStateRoot, blocks: 25, descendants: 15, fill: spoiling(oneCall, otherStateRoot)},
	{name: "invalid_empty_block_state_root", networks: "Paris Prague", exception: wrongStateRoot, fill: spoiling(nothing, otherStateRoot)},

	{name: "invalid_receipts_root", networks: "Homestead London Osaka Amsterdam", exception: wrongReceiptsRoot, fill: spoiling(oneCall, otherReceiptsRoot)},
	{name: "invalid_empty_block_receipts_root", networks: "Prague", exception: wrongReceiptsRoot, fill: spoiling(nothing, otherReceiptsRoot)},

	{name: "invalid_gas_used", networks: "London Shanghai Amsterdam", exception: wrongGasUsed, fill: spoiling(oneCall, moreGasUsed)},
	{name: "invalid_low_gas_used", networks: "Prague", exception: wrongGasUsed, fill: spoiling(oneCall, func(h *types.Header) { h.GasUsed-- })},
	{name: "invalid_empty_block_gas_used", networks: "Prague", exception: wrongGasUsed, fill: spoiling(nothing, moreGasUsed)},

	{name: "invalid_bloom", networks: "London Prague Amsterdam", exception: wrongBloom, fill: spoiling(oneCall, moreInBloom)},
	{name: "invalid_zero_bloom", networks: "Prague", exception: wrongBloom, fill: spoiling(oneCall, func(h *types.Header) { h.Bloom = types.Bloom{} })},
	{name: "invalid_empty_block_bloom", networks: "Prague", exception: wrongBloom, fill: spoiling(nothing, moreInBloom)},

	{name: "invalid_requests_hash", networks: "Prague Amsterdam", exception: wrongRequests, fill: spoiling(oneCall, func(h *types.Header) { h.RequestsHash = &common.Hash{1} })},
	{name: "invalid_omitted_deposit", networks: "Prague", exception: wrongRequests, fill: onlyInvalid(withoutRequests(network.DepositContract, depositLog()))},
	{name: "invalid_omitted_withdrawal_request", networks: "Prague", exception: wrongRequests, fill: onlyInvalid(withoutRequests(params.WithdrawalQueueAddress, make([]byte, 56)))},
	{name: "invalid_omitted_consolidation", networks: "Prague", exception: wrongRequests, fill: onlyInvalid(withoutRequests(params.ConsolidationQueueAddress, make([]byte, 96)))},
	{name: "invalid_deposit_log_length", networks: "Prague", exception: "BlockException.INVALID_DEPOSIT_EVENT_LAYOUT", fill: onlyInvalid(func(b *block) {
		if b.call(network.DepositContract, 0, callGas, append(depositLog(), 0)); b.err == nil {
			b.logs = []*types.Log{{Address: network.DepositContract, Topics: b.logs[0].Topics, Data: depositLog()}}
		}
	})},
	{name: "invalid_empty_system_contract", networks: "Prague", exception: "BlockException.SYSTEM_CONTRACT_EMPTY", genesis: noWithdrawalContract, blocks: 1, fill: oneCall},
	{name: "invalid_failed_system_call", networks: "Prague", exception: "BlockException.SYSTEM_CONTRACT_CALL_FAILED", genesis: failingConsolidation, blocks: 1, fill: oneCall},

	{name: "invalid_access_list_hash", networks: "Amsterdam", exception: "BlockException.INVALID_BAL_HASH", fill: spoiling(oneCall, func(h *types.Header) {
		h.BlockAccessListHash = &common.Hash{1}
	})},
	{name: "invalid_access_list_missing_account", networks: "Amsterdam", exception: wrongAccessList, fill: changingAccesses(func(list bal.BlockAccessList) bal.BlockAccessList {
		return slices.DeleteFunc(list, func(account bal.AccountAccess) bool { return account.Address == params.BuilderExitAddress })
	})},
	{name: "invalid_access_list_extra_account", networks: "Amsterdam", exception: wrongAccessList, fill: changingAccesses(func(list bal.BlockAccessList) bal.BlockAccessList {
		return append(list, bal.AccountAccess{Address: common.MaxAddress})
	})},
	{name: "invalid_access_list_order", networks: "Amsterdam", exception: wrongAccessList, fill: changingAccesses(func(list bal.BlockAccessList) bal.BlockAccessList {
		list[0], list[1] = list[1], list[0]
		return list
	})},
	// A withdrawal adds an account to the list, and uses no gas.
	{name: "invalid_access_list_size", networks: "Amsterdam", exception: "BlockException.BLOCK_ACCESS_LIST_GAS_LIMIT_EXCEEDED", genesis: smallBlocks, fill: func(b *block) {
		const systemCallItems = 25
		for i := range b.atMost(b.header.GasLimit/params.BALItemCost - systemCallItems) {
			b.withdraw(common.Address{0xac, byte(i)}, 1)
		}
	}},
}

// onlyInvalid leaves the invalid block's parent empty.
func onlyInvalid(fill func(*block)) func(*block) {
	return func(b *block) {
		if b.invalid {
			fill(b)
		}
	}
}
