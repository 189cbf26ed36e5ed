// Package exception matches a client's reason for rejecting a block against the
// exceptions that a fixture declares for it.
package exception

import (
	"fmt"
	"slices"
	"strings"

	"assay/internal/each"
)

// Name is an exception as execution-specs spells it, without its BlockException
// or TransactionException prefix.
type Name string

// known are the exceptions of blocks that can reach a client. The rest describe
// RLP that does not decode.
var known = strings.Fields(`
	TOO_MANY_UNCLES UNCLE_IN_CHAIN UNCLE_IS_ANCESTOR UNCLE_IS_BROTHER UNCLE_PARENT_INCORRECT
	EXTRA_DATA_TOO_BIG EXTRA_DATA_INVALID_DAO GASLIMIT_TOO_BIG INVALID_GASLIMIT INVALID_BLOCK_NUMBER
	INVALID_BLOCK_TIMESTAMP_OLDER_THAN_PARENT INVALID_DIFFICULTY INVALID_BASEFEE_PER_GAS INCORRECT_BLOCK_FORMAT
	INVALID_GAS_USED INVALID_GAS_USED_ABOVE_LIMIT GAS_USED_OVERFLOW
	INVALID_STATE_ROOT INVALID_RECEIPTS_ROOT INVALID_LOG_BLOOM INVALID_TRANSACTIONS_ROOT INVALID_UNCLES_HASH
	INVALID_WITHDRAWALS_ROOT INVALID_BLOCK_HASH RLP_BLOCK_LIMIT_EXCEEDED
	BLOB_GAS_USED_ABOVE_LIMIT INCORRECT_BLOB_GAS_USED INCORRECT_EXCESS_BLOB_GAS INVALID_VERSIONED_HASHES
	INVALID_REQUESTS INVALID_DEPOSIT_EVENT_LAYOUT SYSTEM_CONTRACT_EMPTY SYSTEM_CONTRACT_CALL_FAILED
	INVALID_BLOCK_ACCESS_LIST INVALID_BAL_HASH INVALID_BAL_EXTRA_ACCOUNT INVALID_BAL_MISSING_ACCOUNT
	BLOCK_ACCESS_LIST_GAS_LIMIT_EXCEEDED

	SENDER_NOT_EOA NONCE_MISMATCH_TOO_HIGH NONCE_MISMATCH_TOO_LOW NONCE_IS_MAX INVALID_SIGNATURE_VRS INVALID_CHAINID
	INSUFFICIENT_ACCOUNT_FUNDS GASLIMIT_PRICE_PRODUCT_OVERFLOW INSUFFICIENT_MAX_FEE_PER_GAS
	PRIORITY_GREATER_THAN_MAX_FEE_PER_GAS INSUFFICIENT_MAX_FEE_PER_BLOB_GAS
	INTRINSIC_GAS_TOO_LOW INTRINSIC_GAS_BELOW_FLOOR_GAS_COST INITCODE_SIZE_EXCEEDED
	GAS_ALLOWANCE_EXCEEDED GAS_LIMIT_EXCEEDS_MAXIMUM
	TYPE_NOT_SUPPORTED TYPE_1_TX_PRE_FORK TYPE_2_TX_PRE_FORK TYPE_3_TX_PRE_FORK TYPE_4_TX_PRE_FORK
	TYPE_3_TX_ZERO_BLOBS TYPE_3_TX_INVALID_BLOB_VERSIONED_HASH TYPE_3_TX_BLOB_COUNT_EXCEEDED
	TYPE_3_TX_MAX_BLOB_GAS_ALLOWANCE_EXCEEDED TYPE_3_TX_CONTRACT_CREATION TYPE_3_TX_WITH_FULL_BLOBS
	TYPE_4_EMPTY_AUTHORIZATION_LIST TYPE_4_TX_CONTRACT_CREATION`)

// alsoDeclaredAs has the other names that fixtures use for a block that breaks
// the same rule, whichever client judges it.
var alsoDeclaredAs = map[Name][]Name{
	// Releases before this name existed use the broader one.
	"INTRINSIC_GAS_BELOW_FLOOR_GAS_COST": {"INTRINSIC_GAS_TOO_LOW"},
	// A newPayload call from before Cancun has no blob hashes, so any blob contradicts it.
	"INVALID_VERSIONED_HASHES": {"TYPE_3_TX_INVALID_BLOB_VERSIONED_HASH", "TYPE_3_TX_PRE_FORK"},

	"TYPE_NOT_SUPPORTED":     {"TYPE_1_TX_PRE_FORK", "TYPE_2_TX_PRE_FORK", "TYPE_3_TX_PRE_FORK", "TYPE_4_TX_PRE_FORK"},
	"GAS_ALLOWANCE_EXCEEDED": {"GAS_USED_OVERFLOW"},
	"GAS_USED_OVERFLOW":      {"GAS_ALLOWANCE_EXCEEDED"},
	// A header must count its transactions' blobs, so too many show there first.
	"BLOB_GAS_USED_ABOVE_LIMIT": {"TYPE_3_TX_MAX_BLOB_GAS_ALLOWANCE_EXCEEDED", "TYPE_3_TX_BLOB_COUNT_EXCEEDED"},
	// A client that is not given the access list computes its own, and can only
	// see that the hash differs. Fixtures declare an unsorted list as a wrong format.
	"INVALID_BAL_HASH":          {"INVALID_BLOCK_ACCESS_LIST", "INVALID_BAL_EXTRA_ACCOUNT", "INVALID_BAL_MISSING_ACCOUNT", "INCORRECT_BLOCK_FORMAT"},
	"INVALID_BLOCK_ACCESS_LIST": {"INVALID_BAL_HASH", "INVALID_BAL_EXTRA_ACCOUNT", "INVALID_BAL_MISSING_ACCOUNT", "INCORRECT_BLOCK_FORMAT"},
}

// Parse takes a name with or without its prefix.
func Parse(text string) (Name, error) {
	name := strings.ToUpper(strings.TrimSpace(text[strings.LastIndex(text, ".")+1:]))
	if !slices.Contains(known, name) {
		return "", fmt.Errorf("unknown exception %q", text)
	}
	return Name(name), nil
}

// Split gives a fixture's alternatives. They are not complete if one is unknown.
func Split(declared string) (names []Name, complete bool) {
	complete = true
	for alternative := range strings.SplitSeq(declared, "|") {
		name, err := Parse(alternative)
		names, complete = append(names, name), complete && err == nil
	}
	return names, complete
}

// Join writes alternatives as fixtures do.
func Join(names []Name) string {
	return each.Join(names, "|", func(name Name) string { return string(name) })
}
