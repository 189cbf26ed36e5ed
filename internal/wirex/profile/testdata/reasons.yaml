# Messages as each client's source formats them, with hashes shortened. Most are
# chosen because they resemble the message for another rule. An empty value means
# that the message names no rule.
geth:
  reasons:
    'invalid gasUsed: have 30000001, gasLimit 30000000': INVALID_GAS_USED_ABOVE_LIMIT
    'invalid gas used (remote: 21001 local: 21000)': INVALID_GAS_USED
    'invalid excessBlobGas: have 131072, want 0': INCORRECT_EXCESS_BLOB_GAS
    'invalid excessBlobGas: have 0, expected nil': INCORRECT_BLOCK_FORMAT
    'links to previously rejected block': ''
  log_lines:
    'ERROR[01-02|09:44:24.118] Beacon backfilling failed                err="retrieved hash chain is invalid: invalid merkle root (remote: 45a6 local: 44a6) dberr: %!w(<nil>)"': INVALID_STATE_ROOT
reth:
  reasons:
    'block used gas (30000001) is greater than gas limit (30000000)': INVALID_GAS_USED_ABOVE_LIMIT
    'block gas used mismatch: got 21000, expected 21001; gas spent by each transaction: [(0, 21000)]': INVALID_GAS_USED
    'blob gas used mismatch: got 0, expected 131072': INCORRECT_BLOB_GAS_USED
    'invalid excess blob gas: got 131072, expected 0; parent excess blob gas: 0, parent blob gas used: 0': INCORRECT_EXCESS_BLOB_GAS
    'missing excess blob gas': INCORRECT_BLOCK_FORMAT
    'child gas limit 4999 is below the minimum allowed limit (5000)': INVALID_GASLIMIT
    'child gas_limit 1 is below the max allowed decrease (30000000/1024)': INVALID_GASLIMIT
    'EVM reported invalid transaction (0x4673): call gas cost (21000) exceeds the gas limit (20999)': INTRINSIC_GAS_TOO_LOW
    'EVM reported invalid transaction (0x4673): gas floor (21040) exceeds the gas limit (21016)': INTRINSIC_GAS_BELOW_FLOOR_GAS_COST
    'EVM reported invalid transaction (0x4673): blob gas price (2) is greater than max fee per blob gas (1)': INSUFFICIENT_MAX_FEE_PER_BLOB_GAS
    'EVM reported invalid transaction (0x4673): lack of funds (0) for max fee (210000)': INSUFFICIENT_ACCOUNT_FUNDS
    'transaction gas limit (16777217) is greater than the cap (16777216)': GAS_LIMIT_EXCEEDS_MAXIMUM
    'failed to apply withdrawal requests contract call: execution reverted: 0x': SYSTEM_CONTRACT_CALL_FAILED
    'links to previously rejected block': ''
  log_lines:
    'WARN Invalid block error on new payload invalid_hash=0xdc4a invalid_number=2 validation_err=mismatched block state root: got 0x44a6, expected 0x45a6': INVALID_STATE_ROOT
erigon:
  reasons:
    'invalid block: could not apply tx 1:0 [2:0x4673]: gas limit reached': GAS_ALLOWANCE_EXCEEDED
    'invalid block, block=1 blob gas used overflow: blob gas limit reached': BLOB_GAS_USED_ABOVE_LIMIT
    'invalid block, block=2, gas used by execution: 21000, in header: 21001, headerNum=2, 7c89': INVALID_GAS_USED
    'invalid block, block=1, blobGasUsed by execution: 131072, in header: 0, headerNum=1, 7c89': INCORRECT_BLOB_GAS_USED
    'insufficient funds for gas * price + value: address 0xa94f have 0 want 210000': INSUFFICIENT_ACCOUNT_FUNDS
    'insufficient funds for gas * price + value: address 0xa94f': GASLIMIT_PRICE_PRODUCT_OVERFLOW|INSUFFICIENT_ACCOUNT_FUNDS
    'invalid block: invalid excessBlobGas: have 131072, want 0': INCORRECT_EXCESS_BLOB_GAS
    "invalid block: invalid excessBlobGas before fork: have 0, expected 'nil'": INCORRECT_BLOCK_FORMAT
    '[EIP-7002] Syscall failure: Empty Code at WithdrawalRequestAddress=0000': SYSTEM_CONTRACT_EMPTY
    '[EIP-7251] Unprecedented Syscall failure: ConsolidationRequestAddress=0000 error=out of gas': SYSTEM_CONTRACT_CALL_FAILED
    'invalid block: could not apply tx 1:0 [0x4673]: SetCodeTransaction without authorizations is invalid': TYPE_4_EMPTY_AUTHORIZATION_LIST
    'Invalid chain after execution': ''
  log_lines:
    '[WARN] [01-02|09:44:24.118] [4/6 Execution] Execution failed         err="invalid block: wrong trie root, block=2" block=2 hash=0xdc4a': INVALID_STATE_ROOT
    '[WARN] [01-02|09:44:24.118] Header Verification Failed               number=2 hash=0xdf5e reason="timestamp older than parent"': INVALID_BLOCK_TIMESTAMP_OLDER_THAN_PARENT
    '[EROR] [01-02|09:44:24.118] [3/6 Senders] Error recovering senders for block 1 e73b): invalid block: error recovering sender for tx=4673, accessList txn is not supported by signer Signer[chainId=1]': TYPE_1_TX_PRE_FORK
ethereumjs:
  reasons:
    'Error: Invalid block: base fee not correct block header number=2 hash=0xdf5e hf=cancun baseFeePerGas=765846099': INVALID_BASEFEE_PER_GAS
    'invalid gasUsed (vm hf=shanghai -> block number=2 hash=0x7c89 hf=shanghai baseFeePerGas=765817230 txs=5 uncles=0)': INVALID_GAS_USED
    'invalid blobGasUsed expected=0 actual=131072': INCORRECT_BLOB_GAS_USED
    "the tx doesn't have the correct nonce. account has nonce of: 7 tx has nonce of: 8 (vm hf=prague)": NONCE_MISMATCH_TOO_HIGH|NONCE_MISMATCH_TOO_LOW
    "Transaction's maxFeePerBlobGas 1) is less than block blobGasPrice (2).": INSUFFICIENT_MAX_FEE_PER_BLOB_GAS
    "Transaction's maxFeePerGas (6) is less than the block's baseFeePerGas (7)": INSUFFICIENT_MAX_FEE_PER_GAS
    'Error: blob transaction maxFeePerBlobGas 1 < than block blob gas price 2': INSUFFICIENT_MAX_FEE_PER_BLOB_GAS
    'EIP1559 block has no base fee field': INCORRECT_BLOCK_FORMAT
    'Block number=2 hash=0xdc4a…cb9d root=0x45a6…c15c along the canonical chain is invalid': ''
  log_lines:
    'Error: invalid block stateRoot, got: 0x44a6, want: 0x45a6 (vm hf=prague -> block number=2 hash=0xdc4a hf=prague baseFeePerGas=765921012 txs=7 uncles=0)': INVALID_STATE_ROOT
besu:
  reasons:
    'Block processing error: transaction invalid transaction nonce 0 below sender account nonce 1 for sender 0xa94f. Block 0xdc4a Transaction 0x4673': NONCE_MISMATCH_TOO_LOW
    'transaction nonce 8 does not match sender account nonce 7 for sender 0xa94f': NONCE_MISMATCH_TOO_HIGH
    'Transaction type BLOB is invalid, accepted transaction types are [FRONTIER, ACCESS_LIST, EIP1559]': TYPE_NOT_SUPPORTED
    'Payload excessBlobGas does not match calculated excessBlobGas. Expected 0x0, got 0x20000': INCORRECT_EXCESS_BLOB_GAS
    'Payload BlobGasUsed does not match calculated BlobGasUsed. Expected 131072, got 0': INCORRECT_BLOB_GAS_USED
    'Invalid system call, no code at address 0x0000': SYSTEM_CONTRACT_EMPTY
    'System call halted: Out of gas': SYSTEM_CONTRACT_CALL_FAILED
    'Invalid pubKey offset: expected 160, but got 0': INVALID_DEPOSIT_EVENT_LAYOUT
    'Header validation failed (FULL)': ''
    'failed to validate output of imported block': ''
  log_lines:
    'INFO  | MainnetBlockValidator | Invalid block 2 (0x6c02): Optional[Requests hash mismatch, calculated: 0xe3b0 header: 0x0100]': INVALID_REQUESTS
nimbus-el:
  reasons:
    'Error processing tx with index 0:invalid tx: maxFee is smaller than baseFee. maxFee=6, baseFee=7': INSUFFICIENT_MAX_FEE_PER_GAS
    'invalid tx: maxFee is smaller than maxPriorityFee. maxFee=7, maxPriorityFee=8': PRIORITY_GREATER_THAN_MAX_FEE_PER_GAS
    'blobGasUsed 917504 exceeds maximum allowance 786432': BLOB_GAS_USED_ABOVE_LIMIT
    'tx.gasLimit 16777217 exceeds maximum 16777216': GAS_LIMIT_EXCEEDS_MAXIMUM
    'calculated blobGas not equal header.blobGasUsed': INCORRECT_BLOB_GAS_USED
    'calculated excessBlobGas not equal header.excessBlobGas': INCORRECT_EXCESS_BLOB_GAS
    'unexpected EIP-4844 excessBlobGas in block header': INCORRECT_BLOCK_FORMAT
    'processDequeueWithdrawalRequests: No code found for withdrawal or consolidation requests contract': SYSTEM_CONTRACT_EMPTY
    'stateRoot mismatch, expect: 0x45a6, got: 0x44a6': INVALID_STATE_ROOT
    'links to previously rejected block': ''
nethermind:
  reasons:
    'ExceededGasLimit: Gas used exceeds gas limit.': INVALID_GAS_USED_ABOVE_LIMIT
    'TxGasLimitCapExceeded: Gas limit 16777217 exceeded cap of 16777216.': GAS_LIMIT_EXCEEDS_MAXIMUM
    "BlobTxGasLimitExceeded: Transaction's totalDataGas=917504 exceeded MaxBlobGas per transaction=786432.": TYPE_3_TX_BLOB_COUNT_EXCEEDED
    'NonceTooHigh: Nonce exceeds max nonce': NONCE_IS_MAX
    'nonce too high: address 0xa94f, tx: 8 state: 7': NONCE_MISMATCH_TOO_HIGH
    'HeaderExcessBlobGasMismatch: Excess blob gas in header does not match calculated. Expected 0, got 131072': INCORRECT_EXCESS_BLOB_GAS
    'HeaderBlobGasMismatch: Blob gas in header does not match calculated. Expected 131072, got 0': INCORRECT_BLOB_GAS_USED
    'WithdrawalsEmpty: Contract is not deployed.': SYSTEM_CONTRACT_EMPTY
    'ConsolidationsFailed: Contract execution failed.': SYSTEM_CONTRACT_CALL_FAILED
    'InvalidAncestor: No valid ancestors could be found.': ''
ethrex:
  reasons:
    "Invalid Block: Gas used doesn't match value in header": INVALID_GAS_USED
    "Invalid Block: Blob gas used doesn't match value in header": INCORRECT_BLOB_GAS_USED
    'Invalid Header, validation failed pre-execution: Excess blob gas is incorrect': INCORRECT_EXCESS_BLOB_GAS
    'Invalid Header, validation failed pre-execution: Excess blob gas is not present': INCORRECT_BLOCK_FORMAT
    'Invalid transaction: Insufficient max fee per gas': INSUFFICIENT_MAX_FEE_PER_GAS
    'Invalid transaction: Insufficient max fee per blob gas. Expected at least 2, got: 1': INSUFFICIENT_MAX_FEE_PER_BLOB_GAS
    'Invalid transaction: Priority fee 8 is greater than max fee per gas 7': PRIORITY_GREATER_THAN_MAX_FEE_PER_GAS
    'Invalid transaction: Transaction gas limit lower than the gas cost floor for calldata tokens': INTRINSIC_GAS_BELOW_FLOOR_GAS_COST
    'Previously rejected block.': ''
