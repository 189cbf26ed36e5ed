name: geth
binary: geth
hive_name: go-ethereum
files:
  # Only a config file can keep the devp2p port on loopback.
  config.toml: |
    [Node.P2P]
    ListenAddr = "127.0.0.1:{{.Port "p2p"}}"
run:
  - --config={{.Dir}}/config.toml
  - --datadir={{.DataDir}}
  - --override.genesis={{.Genesis}}
  - --networkid={{.ChainID}}
  - --syncmode={{if .SnapSync}}snap{{else}}full{{end}}
  - --state.scheme=path
  - --nodiscover
  - --bootnodes=
  - --nat=none
  - --ipcdisable
  - --http
  - --http.addr=127.0.0.1
  - --http.port={{.Port "http"}}
  - --http.api=admin,eth
  - --authrpc.addr=127.0.0.1
  - --authrpc.port={{.Port "engine"}}
  - --authrpc.jwtsecret={{.JWTSecret}}
  - --cache=64
  - --cache.noprefetch
  - --history.logs.disable
  - --datadir.minfreedisk=0
  - --verbosity=2
env:
  # As variables, so that a release without these flags still starts.
  GETH_ENGINE_MAXREORGDEPTH: "512"
  # Or every instance spends two seconds of CPU on a set-up that few tests need.
  GETH_CRYPTO_KZG_LAZY: "true"
  # The heap is small, so the default would collect after every few blocks.
  GETH_GOGC: "400"
features: [snap_sync, snap_serve, restart]
# The line starts with the name of the binary's file, which may be anything.
geth_version_prefix: " version "
lacks: [Bogota]
quirks:
  # In each of its log formats: terminal, logfmt and JSON.
  refusal_log: 'Beacon backfilling failed[\s",]+err"?[=:]"retrieved hash chain is invalid: (.*)"'
exceptions:
  # Headers
  'extra-data (too long|longer than)|invalid extradata length': EXTRA_DATA_TOO_BIG
  'bad DAO \S+ extra-data': EXTRA_DATA_INVALID_DAO
  'invalid gasLimit: have \d+, max': [GASLIMIT_TOO_BIG, INVALID_GASLIMIT]
  'invalid gas limit': INVALID_GASLIMIT
  'invalid block number': INVALID_BLOCK_NUMBER
  'invalid timestamp|timestamp older than parent': INVALID_BLOCK_TIMESTAMP_OLDER_THAN_PARENT
  'invalid difficulty': INVALID_DIFFICULTY
  'invalid baseFee: have': INVALID_BASEFEE_PER_GAS
  'invalid gasUsed: have': INVALID_GAS_USED_ABOVE_LIMIT
  'invalid excessBlobGas: have \d+, want': INCORRECT_EXCESS_BLOB_GAS
  'blob gas used \d+ exceeds maximum allowance': BLOB_GAS_USED_ABOVE_LIMIT
  'blob gas used (mismatch|\d+ not a multiple)': INCORRECT_BLOB_GAS_USED
  "header is missing|missing withdrawalsHash|expected '?nil": INCORRECT_BLOCK_FORMAT
  '^invalid nonce$': INCORRECT_BLOCK_FORMAT
  'block has requests before prague fork': INCORRECT_BLOCK_FORMAT
  # Bodies
  'invalid uncle hash': [TOO_MANY_UNCLES, INVALID_UNCLES_HASH]
  'too many uncles': TOO_MANY_UNCLES
  'duplicate uncle': [UNCLE_IN_CHAIN, UNCLE_IS_BROTHER]
  'uncle is ancestor': [UNCLE_IS_ANCESTOR, UNCLE_IN_CHAIN]
  "uncle's parent is not ancestor": [UNCLE_PARENT_INCORRECT, UNCLE_IS_BROTHER]
  'block RLP-encoded size exceeds': RLP_BLOCK_LIMIT_EXCEEDED
  'data blobs present in block body': TYPE_3_TX_PRE_FORK
  'invalid (number of versionedHashes|versionedHash at)': INVALID_VERSIONED_HASHES
  # Transactions
  'nonce too low': NONCE_MISMATCH_TOO_LOW
  'nonce too high': NONCE_MISMATCH_TOO_HIGH
  'nonce has max value': NONCE_IS_MAX
  'sender not an eoa': SENDER_NOT_EOA
  'invalid transaction v, r, s values': INVALID_SIGNATURE_VRS
  'invalid chain id for signer': [INVALID_CHAINID, INVALID_SIGNATURE_VRS]
  'transaction type not supported': TYPE_NOT_SUPPORTED
  'insufficient funds for': INSUFFICIENT_ACCOUNT_FUNDS
  'required balance exceeds 256 bits': GASLIMIT_PRICE_PRODUCT_OVERFLOW
  'max fee per gas less than block base fee': INSUFFICIENT_MAX_FEE_PER_GAS
  'max priority fee per gas higher than max fee': PRIORITY_GREATER_THAN_MAX_FEE_PER_GAS
  'max fee per blob gas less than': INSUFFICIENT_MAX_FEE_PER_BLOB_GAS
  'intrinsic gas too low': INTRINSIC_GAS_TOO_LOW
  'insufficient gas for floor data gas cost': INTRINSIC_GAS_BELOW_FLOOR_GAS_COST
  'max initcode size exceeded': INITCODE_SIZE_EXCEEDED
  'gas limit reached': GAS_ALLOWANCE_EXCEEDED
  'gas limit overflow': GAS_USED_OVERFLOW
  'transaction gas limit too high': GAS_LIMIT_EXCEEDS_MAXIMUM
  'blob transaction missing blob hashes': TYPE_3_TX_ZERO_BLOBS
  'blob transaction has too many blobs': TYPE_3_TX_BLOB_COUNT_EXCEEDED
  'blob \d+ has invalid hash version': TYPE_3_TX_INVALID_BLOB_VERSIONED_HASH
  'transaction with empty auth list': TYPE_4_EMPTY_AUTHORIZATION_LIST
  # Results
  'invalid gas used \(': INVALID_GAS_USED
  'invalid bloom': INVALID_LOG_BLOOM
  'invalid receipt root hash': INVALID_RECEIPTS_ROOT
  'invalid merkle root': INVALID_STATE_ROOT
  'invalid requests hash': INVALID_REQUESTS
  'failed to parse deposit logs': INVALID_DEPOSIT_EVENT_LAYOUT
  'empty system contract': SYSTEM_CONTRACT_EMPTY
  'system call failed to execute': SYSTEM_CONTRACT_CALL_FAILED
  'access list hash mismatch': INVALID_BAL_HASH
  'invalid block access list: ': INVALID_BLOCK_ACCESS_LIST
  'block access list exceeds size constraint': BLOCK_ACCESS_LIST_GAS_LIMIT_EXCEEDED
