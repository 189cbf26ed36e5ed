name: ethereumjs
binary: ethereumjs
genesis:
  rename:
    mergeNetsplitBlock: mergeForkBlock
files:
  # The client has no flags for what this changes before it starts. None of it
  # touches how blocks are fetched, checked or executed.
  preload.mjs: |
    import dgram from "node:dgram";
    import { realpathSync } from "node:fs";
    import net from "node:net";
    import { pathToFileURL } from "node:url";

    // Keep devp2p on loopback.
    for (const [owner, method] of [[net.Server.prototype, "listen"], [dgram.Socket.prototype, "bind"]]) {
      const original = owner[method];
      owner[method] = function (...args) {
        return original.apply(this, args.map((arg) => (arg === "0.0.0.0" ? "127.0.0.1" : arg)));
      };
    }

    const main = realpathSync(process.argv[1]);
    if (main.endsWith("/bin/cli.js")) {
      const load = (path) => import(new URL(`../src/${path}`, pathToFileURL(main)));

      // The client guesses a peer's head from the wall clock, and syncs from no
      // peer that lacks the guessed block. Test chains are dated 1970.
      const { Peer } = await load("net/peer/peer.js");
      Peer.prototype.getPotentialBestHeaderNum = function () {
        return this.eth.updatedBestHeader.number;
      };
      {{- if .SyncLoopMillis}}

      // Its sync timer is 8 s, and a forkchoice update waits for it.
      const { Synchronizer } = await load("sync/sync.js");
      Object.defineProperty(Synchronizer.prototype, "interval", { get: () => {{.SyncLoopMillis}}, set() {} });
      {{- end}}
    }
env:
  NODE_OPTIONS: --import "{{.Dir}}/preload.mjs"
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
quirks:
  no_pre_merge: it asks no peer for a head that it is told only by hash
  no_sync_by_hash: the client asks no peer for a head that it has not been sent
  # After a reorg it runs two sync loops, whose requests lose each other's answers.
  fresh_per_test: true
