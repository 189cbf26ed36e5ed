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
  - --syncmode=full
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
lacks: [Bogota]
quirks:
  refusal_log: 'Beacon backfilling failed\s+err="retrieved hash chain is invalid: (.*)"'
