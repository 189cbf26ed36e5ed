name: besu
binary: besu
genesis:
  config:
    # Besu has no default for the first two.
    withdrawalRequestContractAddress: '"0x00000961ef480eb55e80d19ad83579a64c007002"'
    consolidationRequestContractAddress: '"0x0000bbddc7ce488642fb579f8b00f3a590007251"'
    builderDepositRequestContractAddress: '"0x0000bff46984e3725691fa540a8c7589300d8282"'
    builderExitRequestContractAddress: '"0x000064d678505ad48f8ccb093bc65613800e8282"'
  pre_merge_config:
    mergeNetsplitBlock: 1000000000
env:
  BESU_OPTS: -Dsecp256k1.randomize=false
run:
  - --genesis-file={{.Genesis}}
  - --data-path={{.DataDir}}
  - --data-storage-format=BONSAI
  - --network-id={{.ChainID}}
  - --sync-mode={{if .SnapSync}}SNAP{{else}}FULL{{end}}
  # By default a snap sync waits for five peers.
  - "{{if .SnapSync}}--sync-min-peers=1{{end}}"
  - "{{if .SnapServe}}--snapsync-server-enabled{{end}}"
  - --discovery-enabled=false
  - --nat-method=NONE
  - --p2p-host=127.0.0.1
  - --p2p-interface=127.0.0.1
  - --p2p-port={{.Port "p2p"}}
  - --rpc-http-enabled
  # The Engine API binds this host too.
  - --rpc-http-host=127.0.0.1
  - --rpc-http-port={{.Port "http"}}
  - --rpc-http-api=ETH,ADMIN
  - --engine-rpc-port={{.Port "engine"}}
  - --engine-jwt-secret={{.JWTSecret}}
  - --color-enabled=false
features: [snap_sync, snap_serve, restart]
lacks: [Bogota]
lacks_networks:
  AmsterdamToBPOIncreaseAtTime15k: &order it has no slot for a blob schedule that starts after Amsterdam
  AmsterdamToBPODecreaseAtTime15k: *order
quirks:
  fresh_before_merge: true
  refusal_log: 'Invalid block \d+ \(0x\w+\): Optional\[(.*)\]'
# "Header validation failed" and "failed to validate output of imported block"
# each stand for many rules, so they have no row.
exceptions:
  # Headers and bodies
  'timestamp not greater than parent': INVALID_BLOCK_TIMESTAMP_OLDER_THAN_PARENT
  'does not match calculated excessBlobGas': INCORRECT_EXCESS_BLOB_GAS
  'does not match calculated BlobGasUsed|did not consume expected blob gas': INCORRECT_BLOB_GAS_USED
  'exceeds (block blob gas limit|max blob gas per block)|Invalid Blob Count': BLOB_GAS_USED_ABOVE_LIMIT
  'Block size of \d+ bytes exceeds limit': RLP_BLOCK_LIMIT_EXCEEDED
  'Versioned hashes from blob transactions do not match|Payload must contain versioned hashes': INVALID_VERSIONED_HASHES
  # Transactions
  'below sender account nonce': NONCE_MISMATCH_TOO_LOW
  'does not match sender account nonce': NONCE_MISMATCH_TOO_HIGH
  'Nonce must be less than 2\^64-1': NONCE_IS_MAX
  'has deployed code and so is not authorized': SENDER_NOT_EOA
  'Signature s value should be less than|sender could not be extracted': INVALID_SIGNATURE_VRS
  'was meant for chain id': INVALID_CHAINID
  'Transaction type \w+ is invalid': TYPE_NOT_SUPPORTED
  'exceeds transaction sender account balance': INSUFFICIENT_ACCOUNT_FUNDS
  'Upfront gas cost cannot exceed': GASLIMIT_PRICE_PRODUCT_OVERFLOW
  'gasPrice is less than the current BaseFee': INSUFFICIENT_MAX_FEE_PER_GAS
  'max priority fee per gas cannot be greater than max fee': PRIORITY_GREATER_THAN_MAX_FEE_PER_GAS
  'max fee per blob gas less than block blob gas fee': INSUFFICIENT_MAX_FEE_PER_BLOB_GAS
  'intrinsic gas cost \d+ exceeds gas limit': [INTRINSIC_GAS_TOO_LOW, INTRINSIC_GAS_BELOW_FLOOR_GAS_COST]
  'Initcode size of \d+ exceeds': INITCODE_SIZE_EXCEEDED
  'provided gas insufficient': GAS_ALLOWANCE_EXCEEDED
  'gas metered exceeds block gas limit': GAS_USED_OVERFLOW
  'Transaction gas limit must be at most': GAS_LIMIT_EXCEEDS_MAXIMUM
  'must specify one or more versioned hashes|There must be at least one blob': TYPE_3_TX_ZERO_BLOBS
  'Blob transaction has too many blobs': TYPE_3_TX_BLOB_COUNT_EXCEEDED
  'blobs commitment version is not supported': TYPE_3_TX_INVALID_BLOB_VERSIONED_HASH
  'blob transactions must have a to address': TYPE_3_TX_CONTRACT_CREATION
  'must have a non-empty code delegation list': TYPE_4_EMPTY_AUTHORIZATION_LIST
  'code delegation transactions must have a to address': TYPE_4_TX_CONTRACT_CREATION
  # Results
  'World State Root does not match': INVALID_STATE_ROOT
  'Requests hash mismatch': INVALID_REQUESTS
  'Invalid deposit log length|Invalid \w+ (offset|size): expected \d+, but got': INVALID_DEPOSIT_EVENT_LAYOUT
  'Invalid system call( address|, no code)': SYSTEM_CONTRACT_EMPTY
  'System call (halted|did not execute to completion)': SYSTEM_CONTRACT_CALL_FAILED
  'Block access list hash mismatch': INVALID_BAL_HASH
  'Block access list validation failed': [INVALID_BLOCK_ACCESS_LIST, BLOCK_ACCESS_LIST_GAS_LIMIT_EXCEEDED]
