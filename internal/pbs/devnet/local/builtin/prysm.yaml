name: prysm
binary: beacon-chain
init_binary: prysmctl
oldest_fork: electra
default_fork: fulu
slot_time: 3s
env:
  # Its programs keep some files there whatever --datadir says.
  HOME: "{{.Dir}}"
files:
  execution-genesis.json: "{{.ExecutionGenesis}}"
  chain.yaml: |
    CONFIG_NAME: assay
    PRESET_BASE: mainnet
    SECONDS_PER_SLOT: {{.Network.SlotTime.Seconds}}
    SLOT_DURATION_MS: {{.Network.SlotTime.Milliseconds}}
    MIN_GENESIS_ACTIVE_VALIDATOR_COUNT: {{len .Validators}}
    DEPOSIT_CHAIN_ID: {{.ChainID}}
    DEPOSIT_NETWORK_ID: {{.ChainID}}
    DEPOSIT_CONTRACT_ADDRESS: {{.DepositContract}}
    TERMINAL_TOTAL_DIFFICULTY: 0
    GENESIS_FORK_VERSION: {{printf "%#x" .Network.GenesisVersion}}
    ALTAIR_FORK_VERSION: 0x20000038
    ALTAIR_FORK_EPOCH: 0
    BELLATRIX_FORK_VERSION: 0x30000038
    BELLATRIX_FORK_EPOCH: 0
    CAPELLA_FORK_VERSION: 0x40000038
    CAPELLA_FORK_EPOCH: 0
    DENEB_FORK_VERSION: 0x50000038
    DENEB_FORK_EPOCH: 0
    ELECTRA_FORK_VERSION: 0x60000038
    ELECTRA_FORK_EPOCH: 0
    FULU_FORK_VERSION: 0x70000038
    FULU_FORK_EPOCH: {{or .ForkEpochs.fulu "18446744073709551615"}}
    GLOAS_FORK_VERSION: 0x80000038
    BLOB_SCHEDULE: []
    # Fewer aggregators leave more of a short slot for the block.
    TARGET_AGGREGATORS_PER_SYNC_SUBCOMMITTEE: 1
init:
  - testnet
  - generate-genesis
  - --chain-config-file=chain.yaml
  - --fork={{.GenesisFork}}
  - --num-validators={{len .Validators}}
  - --geth-genesis-json-in=execution-genesis.json
  - --output-ssz=genesis.ssz
run:
  - --accept-terms-of-use
  - --datadir=beacon
  - --chain-config-file=chain.yaml
  - --genesis-state=genesis.ssz
  - --contract-deployment-block=0
  - --disable-staking-contract-check
  - --execution-endpoint={{.EngineURL}}
  - --jwt-secret=jwt.hex
  - --suggested-fee-recipient=0x00000000000000000000000000000000000000fe
  - --http-mev-relay={{.BuilderURL}}
  # It would register in SSZ, and not try JSON when Commit-Boost answers 415.
  - "{{if .HasSidecar}}--disable-builder-ssz{{end}}"
  # Its circuit breaker would keep the sidecar out of the slots after a fault.
  - --max-builder-consecutive-missed-slots=32
  # More than an epoch has: in slot 32 it counts all 32 as missed.
  - --max-builder-epoch-missed-slots=33
  - --no-discovery
  - --bootstrap-node=
  - --min-sync-peers=0
  - --minimum-peers-per-subnet=0
  - --disable-quic
  - --p2p-allowlist=127.0.0.0/8
  - --p2p-local-ip=127.0.0.1
  - --p2p-tcp-port={{.Port "p2p"}}
  - --rpc-host=127.0.0.1
  - --rpc-port={{.Port "grpc"}}
  - --http-host=127.0.0.1
  - --http-port={{.Port "http"}}
  - --disable-monitoring
  - --disable-ephemeral-log-file
  - --disable-log-colors
validator:
  binary: validator
  env:
    HOME: "{{.Dir}}"
  run:
    - --accept-terms-of-use
    - --datadir=validator
    - --chain-config-file=chain.yaml
    - --beacon-rpc-provider=127.0.0.1:{{.Port "grpc"}}
    - --beacon-rest-api-provider=http://127.0.0.1:{{.Port "http"}}
    - --interop-num-validators={{len .Validators}}
    - --suggested-fee-recipient=0x00000000000000000000000000000000000000fe
    - --enable-builder
    - --suggested-gas-limit={{.GasLimit}}
    - --disable-monitoring
    - --disable-ephemeral-log-file
    - --disable-log-colors
    - --disable-rewards-penalties-logging
