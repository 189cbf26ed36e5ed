name: lodestar
binary: lodestar
# Release 1.5 ends at Capella, and is the one that has been seen to run here.
default_fork: capella
oldest_fork: capella
slot_time: 1s
env:
  LODESTAR_PRESET: mainnet
run:
  - dev
  - --dataDir=lodestar
  - --genesisValidators={{len .Validators}}
  - --startValidators=0..{{slice .Validators 1 | len}}
  - --genesisTime={{.Network.Genesis.Unix}}
  - --genesisEth1Hash={{.GenesisHash}}
  - --params.SECONDS_PER_SLOT={{.Network.SlotTime.Seconds}}
  - --params.TERMINAL_TOTAL_DIFFICULTY=0
  - --params.GENESIS_FORK_VERSION={{printf "%#x" .Network.GenesisVersion}}
  - --params.ALTAIR_FORK_EPOCH=0
  - --params.BELLATRIX_FORK_EPOCH=0
  - --params.CAPELLA_FORK_EPOCH=0
  # A release refuses the name of a fork that it does not know.
  - "{{with .ForkEpochs.deneb}}--params.DENEB_FORK_EPOCH={{.}}{{end}}"
  - "{{with .ForkEpochs.electra}}--params.ELECTRA_FORK_EPOCH={{.}}{{end}}"
  - "{{with .ForkEpochs.fulu}}--params.FULU_FORK_EPOCH={{.}}{{end}}"
  - --execution.urls={{.EngineURL}}
  - --jwt-secret=jwt.hex
  - --suggestedFeeRecipient=0x00000000000000000000000000000000000000fe
  - --builder
  - --builder.urls={{.BuilderURL}}
  - --listenAddress=127.0.0.1
  - --port={{.Port "p2p"}}
  - --discv5=false
  - --mdns=false
  - --targetPeers=0
  - --rest.address=127.0.0.1
  - --rest.port={{.Port "http"}}
  - --rest.namespace=*
  - --beaconNodes=http://127.0.0.1:{{.Port "http"}}
