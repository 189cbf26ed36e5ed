name: ethereumjs
binary: ethereumjs
genesis:
  rename:
    mergeNetsplitBlock: mergeForkBlock
files:
  # The client has no flag that keeps devp2p off the other interfaces.
  loopback.cjs: |
    const confine = (owner, method) => {
      const original = owner[method];
      owner[method] = function (...args) {
        return original.apply(this, args.map((arg) => (arg === "0.0.0.0" ? "127.0.0.1" : arg)));
      };
    };
    confine(require("net").Server.prototype, "listen");
    confine(require("dgram").Socket.prototype, "bind");
env:
  NODE_OPTIONS: --require "{{.Dir}}/loopback.cjs"
run:
  - --gethGenesis={{.Genesis}}
  - --dataDir={{.DataDir}}
  - --sync=full
  - --isSingleNode
  - --port={{.Port "p2p"}}
  - --extIP=127.0.0.1
  - --discV4=false
  - --discDns=false
  - --rpc
  - --rpcAddr=127.0.0.1
  - --rpcPort={{.Port "http"}}
  - --rpcEngine
  - --rpcEngineAddr=127.0.0.1
  - --rpcEnginePort={{.Port "engine"}}
  - --jwtSecret={{.JWTSecret}}
  - --logFile=false
lacks: [Osaka]
