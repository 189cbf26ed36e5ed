name: nimbus-el
binary: nimbus
genesis:
  style: nested
  pre_merge_config:
    mergeNetsplitBlock: 1000000000
run:
  - executionClient
  # The network id is the file's chain id.
  - --network={{.Genesis}}
  - --data-dir={{.DataDir}}
  - --listen-address=127.0.0.1
  - --tcp-port={{.Port "p2p"}}
  - --discv5=false
  - --nat=none
  - --rpc
  - --rpc-api=eth,admin
  - --http-address=127.0.0.1
  - --http-port={{.Port "http"}}
  - --engine-api=true
  - --engine-api-address=127.0.0.1
  - --engine-api-port={{.Port "engine"}}
  - --jwt-secret={{.JWTSecret}}
  - --debug-dynamic-batch-size=true
  # The defaults of these four add up to almost 5 GiB.
  - --debug-rocksdb-block-cache-size=33554432
  - --debug-rdb-vtx-cache-size=33554432
  - --debug-rdb-key-cache-size=33554432
  - --debug-rdb-branch-cache-size=33554432
lacks: [Bogota]
lacks_networks:
  AmsterdamToBPOIncreaseAtTime15k: &order it has no slot for a blob schedule that starts after Amsterdam
  AmsterdamToBPODecreaseAtTime15k: *order
quirks:
  no_single_block_sync: it starts no sync for a head one block above its base
