name: erigon
binary: erigon
genesis:
  # No mergeNetsplitBlock before the merge: erigon refuses a fork that follows
  # one that is not scheduled.
  config:
    terminalTotalDifficultyPassed: true
env:
  MAX_REORG_DEPTH: "512"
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
  # No flag binds devp2p to one address, so it is told to refuse all others.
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
lacks: [Bogota]
