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
        "SnapSync": false
      }
    }
env:
  NO_COLOR: "1"
run:
  - --config={{.Dir}}/config.json
  - --data-dir={{.DataDir}}
  - --Init.ChainSpecPath={{.Genesis}}
  - --Init.DiagnosticMode=MemDb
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
lacks: [Bogota]
quirks:
  no_pre_merge: it checks ethash seals, and the tests have none
  ignores_access_lists: true
