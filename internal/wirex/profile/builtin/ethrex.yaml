name: ethrex
binary: ethrex
run:
  - --network={{.Genesis}}
  - --datadir={{.DataDir}}
  - --syncmode={{if .SnapSync}}snap{{else}}full{{end}}
  - --p2p.addr=127.0.0.1
  - --p2p.port={{.Port "p2p"}}
  - --p2p.discv4=false
  - --p2p.discv5=false
  # It does not follow --p2p.port, so instances would share 30303.
  - --discovery.port={{.Port "discovery"}}
  - --http.addr=127.0.0.1
  - --http.port={{.Port "http"}}
  - --http.api=eth,admin
  - --authrpc.addr=127.0.0.1
  - --authrpc.port={{.Port "engine"}}
  - --authrpc.jwtsecret={{.JWTSecret}}
  - --log.color=never
features: [snap_sync, snap_serve, restart]
lacks: [Bogota]
quirks:
  no_pre_merge: it implements no proof-of-work rules
exceptions:
  # Headers
  'Extra data is too long': EXTRA_DATA_TOO_BIG
  'Gas limit changed more than allowed': INVALID_GASLIMIT
  'Block number is not one greater': INVALID_BLOCK_NUMBER
  'Timestamp is not greater than parent': INVALID_BLOCK_TIMESTAMP_OLDER_THAN_PARENT
  'Difficulty is not zero': INVALID_DIFFICULTY
  'Base fee per gas is incorrect': INVALID_BASEFEE_PER_GAS
  'Gas used is greater than gas limit': INVALID_GAS_USED_ABOVE_LIMIT
  'Excess blob gas is incorrect': INCORRECT_EXCESS_BLOB_GAS
  'Exceeded MAX_BLOB_(GAS|NUMBER)_PER_BLOCK': BLOB_GAS_USED_ABOVE_LIMIT
  "Blob gas used doesn't match": INCORRECT_BLOB_GAS_USED
  '(Excess blob gas|Blob gas used) is not present': INCORRECT_BLOCK_FORMAT
  # Transactions
  'Nonce mismatch: expected': [NONCE_MISMATCH_TOO_LOW, NONCE_MISMATCH_TOO_HIGH]
  'Nonce is max': NONCE_IS_MAX
  "shouldn't be a contract": SENDER_NOT_EOA
  'Type 3 transactions are not supported before': TYPE_3_TX_PRE_FORK
  'Type 4 transactions are not supported before': TYPE_4_TX_PRE_FORK
  'Insufficient account funds': INSUFFICIENT_ACCOUNT_FUNDS
  'Gas limit price product overflow': GASLIMIT_PRICE_PRODUCT_OVERFLOW
  'Insufficient max fee per gas': INSUFFICIENT_MAX_FEE_PER_GAS
  'Priority fee (\d+ )?is greater than max fee': PRIORITY_GREATER_THAN_MAX_FEE_PER_GAS
  'Insufficient max fee per blob gas': INSUFFICIENT_MAX_FEE_PER_BLOB_GAS
  'gas limit lower than the minimum gas cost': INTRINSIC_GAS_TOO_LOW
  'gas limit lower than the gas cost floor': INTRINSIC_GAS_BELOW_FLOOR_GAS_COST
  'Initcode size exceeded': INITCODE_SIZE_EXCEEDED
  'Gas allowance exceeded': GAS_ALLOWANCE_EXCEEDED
  'Transaction gas limit exceeds maximum': GAS_LIMIT_EXCEEDS_MAXIMUM
  'Type 3 transaction without blobs': TYPE_3_TX_ZERO_BLOBS
  'Blob count exceeded': TYPE_3_TX_BLOB_COUNT_EXCEEDED
  'Invalid blob versioned hash': TYPE_3_TX_INVALID_BLOB_VERSIONED_HASH
  'Contract creation in blob transaction': TYPE_3_TX_CONTRACT_CREATION
  'Empty authorization list': TYPE_4_EMPTY_AUTHORIZATION_LIST
  'Contract creation in type 4 transaction': TYPE_4_TX_CONTRACT_CREATION
  # Results
  "Gas used doesn't match": INVALID_GAS_USED
  'Receipts Root does not match': INVALID_RECEIPTS_ROOT
  'World State Root does not match': INVALID_STATE_ROOT
  'Requests hash does not match': INVALID_REQUESTS
  'Invalid deposit request layout': INVALID_DEPOSIT_EVENT_LAYOUT
  'has no code after deployment': SYSTEM_CONTRACT_EMPTY
  'Block access list hash does not match': INVALID_BAL_HASH
  'Block access list contains index \d+ exceeding': INVALID_BLOCK_ACCESS_LIST
