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
  - --sync-mode=FULL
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
lacks: [Bogota]
lacks_networks:
  AmsterdamToBPOIncreaseAtTime15k: &order it has no slot for a blob schedule that starts after Amsterdam
  AmsterdamToBPODecreaseAtTime15k: *order
quirks:
  fresh_before_merge: true
