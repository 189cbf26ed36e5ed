package conformance

import (
	"crypto/sha256"
	"encoding/binary"
	"math/big"
	"slices"
	"sync"
	"time"

	"github.com/attestantio/go-eth2-client/spec/electra"
	"github.com/attestantio/go-eth2-client/spec/phase0"
	gethengine "github.com/ethereum/go-ethereum/beacon/engine"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/params"
	"github.com/ethereum/go-ethereum/trie"
	"github.com/holiman/uint256"

	"assay/internal/pbs/api"
	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/mock/builder"
)

const (
	chainID  = 1337
	gasLimit = 60_000_000
)

// The chain is the same in every run, so that a running sidecar can be tested again.
var (
	clock = api.Clock{Genesis: time.Unix(1_700_000_000, 0), SlotTime: time.Second, SlotsPerEpoch: 32}
	// genesisVersion is no public network's, so that a sidecar that ignores its config cannot pass.
	genesisVersion = phase0.Version{0x10, 0, 0, 0x38}
	validatorsRoot = labelHash("validators")
	beaconParent   = labelHash("beacon parent")
	builderDomain  = builderapi.BuilderDomain(genesisVersion)

	usualProposer, muxedProposer = builderapi.InteropKey(0), builderapi.InteropKey(1)
	strangerKey                  = builderapi.DevKey([]byte("stranger"))
	senderKey                    = crypto.ToECDSAUnsafe(labelHash("sender").Bytes())
	feeRecipient                 = common.Address{0xfe, 19: 1}
)

func labelHash(label string) common.Hash { return sha256.Sum256([]byte(label)) }

// firstSlot is far in the future, where no sidecar finds a request too late in its slot.
func firstSlot(fork builderapi.Fork) uint64 { return 1<<32 + uint64(fork)<<20 }

func forkVersion(fork builderapi.Fork) phase0.Version {
	return phase0.Version{0x10 * (byte(fork) + 1), 0, 0, 0x38}
}

// must is for encoding and hashing messages that this package has built itself.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// mostBlobs stands for the largest number that a fork allows on mainnet.
const mostBlobs = -1

var blobLimits = map[builderapi.Fork]int{builderapi.Deneb: 6, builderapi.Electra: 9, builderapi.Fulu: 21}

// content is what a payload holds. The zero value is a small block, with an execution request of each kind.
type content struct {
	blobs int
	// calldata is the size of a further transaction.
	calldata int
	// deposits, if set, is the number of deposit requests, beside the most of the other kinds.
	deposits int
	// bare leaves out withdrawals and execution requests, and empty also transactions.
	bare, empty bool
}

func (c content) isLarge() bool { return c.blobs == mostBlobs || c.calldata > 0 || c.deposits > 0 }

// template is a block that lacks only its place in the chain.
type template struct {
	header   *types.Header
	contents *builderapi.Contents
	bid      builderapi.Bid
}

type templateKey struct {
	fork builderapi.Fork
	content
}

// templates has a func() *template for each templateKey.
var templates sync.Map

func templateOf(fork builderapi.Fork, c content) *template {
	build, _ := templates.LoadOrStore(templateKey{fork, c}, sync.OnceValue(func() *template { return newTemplate(fork, c) }))
	return build.(func() *template)()
}

func newTemplate(fork builderapi.Fork, c content) *template {
	header := &types.Header{
		Coinbase: feeRecipient, Root: labelHash("state"), MixDigest: labelHash("randao"), Bloom: types.Bloom{1, 255: 2}, Difficulty: new(big.Int),
		Number: big.NewInt(20_000_000), GasLimit: gasLimit, GasUsed: 42_000, BaseFee: big.NewInt(7_000_000_001),
	}
	transactions, blobs := c.transactions(fork)
	body := &types.Body{Transactions: transactions, Withdrawals: []*types.Withdrawal{}}
	requests := must(builderapi.RequestsOf(nil))
	if !c.bare {
		for i := range uint64(16) {
			body.Withdrawals = append(body.Withdrawals, &types.Withdrawal{Index: 1<<33 + i, Validator: 1000 + i, Address: common.Address{0xdd, byte(i)}, Amount: 17_000_000 + i})
		}
		requests = executionRequests(c.deposits)
	}
	if fork >= builderapi.Deneb {
		header.BlobGasUsed, header.ExcessBlobGas = new(uint64(len(blobs.Blobs))*params.BlobTxBlobGasPerBlob), new(uint64(params.BlobTxBlobGasPerBlob))
		header.ParentBeaconRoot = &beaconParent
	}
	if fork >= builderapi.Electra {
		var lists [][]byte
		for _, list := range builderapi.RequestLists(requests) {
			lists = append(lists, list)
		}
		header.RequestsHash = new(types.CalcRequestsHash(lists))
	}
	block := types.NewBlock(header, body, nil, trie.NewStackTrie(nil))
	contents := must(builderapi.ContentsOf(gethengine.BlockToExecutableData(block, nil, []*types.BlobTxSidecar{blobs}, nil)))
	return &template{block.Header(), contents, builderapi.Bid{Header: must(contents.Header()), Commitments: contents.Bundle.Commitments, Requests: requests}}
}

func (c content) transactions(fork builderapi.Fork) (list []*types.Transaction, blobs *types.BlobTxSidecar) {
	count := min(c.blobs, blobLimits[fork])
	if c.blobs == mostBlobs {
		count = blobLimits[fork]
	}
	if blobs = builder.Blobs(fork, 1, uint64(count)); c.empty {
		return nil, blobs
	}
	add := func(data types.TxData) {
		list = append(list, types.MustSignNewTx(senderKey, types.LatestSignerForChainID(big.NewInt(chainID)), data))
	}
	const feeCap, blobsPerTransaction = 100 * params.GWei, 6
	for _, size := range []int{0, c.calldata} {
		add(&types.DynamicFeeTx{Nonce: uint64(len(list)), GasFeeCap: big.NewInt(feeCap), Gas: params.TxGas, To: &feeRecipient, Data: make([]byte, size)})
	}
	for hashes := range slices.Chunk(blobs.BlobHashes(), blobsPerTransaction) {
		add(&types.BlobTx{Nonce: uint64(len(list)), GasFeeCap: uint256.NewInt(feeCap), BlobFeeCap: uint256.NewInt(feeCap), Gas: params.TxGas, BlobHashes: hashes})
	}
	return list, blobs
}

func executionRequests(deposits int) *electra.ExecutionRequests {
	withdrawals, consolidations := 1, 1
	if deposits > 0 {
		withdrawals, consolidations = 16, 2
	}
	return &electra.ExecutionRequests{
		Deposits: several(max(deposits, 1), func(i uint64) *electra.DepositRequest {
			return &electra.DepositRequest{Pubkey: strangerKey.Public, WithdrawalCredentials: labelHash("credentials").Bytes(), Amount: 32e9, Signature: someSignature(), Index: i + 1}
		}),
		Withdrawals: several(withdrawals, func(i uint64) *electra.WithdrawalRequest {
			return &electra.WithdrawalRequest{SourceAddress: [20]byte{0xaa}, ValidatorPubkey: strangerKey.Public, Amount: phase0.Gwei(i + 1)}
		}),
		Consolidations: several(consolidations, func(i uint64) *electra.ConsolidationRequest {
			return &electra.ConsolidationRequest{SourceAddress: [20]byte{0xbb, byte(i)}, SourcePubkey: strangerKey.Public, TargetPubkey: muxedProposer.Public}
		}),
	}
}

func several[T any](count int, item func(i uint64) T) []T {
	list := make([]T, count)
	for i := range list {
		list[i] = item(uint64(i))
	}
	return list
}

// someSignature is a valid point, for signatures that no sidecar has the state to verify.
var someSignature = sync.OnceValue(func() phase0.BLSSignature { return strangerKey.Sign(common.Hash{}, builderDomain) })

// draft is a bid before it is built and signed. A case spoils a bid by changing its draft.
type draft struct {
	fork builderapi.Fork
	content
	slot   uint64
	parent common.Hash
	// block tells blocks on one parent apart.
	block    uint64
	zeroHash bool
	value    *uint256.Int
	pubkey   phase0.BLSPubKey
	signer   *builderapi.Key
	domain   builderapi.Domain
}

// bid is a relay's signed bid, and the payload behind it.
type bid struct {
	*builderapi.SignedBid
	fork     builderapi.Fork
	contents *builderapi.Contents
}

// build gives the payload its true block hash, which a sidecar is free to compute again.
func (d *draft) build() *bid {
	t := templateOf(d.fork, d.content)
	header := types.CopyHeader(t.header)
	header.ParentHash, header.Time, header.Extra = d.parent, uint64(clock.Start(d.slot).Unix()), binary.BigEndian.AppendUint64([]byte("assay"), d.block)
	hash := phase0.Hash32(header.Hash())
	if d.zeroHash {
		hash = phase0.Hash32{}
	}
	payload, summary, message := *t.contents.Payload, *t.bid.Header, t.bid
	payload.ParentHash, payload.Timestamp, payload.ExtraData, payload.BlockHash = phase0.Hash32(d.parent), header.Time, header.Extra, hash
	summary.ParentHash, summary.Timestamp, summary.ExtraData, summary.BlockHash = phase0.Hash32(d.parent), header.Time, header.Extra, hash
	message.Header, message.Value, message.Pubkey = &summary, d.value, d.pubkey
	signed := &builderapi.SignedBid{Message: &message, Signature: d.signer.Sign(must(message.In(d.fork).Root()), d.domain)}
	return &bid{signed, d.fork, &builderapi.Contents{Payload: &payload, Bundle: t.contents.Bundle}}
}
