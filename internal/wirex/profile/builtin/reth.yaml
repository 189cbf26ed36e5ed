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
  - --engine.cross-block-cache-size=64
  - --db.rocksdb-block-cache-size=32MB
  # By default each instance maps 8 TB of address space.
  - --db.max-size=64GB
  - --db.growth-step=16MB
  - --log.file.max-files=0
  - --color=never
lacks_networks:
  ArrowGlacierToParisAtDiffC0000: it merges a custom chain at a block number, never at a total difficulty
