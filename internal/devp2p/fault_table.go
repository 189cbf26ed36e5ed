package devp2p

import "github.com/ethereum/go-ethereum/eth/protocols/eth"

const (
	forHeaders     = eth.GetBlockHeadersMsg
	forBodies      = eth.GetBlockBodiesMsg
	forAccessLists = eth.GetBlockAccessListsMsg
)

// The fewer chains suit a fault, the more of them are given it.
const (
	anyChain   = 6
	someChains = 2
	fewChains  = 1
	// slow is for a fault that suits any chain, but costs time.
	slow = 12
)

// Faults are in the order in which a client can meet them in one sync. Headers come
// before bodies, and faults that hand over true items after those that do not.
var Faults = []*Fault{
	{Name: "header-changed", OneIn: anyChain, request: forHeaders, act: forgeHeader(first, otherExtraData)},
	{Name: "header-number-overflow", OneIn: anyChain, request: forHeaders, act: malformed(forgeHeader(first, numberPlus2To64))},
	{Name: "header-field-dropped", OneIn: anyChain, request: forHeaders, act: malformed(forgeHeader(last, dropLast))},
	{Name: "header-field-added", OneIn: anyChain, request: forHeaders, act: malformed(forgeHeader(last, addZero))},
	{Name: "headers-unlinked", OneIn: anyChain, request: forHeaders, act: several(forgeHeader(last, otherExtraData))},
	{Name: "headers-unlinked-in-middle", OneIn: someChains, request: forHeaders, act: forgeHeader(middle, otherExtraData)},
	{Name: "headers-of-another-chain", OneIn: anyChain, request: forHeaders, act: anotherChain},
	{Name: "headers-shifted", OneIn: anyChain, request: forHeaders, act: parentsInstead},
	{Name: "headers-out-of-order", OneIn: anyChain, request: forHeaders, act: several(reversed)},
	{Name: "headers-with-gap", OneIn: someChains, request: forHeaders, act: withoutItem(middle)},
	{Name: "headers-with-duplicate", OneIn: anyChain, request: forHeaders, act: several(firstItemTwice)},
	{Name: "headers-with-null", OneIn: anyChain, request: forHeaders, act: malformed(firstItemIs(emptyString))},
	{Name: "headers-empty", OneIn: anyChain, request: forHeaders, act: noItems},
	{Name: "headers-undecodable", OneIn: anyChain, request: forHeaders, act: truncated},
	{Name: "headers-over-size-limit", OneIn: slow, request: forHeaders, act: overSizeLimit},
	{Name: "headers-wrong-id", OneIn: anyChain, request: forHeaders, act: wrongID},
	{Name: "headers-wrong-code", OneIn: anyChain, request: forHeaders, act: underCode(eth.BlockBodiesMsg)},
	{Name: "headers-hang-up", OneIn: anyChain, request: forHeaders, act: nothing},
	{Name: "headers-silence", OneIn: slow, request: forHeaders, act: nothing, waits: true},
	{Name: "headers-unsolicited", OneIn: anyChain, request: forHeaders, act: unsolicited(forgeHeader(first, otherExtraData))},
	{Name: "headers-too-many", OneIn: anyChain, request: forHeaders, act: tooManyItems},
	{Name: "headers-short", OneIn: anyChain, request: forHeaders, act: several(withoutItem(last))},
	{Name: "headers-repeated", OneIn: anyChain, request: forHeaders, act: repeated},
	{Name: "headers-late", OneIn: slow, request: forHeaders, act: unchanged, waits: true, Late: true},

	{Name: "access-list-changed", OneIn: fewChains, request: forAccessLists, act: forgeItem(dropLast)},
	{Name: "access-list-undecodable", OneIn: fewChains, request: forAccessLists, act: malformed(forgeItem(addZero))},

	{Name: "transaction-changed", OneIn: anyChain, request: forBodies, act: forgeBody(transactions, changeLast(otherSignature))},
	{Name: "transaction-dropped", OneIn: anyChain, request: forBodies, act: forgeBody(transactions, ofSeveral(dropLast))},
	{Name: "transaction-added", OneIn: anyChain, request: forBodies, act: forgeBody(transactions, repeatLast)},
	{Name: "transaction-added-to-none", OneIn: fewChains, request: forBodies, act: forgeBody(transactions, addToNone(someTransaction))},
	{Name: "transaction-with-blobs", OneIn: someChains, request: forBodies, act: malformed(forgeBody(transactions, changeLast(withBlobs)))},
	{Name: "transaction-as-string", OneIn: anyChain, request: forBodies, act: malformed(forgeBody(transactions, changeLast(legacyAsString)))},
	{Name: "transaction-without-content", OneIn: anyChain, request: forBodies, act: malformed(forgeBody(transactions, changeLast(becomes(emptyString))))},
	{Name: "transactions-out-of-order", OneIn: anyChain, request: forBodies, act: forgeBody(transactions, ofSeveral(reverse))},
	{Name: "transactions-all-dropped", OneIn: anyChain, request: forBodies, act: forgeBody(transactions, dropAll)},
	{Name: "withdrawal-index-changed", OneIn: someChains, request: forBodies, act: forgeBody(withdrawals, changeLast(increase(withdrawalIndex)))},
	{Name: "withdrawal-amount-changed", OneIn: anyChain, request: forBodies, act: forgeBody(withdrawals, changeLast(increase(withdrawalAmount)))},
	{Name: "withdrawal-dropped", OneIn: someChains, request: forBodies, act: forgeBody(withdrawals, dropLast)},
	{Name: "withdrawal-added", OneIn: anyChain, request: forBodies, act: forgeBody(withdrawals, addToSome(zeroWithdrawal))},
	{Name: "withdrawal-added-to-none", OneIn: fewChains, request: forBodies, act: forgeBody(withdrawals, addToNone(zeroWithdrawal))},
	{Name: "withdrawals-all-dropped", OneIn: someChains, request: forBodies, act: forgeBody(withdrawals, dropAll)},
	{Name: "withdrawals-list-missing", OneIn: anyChain, request: forBodies, act: malformed(forgeItem(withoutWithdrawals(false)))},
	{Name: "withdrawals-empty-list-missing", OneIn: fewChains, request: forBodies, act: malformed(forgeItem(withoutWithdrawals(true)))},
	{Name: "withdrawals-before-shanghai", OneIn: someChains, request: forBodies, act: malformed(forgeItem(addField(withdrawals, listOf(zeroWithdrawal))))},
	{Name: "withdrawals-empty-list-before-shanghai", OneIn: someChains, request: forBodies, act: malformed(forgeItem(addField(withdrawals, listOf())))},
	{Name: "ommer-changed", OneIn: fewChains, request: forBodies, act: forgeBody(ommers, changeLast(inFields(otherExtraData)))},
	{Name: "ommer-dropped", OneIn: fewChains, request: forBodies, act: forgeBody(ommers, dropLast)},
	{Name: "ommer-added", OneIn: fewChains, request: forBodies, act: forgeBody(ommers, repeatLast)},
	{Name: "ommer-added-to-none", OneIn: anyChain, request: forBodies, act: ommerAddedToNone},
	{Name: "ommers-all-dropped", OneIn: fewChains, request: forBodies, act: forgeBody(ommers, dropAll)},
	{Name: "body-field-added", OneIn: anyChain, request: forBodies, act: malformed(forgeItem(addField(withdrawals+1, listOf())))},
	{Name: "body-of-another-block", OneIn: anyChain, request: forBodies, act: anotherBody},
	{Name: "body-without-fields", OneIn: anyChain, request: forBodies, act: malformed(firstItemIs(listOf()))},
	{Name: "bodies-with-null", OneIn: anyChain, request: forBodies, act: malformed(firstItemIs(emptyString))},
	{Name: "bodies-empty", OneIn: anyChain, request: forBodies, act: noItems},
	{Name: "bodies-undecodable", OneIn: anyChain, request: forBodies, act: truncated},
	{Name: "bodies-over-size-limit", OneIn: slow, request: forBodies, act: overSizeLimit},
	{Name: "bodies-wrong-id", OneIn: anyChain, request: forBodies, act: wrongID},
	{Name: "bodies-wrong-code", OneIn: anyChain, request: forBodies, act: underCode(eth.BlockHeadersMsg)},
	{Name: "bodies-hang-up", OneIn: anyChain, request: forBodies, act: nothing},
	{Name: "bodies-silence", OneIn: slow, request: forBodies, act: nothing, waits: true},
	{Name: "bodies-unsolicited", OneIn: anyChain, request: forBodies, act: unsolicited(forgeBody(transactions, dropAll))},
	{Name: "receipts-unsolicited", OneIn: anyChain, request: forBodies, act: underCode(eth.ReceiptsMsg)},
	{Name: "new-block-forged", OneIn: anyChain, request: forBodies, act: announceForged(forgeBody(transactions, dropAll))},
	{Name: "unknown-message", OneIn: anyChain, request: forBodies, act: underCode(unassignedCode)},
	{Name: "bodies-too-many", OneIn: anyChain, request: forBodies, act: tooManyItems},
	{Name: "bodies-out-of-order", OneIn: someChains, request: forBodies, act: several(reversed), minBlocks: 4},
	{Name: "bodies-with-gap", OneIn: someChains, request: forBodies, act: several(withoutItem(first)), minBlocks: 4},
	{Name: "body-changed-deep-in-batch", OneIn: someChains, request: forBodies, act: several(forgeBody(transactions, changeLast(otherSignature))), minBlocks: 4},
	{Name: "bodies-short", OneIn: someChains, request: forBodies, act: several(withoutItem(last)), minBlocks: 4},
	{Name: "bodies-repeated", OneIn: anyChain, request: forBodies, act: repeated},
	{Name: "bodies-late", OneIn: slow, request: forBodies, act: unchanged, waits: true, Late: true},
}
