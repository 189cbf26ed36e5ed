name: erigon
binary: erigon
# No flag binds devp2p to one address.
private_network: true
genesis:
  # No mergeNetsplitBlock before the merge: erigon refuses a fork that follows
  # one that is not scheduled.
  config:
    terminalTotalDifficultyPassed: true
env:
  MAX_REORG_DEPTH: "512"
  # The heap starts small, so the default would collect many times during the start.
  GOGC: "400"
init:
  - --datadir={{.DataDir}}
  - --db.size.limit=2GB
  - init
  - "{{.Genesis}}"
run:
  - --datadir={{.DataDir}}
  - --db.size.limit=2GB
  - --networkid={{.ChainID}}
  - --externalcl
  - --no-downloader
  - --fakepow
  - --sync.parallel-state-flushing=false
  - --nodiscover
  - --bootnodes=
  - --nat=none
  - --port={{.Port "p2p"}}
  # For when it runs outside a private network, as by the command of `assay genesis`.
  - --netrestrict=127.0.0.0/8
  - --private.api.addr=127.0.0.1:{{.Port "grpc"}}
  - --mcp.disable
  - --http
  - --http.addr=127.0.0.1
  - --http.port={{.Port "http"}}
  - --http.api=admin,eth
  - --authrpc.addr=127.0.0.1
  - --authrpc.port={{.Port "engine"}}
  - --authrpc.jwtsecret={{.JWTSecret}}
  - --log.dir.disable
features: [restart]
lacks: [Bogota]
quirks:
  refusal_log: '(?:Execution failed.* err="|Verification Failed.* reason="|Error recovering senders for block .*?: )(.*?)(?:" |"?$)'
exceptions:
  # Headers
  'extra-data (too long|longer than)': EXTRA_DATA_TOO_BIG
  'bad DAO \S+ extra-data': EXTRA_DATA_INVALID_DAO
  'invalid gasLimit: have \d+, max': [GASLIMIT_TOO_BIG, INVALID_GASLIMIT]
  'invalid gas limit(: have| below)': INVALID_GASLIMIT
  'invalid block number': INVALID_BLOCK_NUMBER
  'timestamp older than parent': INVALID_BLOCK_TIMESTAMP_OLDER_THAN_PARENT
  '(invalid|non-positive) difficulty': INVALID_DIFFICULTY
  'invalid baseFee: have': INVALID_BASEFEE_PER_GAS
  'invalid gasUsed: have': INVALID_GAS_USED_ABOVE_LIMIT
  'invalid excessBlobGas: have': INCORRECT_EXCESS_BLOB_GAS
  'header is missing|before fork: have|unexpected (withdrawals|requests)': INCORRECT_BLOCK_FORMAT
  '(missing|unexpected) (withdrawalsHash|requestsHash|slotNumber|bal hash)': INCORRECT_BLOCK_FORMAT
  '(^|: )invalid nonce$': INCORRECT_BLOCK_FORMAT
  # Bodies
  'non empty uncle hash': [TOO_MANY_UNCLES, INVALID_UNCLES_HASH]
  'too many uncles': TOO_MANY_UNCLES
  'duplicate uncle': [UNCLE_IN_CHAIN, UNCLE_IS_BROTHER]
  'uncle is ancestor': [UNCLE_IS_ANCESTOR, UNCLE_IN_CHAIN]
  "uncle's parent is not ancestor": [UNCLE_PARENT_INCORRECT, UNCLE_IS_BROTHER]
  'block exceeds max rlp size': RLP_BLOCK_LIMIT_EXCEEDED
  'mismatch blob hashes': INVALID_VERSIONED_HASHES
  'blobs/blobgas exceeds max|blob gas limit reached': BLOB_GAS_USED_ABOVE_LIMIT
  # Transactions
  'nonce too low': NONCE_MISMATCH_TOO_LOW
  'nonce too high': NONCE_MISMATCH_TOO_HIGH
  'nonce has max value': NONCE_IS_MAX
  'sender not an eoa': SENDER_NOT_EOA
  'invalid transaction v, r, s values': INVALID_SIGNATURE_VRS
  'protected txn is not supported by signer': [INVALID_CHAINID, INVALID_SIGNATURE_VRS]
  'invalid chain id for signer': [INVALID_CHAINID, INVALID_SIGNATURE_VRS]
  'accessList txn is not supported by signer': TYPE_1_TX_PRE_FORK
  'dynamicFee txn is not supported by signer': TYPE_2_TX_PRE_FORK
  'blob txn is not supported by signer|BlobTx transactions require Cancun': TYPE_3_TX_PRE_FORK
  'setCode tx is not supported by signer|SetCode transaction not allowed before Prague': TYPE_4_TX_PRE_FORK
  'insufficient funds for gas': INSUFFICIENT_ACCOUNT_FUNDS
  # It leaves out the balance and the cost only if the cost overflows.
  'price \+ value: address \w+$': GASLIMIT_PRICE_PRODUCT_OVERFLOW
  'fee cap less than block base fee': INSUFFICIENT_MAX_FEE_PER_GAS
  'tip higher than fee cap': PRIORITY_GREATER_THAN_MAX_FEE_PER_GAS
  'max fee per blob gas too low': INSUFFICIENT_MAX_FEE_PER_BLOB_GAS
  'intrinsic gas too low': [INTRINSIC_GAS_TOO_LOW, INTRINSIC_GAS_BELOW_FLOOR_GAS_COST]
  'max initcode size exceeded': INITCODE_SIZE_EXCEEDED
  '(^|[:,] )gas limit reached': GAS_ALLOWANCE_EXCEEDED
  'block (regular|state) gas overflow': GAS_USED_OVERFLOW
  'gas limit too high': GAS_LIMIT_EXCEEDS_MAXIMUM
  'must contain at least one blob': TYPE_3_TX_ZERO_BLOBS
  'blob transaction has too many blobs': TYPE_3_TX_BLOB_COUNT_EXCEEDED
  'invalid blob versioned hash|versioned hash has invalid version byte': TYPE_3_TX_INVALID_BLOB_VERSIONED_HASH
  'must have at least one authorization|without authorizations is invalid': TYPE_4_EMPTY_AUTHORIZATION_LIST
  'contract creation not allowed with type4': TYPE_4_TX_CONTRACT_CREATION
  # Results
  '(^|[:,] )gas used by execution': INVALID_GAS_USED
  'blobGasUsed by execution': INCORRECT_BLOB_GAS_USED
  'invalid bloom': INVALID_LOG_BLOOM
  'receiptHash mismatch': INVALID_RECEIPTS_ROOT
  'wrong trie root': INVALID_STATE_ROOT
  'invalid requests root hash': INVALID_REQUESTS
  'could not parse requests logs': INVALID_DEPOSIT_EVENT_LAYOUT
  'Syscall failure: Empty Code': SYSTEM_CONTRACT_EMPTY
  'Unprecedented Syscall failure': SYSTEM_CONTRACT_CALL_FAILED
  'block access list mismatch': INVALID_BAL_HASH
  'invalid block access list': INVALID_BLOCK_ACCESS_LIST
  'block access list too large': BLOCK_ACCESS_LIST_GAS_LIMIT_EXCEEDED
