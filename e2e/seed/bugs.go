package main

// bug is one mistake of a client, with a switch of its own.
type bug struct {
	name, description string
	kind              kind
	// message is a regular expression for a failure that points at the bug. It is
	// matched against the check's id and its detail.
	message string
	edits   []edit
}

// kind is a part of a client, with the mode that is built to test it.
type kind struct{ name, mode string }

var (
	status     = kind{"Status", "serve"}
	validation = kind{"Validation", "full"}
	serving    = kind{"Serving", "serve"}
	download   = kind{"Download", "faulty"}
	snapSync   = kind{"Snap sync", "snap"}
	reorg      = kind{"Reorg", "reorg"}
	restart    = kind{"Restart", "restart"}
)

const (
	handshake      place = "eth/protocols/eth Peer.Handshake"
	readStatus     place = "eth/protocols/eth Peer.readStatus"
	verifyHeader   place = "consensus/beacon Beacon.verifyHeader"
	validateBody   place = "core BlockValidator.ValidateBody"
	validateState  place = "core BlockValidator.ValidateState"
	verifyOmmers   place = "consensus/ethash Ethash.VerifyUncles"
	spacedHeaders  place = "eth/protocols/eth serviceNonContiguousBlockHeaderQuery"
	headerRun      place = "eth/protocols/eth serviceContiguousBlockHeaderQuery"
	encodeReceipts place = "eth/protocols/eth blockReceiptsToNetwork"
	accountRange   place = "eth/protocols/snap ServiceGetAccountRangeQuery"
	storageRanges  place = "eth/protocols/snap ServiceGetStorageRangesQuery"
	deliverBodies  place = "eth/downloader queue.DeliverBodies"
	fetchHeaders   place = "eth/downloader skeleton.executeTask"
	onAccounts     place = "eth/protocols/snap syncer.OnAccounts"
	onStorage      place = "eth/protocols/snap syncer.OnStorage"
	reorgChain     place = "core BlockChain.reorg"
	writeHead      place = "core BlockChain.writeHeadBlock"
	badAncestor    place = "eth/catalyst ConsensusAPI.checkInvalidAncestor"
)

func (k kind) bug(name, description, message string, edits ...edit) bug {
	return bug{name, description, k, message, edits}
}

// bugs has the first of each kind run in CI. A switch is consulted last in its
// condition, so that a run which never consults it is known to be unaffected.
var bugs = []bug{
	status.bug("fork-id-next", "The fork id never announces the next fork", `fork id .* with next 0`,
		before(`if pkt.ForkID.Next != 0 && BUG { pkt.ForkID.Next = 0 }`, handshake, "Send")),
	status.bug("fork-id-hash", "The fork id leaves out forks that are set by time", `fork id`,
		before(`if len(forksByTime) > 0 && forksByTime[0] <= time && BUG { forksByTime = forksByTime[1:] }`, "core/forkid NewID", "forksByBlock", "fork")),
	status.bug("status-stale-head", "Status names genesis as the latest block", `Status .* latest block`,
		before(`if pkt.LatestBlock > 0 && BUG { pkt.LatestBlock, pkt.LatestBlockHash = 0, pkt.Genesis }`, handshake, "Send")),
	status.bug("status-range", "The block range in Status ends one block too high", `block range`,
		before(`if BUG { pkt.LatestBlock++ }`, handshake, "Send")),
	status.bug("any-network", "A peer of another network is accepted", `network id`, skipCheck(readStatus, "errNetworkIDMismatch")),
	status.bug("any-fork-id", "A peer with an incompatible fork id is accepted", `must drop a peer with .*fork id`, skipCheck(readStatus, "errForkIDRejected")),

	validation.bug("gas-limit-bound", "The gas limit may move by exactly 1/1024", `INVALID_GASLIMIT`,
		skipCheckWhen(`uint64(diff) == limit`, "consensus/misc VerifyGaslimit", "diff", "limit")),
	validation.bug("extra-data", "Extra data may have 33 bytes", `EXTRA_DATA`,
		skipCheckWhen(`len(header.Extra) == 33`, verifyHeader, "MaximumExtraDataSize")),
	validation.bug("equal-timestamp", "A block may have its parent's timestamp", `TIMESTAMP`,
		skipCheckWhen(`header.Time == parent.Time`, verifyHeader, "errInvalidTimestamp")),
	validation.bug("nonce", "The header's nonce is not checked after the merge", `nonce_after_merge`, skipCheck(verifyHeader, "errInvalidNonce")),
	validation.bug("base-fee", "The base fee is not checked", `BASEFEE`, skipCheck("consensus/misc/eip1559 VerifyEIP1559Header", "Cmp", "expectedBaseFee")),
	validation.bug("excess-blob-gas", "Excess blob gas is not checked", `EXCESS_BLOB_GAS`, skipCheck("consensus/misc/eip4844 VerifyEIP4844Header", "expectedExcessBlobGas")),
	validation.bug("blob-gas-used", "Blob gas used is not checked against the body", `BLOB_GAS_USED`, skipCheck(validateBody, "blobs", "want")),
	validation.bug("block-size", "Osaka's limit on the block size is not checked", `RLP_BLOCK_LIMIT`, skipCheck(validateBody, "ErrBlockOversized")),
	validation.bug("bloom", "The logs bloom is not checked", `BLOOM`, skipCheck(validateState, "Bloom")),
	validation.bug("requests-hash", "The requests hash is not checked", `REQUESTS`, skipCheck(validateState, "reqhash")),
	validation.bug("transaction-gas-cap", "Osaka's cap on a transaction's gas is not checked", `GAS_LIMIT_EXCEEDS_MAXIMUM`, skipCheck("core CheckGasLimitCap", "MaxTxGas")),
	validation.bug("duplicate-ommer", "An ommer may be included twice", `UNCLE`, skipCheck(verifyOmmers, "errDuplicateUncle")),
	validation.bug("batch-headers", "Only the first two headers of a batch are verified", `invalid block #`,
		after(`if err != nil && i > 1 && BUG { err = nil }`, "consensus/beacon Beacon.verifyHeaders", "verifyHeader")),
	validation.bug("bad-block-index", "The first block of a batch is blamed for a later one", `latestValidHash`,
		before(`if index > 0 && BUG { index = 0 }`, "eth/downloader Downloader.importBlockResults", "badBlock")),
	validation.bug("withdrawals-only", "A body with withdrawals alone is taken to be empty", `withdrawals root`,
		before(`if !emptyWithdrawals && h.TxHash == EmptyTxsHash && BUG { emptyWithdrawals = true }`, "core/types Header.EmptyBody", "EmptyTxsHash")),

	serving.bug("header-skip", "Headers by number skip one block too few (like ethereumj#534)", `GetBlockHeaders .* skip [1-9]`,
		before(`if !hashMode && BUG { query.Skip-- }`, spacedHeaders, "first")),
	serving.bug("header-skip-overflow", "A skip that overflows wraps around (erigon#13931)", `GetBlockHeaders .* skip [1-9].* reverse true`,
		skipCheck(spacedHeaders, "ancestor", "current")),
	serving.bug("header-reverse", "Headers by hash in reverse stop before genesis", `GetBlockHeaders .* reverse true`,
		before(`if header.Number.Uint64() == 1 && BUG { break }`, headerRun, "GetHeaderByHash", "ParentHash")),
	serving.bug("reverse-ignored", "A request for headers in reverse is answered forwards (nethermind#5017)", `GetBlockHeaders .* reverse true`,
		before(`if query.Reverse && BUG { query.Reverse = false }`, "eth/protocols/eth ServiceGetBlockHeadersQuery", "Skip")),
	serving.bug("header-count", "One header more is sent than was asked for", `GetBlockHeaders`,
		before(`if BUG { count++ }`, headerRun, "maxHeadersServe")),
	serving.bug("unknown-body", "An unknown block gets an empty body", `GetBlockBodies .*unknown`,
		before(`if len(data) == 0 && BUG { data = []byte{0xc2, 0xc0, 0xc0} }`, "eth/protocols/eth ServiceGetBlockBodiesQuery", "len", "data")),
	serving.bug("receipt-type", "Receipts of set-code transactions are sent with another type", `GetReceipts`,
		before(`if txType == 4 && BUG { txType = 2 }`, encodeReceipts, "WriteUint64")),
	serving.bug("receipt-as-string", "A typed receipt is sent as a string, as before eth/69 (erigon#19520)", `GetReceipts`,
		before(`if txType > 0 && BUG { enc.WriteBytes(append([]byte{txType}, it.Value()...)); continue }`, encodeReceipts, "receiptList")),
	serving.bug("receipts-unknown-block", "eth/70 passes over an unknown block, so later receipts are misplaced (erigon#21757)", `GetReceipts .*unknown`,
		onFailure(`if BUG { continue }`, "eth/protocols/eth serviceGetReceiptsQuery70", "results", "nil")),
	serving.bug("receipt-first-index", "eth/70's first receipt index is ignored", `firstBlockReceiptIndex`, skipCheck(encodeReceipts, "uint64", "firstIndex")),
	serving.bug("access-list-missing", "Block access lists are answered as unknown", `GetBlockAccessLists`,
		before(`if len(data) > 0 && BUG { data = nil }`, "eth/protocols/eth serviceGetBlockAccessListsQuery", "len", "data")),
	serving.bug("range-end-proof", "An account range has no proof for its last key", `GetAccountRange .* proof`, skipCheck(accountRange, "last", "Hash")),
	serving.bug("range-after-last-key", "An account range that starts after the last key has no proof", `GetAccountRange .* no proof`,
		before(`if len(accounts) == 0 && BUG { return nil, nil }`, accountRange, "NewProofSet")),
	serving.bug("range-size", "An account range ignores the size that was asked for", `GetAccountRange .* limit`, skipCheck(accountRange, "size", "Bytes")),
	serving.bug("storage-page-proof", "The first page of a large storage has no proof", `GetStorageRanges .* proof`,
		skipCheckWhen(`origin == (common.Hash{})`, storageRanges, "origin", "abort")),

	download.bug("body-transactions", "A downloaded body's transactions are not checked against the header", `transaction root`, skipCheck(deliverBodies, "TxHash")),
	download.bug("body-withdrawals", "A downloaded body's withdrawals are not checked against the header", `withdrawals root`, skipCheck(deliverBodies, "WithdrawalRoots")),
	download.bug("body-ommers", "A downloaded body's ommers are not checked against the header", `ommer|uncle`, skipCheck(deliverBodies, "UncleHash")),
	download.bug("body-never-checked", "No part of the client checks the transactions root", `transaction|body`,
		skipCheck(deliverBodies, "TxHash"), skipCheck(validateBody, "TxHash")),
	download.bug("withdrawals-never-checked", "No part of the client checks the withdrawals root", `withdrawal|body`,
		skipCheck(deliverBodies, "WithdrawalRoots"), skipCheck(validateBody, "DeriveWithdrawalsHash")),
	download.bug("header-links", "Downloaded headers need not link to each other", `header`, skipCheck(fetchHeaders, "ParentHash")),
	download.bug("empty-headers", "An empty list of headers crashes the client", `index out of range`,
		before(`if len(headers) == 0 && BUG { _ = headers[0] }`, fetchHeaders, "headerReqTimer")),
	download.bug("unrequested-bodies", "Bodies that were not requested crash the client", `no request for these bodies`,
		onFailure(`if BUG { panic("no request for these bodies") }`, "eth/protocols/eth handleBlockBodies", "Fulfil")),
	download.bug("short-bodies", "Bodies that an answer leaves out are never asked for again", `fault (bod|transaction|withdrawal|ommer)`, skipCall("eth/downloader queue.deliver", "Push")),

	snapSync.bug("code-hash", "Byte code is not checked against its hash", `[cC]ode`,
		before(`if j < len(req.hashes) && !bytes.Equal(hash, req.hashes[j][:]) && BUG { copy(hash, req.hashes[j][:]) }`, "eth/protocols/snap syncer.onByteCodes", "Equal")),
	snapSync.bug("account-proof", "An account range that fails its proof is kept", `AccountRange`,
		after(`if err != nil && BUG { err = nil }`, onAccounts, "VerifyRangeProof")),
	snapSync.bug("storage-proof", "A storage range that fails its proof is kept", `StorageRanges|eth_getStorageAt`,
		skipCheck(onStorage, "err", "nil"), after(`if err != nil && BUG { err = nil }`, onStorage, "VerifyRangeProof", "proofdb")),
	snapSync.bug("storage-page-end", "A large storage is taken to end with its first page", `eth_getStorageAt`,
		before(`if cont && BUG { cont = false }`, onStorage, "storageResponse")),
	snapSync.bug("receipts-root", "Downloaded receipts are not checked against the header", `Receipts`, skipCheck("eth/downloader queue.DeliverReceipts", "ReceiptHash")),
	snapSync.bug("partial-receipts", "The rest of an eth/70 partial receipt list is dropped", `receipt`, skipCall("eth/protocols/eth Peer.bufferReceipts", "Append")),
	snapSync.bug("heal-code", "Healing does not fetch the code of a new contract", `eth_getCode`, skipCall("core/state NewStateSync", "AddCodeEntry")),
	snapSync.bug("heal-storage", "Healing does not descend into storage", `missing trie node|eth_getStorageAt`, skipCall("core/state NewStateSync", "AddSubTrie")),
	snapSync.bug("trie-node-hash", "A trie node is not checked against its hash", `TrieNodes`,
		before(`if j < len(req.hashes) && !bytes.Equal(hash, req.hashes[j][:]) && BUG { copy(hash, req.hashes[j][:]) }`, "eth/protocols/snap syncer.OnTrieNodes", "Equal")),
	snapSync.bug("access-list-hash", "snap/2 does not check an access list against the header", `AccessLists`, skipCheck("eth/protocols/snap verifyAccessList", "have")),
	snapSync.bug("access-list-deletion", "snap/2 keeps a slot that an access list clears", `eth_getStorageAt|root|access list`, skipCall("eth/protocols/snap syncerV2.applyAccessList", "DeleteStorageSnapshot")),

	reorg.bug("stale-numbers", "Block numbers above a shorter branch stay canonical", `eth_getBlockByNumber`, skipCall(reorgChain, "DeleteCanonicalHash")),
	reorg.bug("branch-not-canonical", "Only the head of the new branch becomes canonical", `eth_getBlockByNumber`, skipCall(reorgChain, "writeHeadBlock")),
	reorg.bug("stale-lookup-cache", "Transaction lookups are cached across a reorg", `eth_getTransactionReceipt`, skipCall(reorgChain, "Purge")),
	reorg.bug("lookup-deleted", "A transaction that is in both branches loses its lookup", `eth_getTransactionReceipt`,
		before(`if len(rebirthTxs) > 0 && len(deletedTxs) > 0 && BUG { rebirthTxs = nil }`, reorgChain, "HashDifference")),

	restart.bug("state-not-saved", "Recent state is not saved after SIGTERM", `SIGTERM`,
		before(`if BUG { return }`, "core BlockChain.Stop", "Journal", "triedb")),
	restart.bug("head-not-saved", "The head block is not written to disk", `SIGTERM`, skipCall(writeHead, "WriteHeadBlockHash")),
	restart.bug("bad-block-twice", "A bad block that is sent again gets a zero latestValidHash (besu#11299)", `the invalid block.*latestValidHash`,
		before(`if check == badHash && BUG { lastValid = new(common.Hash) }`, badAncestor, "failure")),
	restart.bug("stale-sync-progress", "A sync that was cut off is never taken up again", `SIG(KILL|TERM)`,
		before(`if s.progress == nil && len(rawdb.ReadSkeletonSyncStatus(s.db)) > 0 && BUG { select {} }`, "eth/downloader skeleton.initSync", "ReadSkeletonSyncStatus")),
}
