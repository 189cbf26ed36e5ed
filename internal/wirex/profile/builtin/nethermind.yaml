name: nethermind
binary: nethermind
genesis:
  style: parity
  config:
    maxCodeSize: 24576
    eip7934MaxRlpBlockSize: '"0x800000"'
  transitions:
    TangerineWhistle: [eip150]
    SpuriousDragon: [eip155, eip160, eip161abc, eip161d, maxCodeSize]
    Byzantium: [eip140, eip211, eip214, eip658]
    Constantinople: [eip145, eip1014, eip1052, eip1283]
    ConstantinopleFix: [eip1283Disable]
    Istanbul: [eip152, eip1108, eip1344, eip1884, eip2028, eip2200]
    Berlin: [eip2565, eip2929, eip2930]
    London: [eip1559, eip3198, eip3529, eip3541]
    Paris: [mergeForkId]
    Shanghai: [eip3651, eip3855, eip3860, eip4895]
    Cancun: [eip1153, eip4788, eip4844, eip5656, eip6780]
    Prague: [eip2537, eip2935, eip6110, eip7002, eip7251, eip7623, eip7702]
    Osaka: [eip7594, eip7823, eip7825, eip7883, eip7918, eip7934, eip7939, eip7951]
    Amsterdam: [eip2780, eip7708, eip7778, eip7843, eip7928, eip7954, eip7976,
                eip7981, eip7997, eip8024, eip8037, eip8038, eip8246, eip8282]
files:
  # It replaces the mainnet configuration, and takes the undocumented settings.
  # The sync timer's default of a second costs seconds on each test.
  config.json: |
    {
      "Network": {"EnableEnrDiscovery": false},
      "Sync": {
        {{with .SyncLoopMillis}}"MultiSyncModeSelectorLoopTimerMs": {{.}},{{end}}
        {{if .SnapServe}}"SnapServingEnabled": true,{{end}}
        "SnapSync": {{.SnapSync}}
      }
    }
env:
  NO_COLOR: "1"
run:
  - --config={{.Dir}}/config.json
  - --data-dir={{.DataDir}}
  - --Init.ChainSpecPath={{.Genesis}}
  # Hive runs the snap protocol on a real database, and a restart needs one.
  - "{{if not (or .SnapSync .SnapServe .Restart)}}--Init.DiagnosticMode=MemDb{{end}}"
  - --Init.MemoryHint=512000000
  - --Init.DiscoveryEnabled=false
  - --Network.LocalIp=127.0.0.1
  - --Network.ExternalIp=127.0.0.1
  - --Network.P2PPort={{.Port "p2p"}}
  - --Network.DiscoveryPort={{.Port "p2p"}}
  # Or it refuses our peer's second dial.
  - --Network.FilterPeersByRecentIp=false
  - --JsonRpc.Enabled=true
  - --JsonRpc.EnabledModules=Eth,Admin
  - --JsonRpc.Host=127.0.0.1
  - --JsonRpc.Port={{.Port "http"}}
  - --JsonRpc.EngineHost=127.0.0.1
  - --JsonRpc.EnginePort={{.Port "engine"}}
  - --JsonRpc.JwtSecretFile={{.JWTSecret}}
features: [snap_sync, snap_serve, restart]
lacks: [Bogota]
quirks:
  no_pre_merge: it checks ethash seals, and the tests have none
  ignores_access_lists: true
exceptions:
  # Headers
  'InvalidExtraData:': [EXTRA_DATA_TOO_BIG, EXTRA_DATA_INVALID_DAO]
  'InvalidGasLimit:': [INVALID_GASLIMIT, GASLIMIT_TOO_BIG]
  'InvalidBlockNumber:': INVALID_BLOCK_NUMBER
  'InvalidTimestamp:': INVALID_BLOCK_TIMESTAMP_OLDER_THAN_PARENT
  'InvalidBaseFeePerGas:': INVALID_BASEFEE_PER_GAS
  '\bExceededGasLimit:': INVALID_GAS_USED_ABOVE_LIMIT
  'HeaderExcessBlobGasMismatch:': INCORRECT_EXCESS_BLOB_GAS
  'BlockBlobGasExceeded:': BLOB_GAS_USED_ABOVE_LIMIT
  'HeaderBlobGasMismatch:': INCORRECT_BLOB_GAS_USED
  '(Missing|NotAllowed)(BlobGasUsed|ExcessBlobGas):|Missing(Withdrawals|Requests):|(Withdrawals|Requests)NotEnabled:': INCORRECT_BLOCK_FORMAT
  # Bodies
  'InvalidWithdrawalsRoot:': INVALID_WITHDRAWALS_ROOT
  'ExceededBlockSizeLimit:': RLP_BLOCK_LIMIT_EXCEEDED
  # Transactions
  'nonce too low': NONCE_MISMATCH_TOO_LOW
  'nonce too high': NONCE_MISMATCH_TOO_HIGH
  'wrong transaction nonce': [NONCE_MISMATCH_TOO_LOW, NONCE_MISMATCH_TOO_HIGH]
  'Nonce exceeds max nonce|nonce overflow': NONCE_IS_MAX
  'sender has deployed code': SENDER_NOT_EOA
  'InvalidTxSignature:': [INVALID_SIGNATURE_VRS, INVALID_CHAINID]
  'InvalidTxChainId:': INVALID_CHAINID
  'InvalidTxType:': TYPE_NOT_SUPPORTED
  'insufficient (funds for|sender balance|MaxFeePerGas for sender balance)': INSUFFICIENT_ACCOUNT_FUNDS
  'miner premium is negative': INSUFFICIENT_MAX_FEE_PER_GAS
  'InvalidMaxPriorityFeePerGas:': PRIORITY_GREATER_THAN_MAX_FEE_PER_GAS
  'InsufficientMaxFeePerBlobGas:': INSUFFICIENT_MAX_FEE_PER_BLOB_GAS
  'intrinsic gas too low': [INTRINSIC_GAS_TOO_LOW, INTRINSIC_GAS_BELOW_FLOOR_GAS_COST]
  'gas below floor data cost': INTRINSIC_GAS_BELOW_FLOOR_GAS_COST
  'max initcode size exceeded|size over max init code size': INITCODE_SIZE_EXCEEDED
  'Block gas limit exceeded': GAS_ALLOWANCE_EXCEEDED
  'TxGasLimitCapExceeded:': GAS_LIMIT_EXCEEDS_MAXIMUM
  'blob transaction missing blob hashes': TYPE_3_TX_ZERO_BLOBS
  'BlobTxGasLimitExceeded:': TYPE_3_TX_BLOB_COUNT_EXCEEDED
  'InvalidBlobVersionedHashVersion:': TYPE_3_TX_INVALID_BLOB_VERSIONED_HASH
  'blob transaction of type create': TYPE_3_TX_CONTRACT_CREATION
  'MissingAuthorizationList:': TYPE_4_EMPTY_AUTHORIZATION_LIST
  'NotAllowedCreateTransaction:': TYPE_4_TX_CONTRACT_CREATION
  # Results
  'HeaderGasUsedMismatch:': INVALID_GAS_USED
  'InvalidLogsBloom:': INVALID_LOG_BLOOM
  'InvalidReceiptsRoot:': INVALID_RECEIPTS_ROOT
  'InvalidStateRoot:': INVALID_STATE_ROOT
  'InvalidRequestsHash:': INVALID_REQUESTS
  'Invalid deposit event layout': INVALID_DEPOSIT_EVENT_LAYOUT
  'Empty: Contract is not deployed': SYSTEM_CONTRACT_EMPTY
  'Failed: Contract execution failed': SYSTEM_CONTRACT_CALL_FAILED
