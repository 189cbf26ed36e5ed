name: reth
binary: reth
genesis:
  pre_merge_config:
    # Without it, reth takes every header to be from after the merge.
    mergeNetsplitBlock: 1000000000
run:
  - node
  - --chain={{.Genesis}}
  - --datadir={{.DataDir}}
  - --network-id={{.ChainID}}
  - --disable-discovery
  - --no-persist-peers
  - --nat=none
  - --addr=127.0.0.1
  - --port={{.Port "p2p"}}
  - --ipcdisable
  - --http
  - --http.addr=127.0.0.1
  - --http.port={{.Port "http"}}
  - --http.api=admin,eth
  - --authrpc.addr=127.0.0.1
  - --authrpc.port={{.Port "engine"}}
  - --authrpc.jwtsecret={{.JWTSecret}}
  - --debug.startup-sync-state-idle
  # Or every instance loads the KZG set-up, which few tests need. Blocks may still have blobs.
  - --txpool.disable-blobs-support
  - --engine.cross-block-cache-size=64
  - --db.rocksdb-block-cache-size=32MB
  # By default each instance maps 8 TB of address space.
  - --db.max-size=64GB
  - --db.growth-step=16MB
  - --log.file.max-files=0
  - --color=never
features: [restart]
lacks_networks:
  ArrowGlacierToParisAtDiffC0000: it merges a custom chain at a block number, never at a total difficulty
quirks:
  refusal_log: '(?:validation_err=|Stage encountered (?:a validation|an execution) error: )(.*)'
exceptions:
  # Headers
  'extra data \d+ exceeds max length|invalid payload extra data': EXTRA_DATA_TOO_BIG
  'gas limit \S+ (exceed|is above) the maximum allowed': [GASLIMIT_TOO_BIG, INVALID_GASLIMIT]
  'child gas.limit \d+ (exceeds the max allowed increase|is below the)': INVALID_GASLIMIT
  'does not match parent block number': INVALID_BLOCK_NUMBER
  'is in the past compared to the parent timestamp': INVALID_BLOCK_TIMESTAMP_OLDER_THAN_PARENT
  'difficulty after merge is not zero': INVALID_DIFFICULTY
  'block base fee mismatch': INVALID_BASEFEE_PER_GAS
  'block used gas \(\d+\) is greater than gas limit': INVALID_GAS_USED_ABOVE_LIMIT
  'invalid excess blob gas': INCORRECT_EXCESS_BLOB_GAS
  'blob gas used \d+ exceeds maximum allowance': BLOB_GAS_USED_ABOVE_LIMIT
  'blob gas used (mismatch|\d+ is not a multiple)': INCORRECT_BLOB_GAS_USED
  'base fee missing|nonce after merge is not zero': INCORRECT_BLOCK_FORMAT
  '(missing|unexpected) (withdrawals|requests|blob gas used|excess blob gas|parent beacon block root|block access list hash|slot number)': INCORRECT_BLOCK_FORMAT
  # Bodies
  'ommer root after merge is not empty': [TOO_MANY_UNCLES, INVALID_UNCLES_HASH]
  'block is too large': RLP_BLOCK_LIMIT_EXCEEDED
  'mismatched block withdrawals root': INVALID_WITHDRAWALS_ROOT
  'blob versioned hashes do not match the given transactions': INVALID_VERSIONED_HASHES
  # Transactions
  'nonce \d+ too low': NONCE_MISMATCH_TOO_LOW
  'nonce \d+ too high': NONCE_MISMATCH_TOO_HIGH
  'nonce overflow in transaction': NONCE_IS_MAX
  'senders with deployed code': SENDER_NOT_EOA
  'transaction signer recovery error': INVALID_SIGNATURE_VRS
  'invalid chain ID': INVALID_CHAINID
  'Eip2930 is not supported': TYPE_1_TX_PRE_FORK
  'Eip1559 is not supported': TYPE_2_TX_PRE_FORK
  'Eip4844 is not supported|blob transactions present in pre-cancun payload': TYPE_3_TX_PRE_FORK
  'Eip7702 is not supported|7702 transactions present in pre-prague payload': TYPE_4_TX_PRE_FORK
  'lack of funds': INSUFFICIENT_ACCOUNT_FUNDS
  'overflow payment in transaction': GASLIMIT_PRICE_PRODUCT_OVERFLOW
  'gas price is less than basefee': INSUFFICIENT_MAX_FEE_PER_GAS
  'priority fee is greater than max fee': PRIORITY_GREATER_THAN_MAX_FEE_PER_GAS
  'is greater than max fee per blob gas': INSUFFICIENT_MAX_FEE_PER_BLOB_GAS
  'call gas cost (\(\d+\) )?exceeds the gas limit': INTRINSIC_GAS_TOO_LOW
  'gas floor (\(\d+\) )?exceeds the gas limit': INTRINSIC_GAS_BELOW_FLOOR_GAS_COST
  'create initcode size limit': INITCODE_SIZE_EXCEEDED
  'is more than blocks available gas|caller gas limit exceeds the block gas limit': GAS_ALLOWANCE_EXCEEDED
  'block gas used exceeds block gas limit': GAS_USED_OVERFLOW
  'gas limit \(\d+\) is greater than the cap': GAS_LIMIT_EXCEEDS_MAXIMUM
  'empty blobs': TYPE_3_TX_ZERO_BLOBS
  'too many blobs, have': TYPE_3_TX_BLOB_COUNT_EXCEEDED
  'blob version not supported': TYPE_3_TX_INVALID_BLOB_VERSIONED_HASH
  'empty authorization list': TYPE_4_EMPTY_AUTHORIZATION_LIST
  # Results
  'block gas used mismatch': INVALID_GAS_USED
  'header bloom filter mismatch': INVALID_LOG_BLOOM
  'receipt root mismatch': INVALID_RECEIPTS_ROOT
  'mismatched block state root': INVALID_STATE_ROOT
  'mismatched block requests hash': INVALID_REQUESTS
  'failed to decode deposit requests': INVALID_DEPOSIT_EVENT_LAYOUT
  'requests contract call: execution (failed|reverted|halted)': SYSTEM_CONTRACT_CALL_FAILED
  'block access list hash mismatch': INVALID_BAL_HASH
  'invalid block access list: |failed to decode block access list': INVALID_BLOCK_ACCESS_LIST
  'block access list item cost exceeds gas limit': BLOCK_ACCESS_LIST_GAS_LIMIT_EXCEEDED
