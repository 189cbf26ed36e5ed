name: nimbus-el
binary: nimbus
genesis:
  style: nested
  pre_merge_config:
    mergeNetsplitBlock: 1000000000
run:
  - executionClient
  # The network id is the file's chain id.
  - --network={{.Genesis}}
  - --data-dir={{.DataDir}}
  - --listen-address=127.0.0.1
  - --tcp-port={{.Port "p2p"}}
  - --discv5=false
  - --nat=none
  - --rpc
  - --rpc-api=eth,admin
  - --http-address=127.0.0.1
  - --http-port={{.Port "http"}}
  - --engine-api=true
  - --engine-api-address=127.0.0.1
  - --engine-api-port={{.Port "engine"}}
  - --jwt-secret={{.JWTSecret}}
  - --debug-dynamic-batch-size=true
  # The defaults of these four add up to almost 5 GiB.
  - --debug-rocksdb-block-cache-size=33554432
  - --debug-rdb-vtx-cache-size=33554432
  - --debug-rdb-key-cache-size=33554432
  - --debug-rdb-branch-cache-size=33554432
features: [restart]
lacks: [Bogota]
lacks_networks:
  AmsterdamToBPOIncreaseAtTime15k: &order it has no slot for a blob schedule that starts after Amsterdam
  AmsterdamToBPODecreaseAtTime15k: *order
quirks:
  no_single_block_sync: it starts no sync for a head one block above its base
  no_sync_without_finalized: it starts no sync for a payload while the finalized hash is zero
  no_verdict_from_sync: its syncer does not tell the Engine API of a block that fails
exceptions:
  # Headers
  'extraData larger than 32 bytes': EXTRA_DATA_TOO_BIG
  'extra data should be marked DAO': EXTRA_DATA_INVALID_DAO
  'gasLimit exceeds GAS_LIMIT_MAXIMUM': [GASLIMIT_TOO_BIG, INVALID_GASLIMIT]
  'invalid gas limit(: have| below)': INVALID_GASLIMIT
  'Blocks must be numbered consecutively': INVALID_BLOCK_NUMBER
  'timestamp must be strictly later than parent': INVALID_BLOCK_TIMESTAMP_OLDER_THAN_PARENT
  'header difficulty is too low|Non-zero difficulty in a post-merge block': INVALID_DIFFICULTY
  'invalid baseFee: have': INVALID_BASEFEE_PER_GAS
  'gasUsed should be non negative and smaller or equal gasLimit': INVALID_GAS_USED_ABOVE_LIMIT
  'calculated excessBlobGas not equal': INCORRECT_EXCESS_BLOB_GAS
  'blobGasUsed \d+ exceeds maximum allowance': BLOB_GAS_USED_ABOVE_LIMIT
  'calculated blobGas not equal': INCORRECT_BLOB_GAS_USED
  'block (header|body) must (not )?have|expect(ed)? EIP-4844 \w+ in block header': INCORRECT_BLOCK_FORMAT
  # Bodies
  'Number of uncles exceed limit': TOO_MANY_UNCLES
  'Mismatched withdrawalsRoot': INVALID_WITHDRAWALS_ROOT
  'exceeded MAX_RLP_BLOCK_SIZE': RLP_BLOCK_LIMIT_EXCEEDED
  # Transactions
  'account nonce mismatch': [NONCE_MISMATCH_TOO_LOW, NONCE_MISMATCH_TOO_HIGH]
  'nonce at maximum': NONCE_IS_MAX
  'sender is not an EOA': SENDER_NOT_EOA
  'signature form|Could not get sender for tx': INVALID_SIGNATURE_VRS
  'chain id mismatch': [INVALID_CHAINID, INVALID_SIGNATURE_VRS]
  'Tx type detected before Berlin': TYPE_1_TX_PRE_FORK
  'Tx type detected before London': TYPE_2_TX_PRE_FORK
  'Tx type detected before Cancun': TYPE_3_TX_PRE_FORK
  'Tx type detected before Prague': TYPE_4_TX_PRE_FORK
  'not enough cash (for gas|to send)': INSUFFICIENT_ACCOUNT_FUNDS
  'maxFee is smaller than baseFee': INSUFFICIENT_MAX_FEE_PER_GAS
  'maxFee is smaller than maxPriorityFee': PRIORITY_GREATER_THAN_MAX_FEE_PER_GAS
  'maxFeePerBlobGas smaller than blobGasPrice': INSUFFICIENT_MAX_FEE_PER_BLOB_GAS
  'not enough gas to perform calculation': [INTRINSIC_GAS_TOO_LOW, INTRINSIC_GAS_BELOW_FLOOR_GAS_COST]
  'initcode size exceeds': INITCODE_SIZE_EXCEEDED
  'block header gasLimit exceeded|block gas ?[lL]imit reached|gas used exceeds limit, want': GAS_ALLOWANCE_EXCEEDED
  'tx\.gasLimit \d+ exceeds maximum': GAS_LIMIT_EXCEEDS_MAXIMUM
  'there must be at least one blob': TYPE_3_TX_ZERO_BLOBS
  'exceeds MAX_BLOBS_PER_TX': TYPE_3_TX_BLOB_COUNT_EXCEEDED
  'blobVersionedHash has invalid version': TYPE_3_TX_INVALID_BLOB_VERSIONED_HASH
  'destination must be not empty': [TYPE_3_TX_CONTRACT_CREATION, TYPE_4_TX_CONTRACT_CREATION]
  'authorization list must not empty': TYPE_4_EMPTY_AUTHORIZATION_LIST
  # Results
  'gasUsed mismatch': INVALID_GAS_USED
  'bloom mismatch': INVALID_LOG_BLOOM
  'receiptRoot mismatch': INVALID_RECEIPTS_ROOT
  'stateRoot mismatch': INVALID_STATE_ROOT
  'requestsHash mismatch': INVALID_REQUESTS
  'deposit wrong length': INVALID_DEPOSIT_EVENT_LAYOUT
  'No code found for .* requests contract': SYSTEM_CONTRACT_EMPTY
  # Any error of the call but "No code found".
  'process\w+Requests: ([^N]|N[^o])': SYSTEM_CONTRACT_CALL_FAILED
  'blockAccessListHash mismatch': INVALID_BAL_HASH
  'blockAccessList failed (pre|post)-execution validation': INVALID_BLOCK_ACCESS_LIST
  'BAL exceeds max items cap': BLOCK_ACCESS_LIST_GAS_LIMIT_EXCEEDED
