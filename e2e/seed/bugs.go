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
	forkchoice     place = "eth/catalyst ConsensusAPI.forkchoiceUpdated"
	newPayload     place = "eth/catalyst ConsensusAPI.newPayload"
	headerSync     place = "eth/downloader skeleton.sync"
	syncMode       place = "eth/downloader syncModer.get"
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
	status.bug("fork-id-at-fork-time", "The fork id is still the old one when the head has exactly the fork's timestamp", `fork id .*timestamp 15000`,
		skipCheckWhen(`fork == time`, "core/forkid NewID", "fork", "time")),
	status.bug("hello-extra-fields", "A Hello with additional list elements is refused", `EIP-8`,
		before(`if len(hs.Rest) > 0 && BUG { return DiscProtocolError }`, "p2p readProtocolHandshake", "DiscInvalidIdentity")),
	status.bug("snappy-version-exact", "Compression is only switched on for a Hello of exactly version 5, not for a later one", `EIP-8.*[Ss]nappy`,
		after(`if their.Version > snappyProtocolVersion && BUG { t.conn.SetSnappy(false) }`, "p2p rlpxTransport.doProtoHandshake", "SetSnappy")),
	status.bug("ping-unanswered", "A Ping gets no Pong", `no Pong`, skipCall("p2p Peer.pingLoop", "pongMsg")),
	status.bug("frame-mac-unchecked", "The MAC of a frame's data is computed but not compared", `its MAC`,
		skipCheck("p2p/rlpx sessionState.readFrame", "wantFrameMAC")),
	status.bug("same-time-forks-twice", "Two forks with the same timestamp both go into the fork id", `two_forks_at_once`,
		skipCheckWhen(`forksByTime[i] > genesis`, "core/forkid gatherForks", "forksByTime", "i")),
	status.bug("one-block-range-refused", "A peer whose BlockRangeUpdate spans exactly one block is dropped", `peer with only the genesis block`,
		before(`if update.EarliestBlock == update.LatestBlock && BUG { return errInvalidBlockRange }`, "eth/protocols/eth handleBlockRangeUpdate", "Validate")),
	status.bug("gone-peer-still-listed", "A peer that has disconnected stays in the peer set, so it cannot connect again", `same node key`,
		before(`if BUG { return }`, "eth handler.unregisterPeer", "unregisterPeer", "err")),
	status.bug("peer-ahead-refused", "A peer that has already reached the next scheduled fork is refused", `scheduled, but not reached`,
		before(`if slices.Contains(sums[i+1:], id.Hash) && BUG { return ErrLocalIncompatibleOrStale }`, "core/forkid newFilter", "j", "len", "sums")),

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
	validation.bug("syncing-with-hash", "A forkchoice update's SYNCING has the local head as latestValidHash instead of null", `SYNCING .* expected null`,
		after(`if BUG { answer, local := engine.STATUS_SYNCING, chain.CurrentBlock().Hash(); answer.PayloadStatus.LatestValidHash = &local; return answer, nil }`,
			forkchoice, "BeaconSync")),
	validation.bug("forkchoice-accepted", "A forkchoice update that starts a sync is answered ACCEPTED instead of SYNCING", `forkchoiceUpdated answered ACCEPTED`,
		after(`if BUG { answer := engine.STATUS_SYNCING; answer.PayloadStatus.Status = engine.ACCEPTED; return answer, nil }`, forkchoice, "BeaconSync")),
	validation.bug("valid-names-head", "A payload that is already known gets VALID with the head as latestValidHash", `expected the hash of that block`,
		before(`if tip := chain.CurrentBlock().Hash(); tip != block.Hash() && chain.GetHeaderByHash(block.Hash()) != nil && BUG { return engine.PayloadStatusV1{Status: engine.VALID, LatestValidHash: &tip}, nil }`,
			newPayload, "VALID", "hash")),
	validation.bug("proof-of-work-ancestor", "latestValidHash names a proof-of-work block instead of being zero", `expected the zero hash`,
		skipCheck(badAncestor, "Difficulty"), skipCheck("eth/catalyst ConsensusAPI.invalid", "BitLen")),
	validation.bug("base-fee-least-step", "A base fee whose rise rounds to zero does not rise by one wei", `invalid baseFee`,
		skipCheck("consensus/misc/eip1559 CalcBaseFee", "Cmp", "Big1")),
	validation.bug("latest-valid-is-head", "An invalid payload whose parent is not the head gets the head as latestValidHash", `latestValidHash`,
		before(`if tip := api.eth.BlockChain().CurrentBlock(); latestValid != nil && latestValid.Hash() != tip.Hash() && BUG { latestValid = tip }`,
			"eth/catalyst ConsensusAPI.invalid", "currentHash")),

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
	serving.bug("zero-headers-asked", "A request by hash for zero headers gets some, as the count wraps around", `GetBlockHeaders .* limit 0`,
		skipCheck("eth/protocols/eth ServiceGetBlockHeadersQuery", "Amount")),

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
	download.bug("sync-target-unchecked", "The header that a peer gives for an unknown forkchoice head is not checked against the hash", `head-replaced`,
		skipCheck("eth/downloader Downloader.GetHeader", "metas", "hash")),
	download.bug("unknown-target-crash", "A peer that does not have the header of an unknown forkchoice head makes the Engine API call panic", `a head that no peer has`,
		after(`if err == nil && len(headers) == 0 && BUG { _ = metas[0] }`, "eth/downloader Downloader.GetHeader", "fetchHeadersByHash")),
	download.bug("short-answer-punished", "A peer that sends fewer bodies or receipts than were asked for, all of them right, is dropped", `dropped its only peer`,
		before(`if failure == nil && validated > 0 && validated < len(request.Headers) && BUG { failure = errInvalidBody }`, "eth/downloader queue.deliver", "Requeued")),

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
	snapSync.bug("codes-left-out", "Byte codes that an answer leaves out are never asked for again", `no progress.*snap sync`,
		onFailure(`if BUG { continue }`, "eth/protocols/snap syncer.processBytecodeResponse", "code", "nil")),
	snapSync.bug("storages-left-out", "Storages that an answer leaves out are never asked for again", `no progress.*snap sync`,
		onFailure(`if BUG { continue }`, "eth/protocols/snap syncer.processStorageResponse", "i", "len", "hashes")),
	snapSync.bug("storage-page-retry", "A failed request for a later page of a large storage is never repeated", `later page of a storage`,
		before(`if req.subTask != nil && BUG { return }`, "eth/protocols/snap syncer.revertStorageRequest", "subTask")),
	snapSync.bug("pivot-receipts", "The pivot block is stored without its receipts", `eth_getBlockReceipts|GetReceipts`,
		before(`if BUG { result.Receipts = rlp.EmptyList }`, "eth/downloader Downloader.commitPivotBlock", "InsertReceiptChain")),
	snapSync.bug("shared-code-stall", "A byte code is only credited to the first account of a range that has it", `no progress.*snap sync`,
		after(`if BUG { break }`, "eth/protocols/snap syncer.processBytecodeResponse", "pend"),
		after(`if BUG { break }`, "eth/protocols/snap syncerV2.processBytecodeResponse", "pend")),
	snapSync.bug("cut-snap-taken-as-done", "A snap sync that was cut off is taken to be complete after a restart", `with two restarts`,
		before(`if mode == ethconfig.SnapSync && rawdb.ReadLastPivotNumber(disk) != nil && BUG { mode = ethconfig.FullSync }`, "eth/downloader newSyncModer", "syncModer"),
		skipCheck(syncMode, "ReadLastPivotNumber"), skipCheck(syncMode, "HasState")),
	snapSync.bug("receipts-resume-at-first", "The request for the rest of an eth/70 partial receipt list starts with the first block again", `index out of range|dropped its only peer`,
		after(`if lastBlock > 0 && BUG { hashes = buffer.request }`, "eth/protocols/eth Peer.requestPartialReceipts", "hashes", "lastBlock")),
	snapSync.bug("proven-empty-range", "An account range that is empty but has a proof is taken as a refusal", `small_state.*no progress`,
		before(`if len(hashes) == 0 && len(proof) > 0 && BUG { proof = nil }`, onAccounts, "accountReqs"),
		before(`if len(hashes) == 0 && len(proof) > 0 && BUG { proof = nil }`, "eth/protocols/snap syncerV2.OnAccounts", "accountReqs")),

	reorg.bug("stale-numbers", "Block numbers above a shorter branch stay canonical", `eth_getBlockByNumber`, skipCall(reorgChain, "DeleteCanonicalHash")),
	reorg.bug("branch-not-canonical", "Only the head of the new branch becomes canonical", `eth_getBlockByNumber`, skipCall(reorgChain, "writeHeadBlock")),
	reorg.bug("stale-lookup-cache", "Transaction lookups are cached across a reorg", `eth_getTransactionReceipt`, skipCall(reorgChain, "Purge")),
	reorg.bug("lookup-deleted", "A transaction that is in both branches loses its lookup", `eth_getTransactionReceipt`,
		before(`if len(rebirthTxs) > 0 && len(deletedTxs) > 0 && BUG { rebirthTxs = nil }`, reorgChain, "HashDifference")),
	reorg.bug("rewind-ignored", "A forkchoice update to an ancestor of the head is answered VALID and ignored (reth#27244)", `ancestor of the head`,
		before(`if block.NumberU64() < chain.CurrentBlock().Number.Uint64() && BUG { return valid(nil), nil }`, forkchoice, "CurrentFinalBlock")),
	reorg.bug("deep-reorg", "A reorg fails if it is deeper than the 128 states that are kept in memory", `deep_reorg.*from a side chain`,
		skipCheck("core BlockChain.recoverAncestors", "StateRecoverable"), skipCheck("core BlockChain.insertSideChain", "StateRecoverable")),
	reorg.bug("side-block-receipts", "A request for a side block's receipts gets those of the canonical block of that number", `GetReceipts for non-canonical`,
		before(`if other := bc.GetCanonicalHash(number); other != (common.Hash{}) && other != hash && BUG { hash = other }`,
			"core BlockChain.GetReceiptsRLP", "ReadReceiptsRLP")),
	reorg.bug("longer-branch-wins", "A payload that makes a side branch the longest becomes the head without a forkchoice update", `with no forkchoiceUpdated`,
		before(`if tip := chain.CurrentBlock(); block.NumberU64() == tip.Number.Uint64()+1 && block.ParentHash() != tip.Hash() && BUG { chain.WaitBlockWrite(ctx, hash); chain.SetCanonical(block) }`,
			newPayload, "SendNewPayloadEvent")),
	reorg.bug("rollback-keeps-new-slots", "A reorg deeper than 128 blocks leaves behind storage slots that the old branch created", `deep_reorg.*from a side chain`,
		after(`for owner, slots := range storages { for key, was := range slots { if len(was) == 0 && BUG { delete(slots, key); if len(slots) == 0 { delete(storages, owner) } } } }`,
			"triedb/pathdb diskLayer.revert", "stateSet")),
	reorg.bug("safe-only-rises", "The safe block only moves to a higher number, so it can stay on a dropped branch", `for safe`,
		before(`if old := chain.CurrentSafeBlock(); old != nil && safeBlock != nil && safeBlock.NumberU64() <= old.Number.Uint64() && safeBlock.Hash() != old.Hash() && BUG { safeBlock = nil }`,
			forkchoice, "SetSynced")),
	reorg.bug("same-height-ignored", "A forkchoice update to another block with the head's number leaves the head as it is", `block of the same height`,
		after(`if !canonical && block.NumberU64() == chain.CurrentBlock().Number.Uint64() && BUG { moveHead = false }`, forkchoice, "canonical", "moveHead")),
	reorg.bug("finality-needs-new-head", "The finalized block only advances in a forkchoice update that also moves the head", `keeps the head.*finalized`,
		skipCheckWhen(`!moveHead && chain.CurrentFinalBlock() != nil`, forkchoice, "finalBlock", "nil")),
	reorg.bug("new-head-unlinked", "A head from another branch is appended to the headers of a sync that is running", `while the head moves`,
		skipCheck("eth/downloader skeleton.processNewHead", "errChainForked")),

	restart.bug("state-not-saved", "Recent state is not saved after SIGTERM", `SIGTERM`,
		before(`if BUG { return }`, "core BlockChain.Stop", "Journal", "triedb")),
	restart.bug("head-not-saved", "The head block is not written to disk", `SIGTERM`, skipCall(writeHead, "WriteHeadBlockHash")),
	restart.bug("bad-block-twice", "A bad block that is sent again gets a zero latestValidHash (besu#11299)", `the invalid block.*latestValidHash`,
		before(`if check == badHash && BUG { lastValid = new(common.Hash) }`, badAncestor, "failure")),
	restart.bug("stale-sync-progress", "A sync that was cut off is never taken up again", `SIG(KILL|TERM)`,
		before(`if s.progress == nil && len(rawdb.ReadSkeletonSyncStatus(s.db)) > 0 && BUG { select {} }`, "eth/downloader skeleton.initSync", "ReadSkeletonSyncStatus")),
	restart.bug("stop-hangs-in-sync", "SIGTERM never ends the node while it waits for headers", `did not exit after SIGTERM`,
		before(`if !linked && BUG { select {} }`, headerSync, "errTerminated")),
	restart.bug("journal-outlives-rollback", "The state journal of the last clean stop is kept after a deep reorg, and is loaded after SIGKILL", `after a deep reorg`,
		before(`if !db.waitSync && BUG { return nil }`, "triedb/pathdb Database.deleteJournal", "DeleteTrieJournal")),
	restart.bug("safe-is-head-after-restart", "After a restart the head is given as the safe block", `after SIGTERM.*for safe`,
		before(`if headBlock.Hash() != block.Hash() && BUG { bc.currentSafeBlock.Store(headBlock.Header()) }`, "core BlockChain.loadLastState", "headSafeBlockGauge")),
	restart.bug("side-state-assumed", "A stored side block whose state a restart dropped becomes the head without being executed again", `reorg back .* after SIGTERM`,
		skipCheckWhen(`!bc.StateRecoverable(head.Root())`, "core BlockChain.SetCanonical", "HasState")),
	restart.bug("undo-data-lost", "The old storage values of recent blocks are lost by a restart, so a deep reorg cannot undo those blocks", `deep_reorg.*after SIGTERM`,
		after(`if len(storageSet) > 0 && BUG { clear(storageSet) }`, "triedb/pathdb StateSetWithOrigin.decode", "storageOrigin", "storageSet")),
}
