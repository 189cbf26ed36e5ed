name: ethrex
binary: ethrex
run:
  - --network={{.Genesis}}
  - --datadir={{.DataDir}}
  - --syncmode=full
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
lacks: [Bogota]
quirks:
  no_pre_merge: it implements no proof-of-work rules
