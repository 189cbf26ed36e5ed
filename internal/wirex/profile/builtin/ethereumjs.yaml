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
  # An error in execution is on a line of its own, below "Execution of block … failed".
  refusal_log: '^Error: (.+)'
exceptions:
  # Headers
  'invalid amount of extra data': EXTRA_DATA_TOO_BIG
  'gas limit greater than \(2\^63 - 1\)': [GASLIMIT_TOO_BIG, INVALID_GASLIMIT]
  'gas limit (in|de)creased too much': INVALID_GASLIMIT
  'invalid number block header': INVALID_BLOCK_NUMBER
  'invalid timestamp block header': INVALID_BLOCK_TIMESTAMP_OLDER_THAN_PARENT
  'base fee not correct': INVALID_BASEFEE_PER_GAS
  'too much gas used': INVALID_GAS_USED_ABOVE_LIMIT
  'expected blob gas: \d+, got|block excessBlobGas mismatch': INCORRECT_EXCESS_BLOB_GAS
  'invalid blobGasUsed expected|block blobGasUsed mismatch': INCORRECT_BLOB_GAS_USED
  'block has no \w+( fee)? field|can only be provided with EIP': INCORRECT_BLOCK_FORMAT
  # Bodies
  'invalid withdrawals trie': INVALID_WITHDRAWALS_ROOT
  'to exceed maximum blob gas per block': BLOB_GAS_USED_ABOVE_LIMIT
  'Error verifying blobVersionedHashes': INVALID_VERSIONED_HASHES
  # Transactions
  "doesn't have the correct nonce": [NONCE_MISMATCH_TOO_LOW, NONCE_MISMATCH_TOO_HIGH]
  'nonce cannot equal or exceed MAX_UINT64': NONCE_IS_MAX
  'address is not EOA': SENDER_NOT_EOA
  'Invalid Signature': INVALID_SIGNATURE_VRS
  'not matching the derived chain ID': INVALID_CHAINID
  'EIP-4844 not enabled on Common': TYPE_3_TX_PRE_FORK
  'EIP-7702 not enabled on Common': TYPE_4_TX_PRE_FORK
  "doesn't have enough funds to send tx": INSUFFICIENT_ACCOUNT_FUNDS
  'gasLimit \* \w+ cannot exceed MAX_INTEGER': GASLIMIT_PRICE_PRODUCT_OVERFLOW
  "tx unable to pay base fee|is less than the block's baseFeePerGas": INSUFFICIENT_MAX_FEE_PER_GAS
  'maxFeePerGas cannot be less than maxPriorityFeePerGas': PRIORITY_GREATER_THAN_MAX_FEE_PER_GAS
  'is less than block blobGasPrice|< than block blob gas price': INSUFFICIENT_MAX_FEE_PER_BLOB_GAS
  'is lower than the minimum gas limit of': [INTRINSIC_GAS_TOO_LOW, INTRINSIC_GAS_BELOW_FLOOR_GAS_COST]
  'initcode size of this transaction is too large': INITCODE_SIZE_EXCEEDED
  'tx has a higher gas limit than the block': GAS_ALLOWANCE_EXCEEDED
  'tx should contain at least one blob': TYPE_3_TX_ZERO_BLOBS
  'tx can contain at most \d+ blobs': [TYPE_3_TX_BLOB_COUNT_EXCEEDED, TYPE_3_TX_MAX_BLOB_GAS_ALLOWANCE_EXCEEDED]
  'does not start with KZG commitment version': TYPE_3_TX_INVALID_BLOB_VERSIONED_HASH
  'cannot be used to create contracts': [TYPE_3_TX_CONTRACT_CREATION, TYPE_4_TX_CONTRACT_CREATION]
  'authorization list is empty': TYPE_4_EMPTY_AUTHORIZATION_LIST
  # Results
  'invalid gasUsed': INVALID_GAS_USED
  'invalid bloom': INVALID_LOG_BLOOM
  'invalid receiptTrie': INVALID_RECEIPTS_ROOT
  'invalid block stateRoot': INVALID_STATE_ROOT
  'invalid requestsHash': INVALID_REQUESTS
  'invalid deposit log': INVALID_DEPOSIT_EVENT_LAYOUT
