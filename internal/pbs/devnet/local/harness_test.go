package local

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"testing"
	"time"

	apiv1 "github.com/attestantio/go-eth2-client/api/v1"
	electraapi "github.com/attestantio/go-eth2-client/api/v1/electra"
	"github.com/attestantio/go-eth2-client/spec/altair"
	"github.com/attestantio/go-eth2-client/spec/bellatrix"
	"github.com/attestantio/go-eth2-client/spec/phase0"
	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"
	"github.com/stretchr/testify/require"

	"assay/internal/launch"
	"assay/internal/pbs/api"
	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/mock/proposer"
	"assay/internal/pbs/sidecar"
	"assay/internal/pbs/verify"
	"assay/internal/testenv"
	"assay/internal/verdict"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// benchSlot has two blobs and a withdrawal request.
const benchSlot = 8

// bench is a rig with one relay whose proposer stands still, so that a test can take its part.
type bench struct {
	*rig
	t              *testing.T
	url, beaconURL string
	duty           api.Duty
	proposal       *api.Proposal
}

type quiet struct{}

func (quiet) Waiting(verdict.Window, uint64, int) {}
func (quiet) Read(int, int)                       {}
func (quiet) Grew(string, []evidence.Sample)      {}
func (quiet) Note(string)                         {}

// newBench has benchSlot begin shortly. The relay's cut-offs leave a test 3 s.
func newBench(t *testing.T, fork builderapi.Fork) *bench {
	t.Helper()
	ctx, fail := context.WithCancelCause(t.Context())
	launcher := &Launcher{Options: Options{Fork: fork, SlotTime: time.Second, Subsidies: []uint256.Int{Ether(1)}, settled: new(sidecar.Settings)}, Workspace: &launch.Workspace{Dir: t.TempDir()}}
	b := &bench{t: t, rig: &rig{Launcher: launcher, plan: &verify.Plan{Listener: quiet{}}, target: new(verify.Target), fail: fail, validators: validatorKeys()}}
	t.Cleanup(b.close)
	require.NoError(t, b.startExecution(ExecutionGenesis(fork, builderKey, streamKey)))
	b.network = b.newNetwork(time.Now().Add((1 - benchSlot) * time.Second).Truncate(time.Second))
	node, err := proposer.New(proposer.Config{Network: b.network, Fork: fork, Validators: b.validators})
	require.NoError(t, err)
	_, b.beaconURL, err = b.serve(node.Handler())
	require.NoError(t, err)
	endpoints, err := b.startRelays(ctx, b.beaconURL)
	require.NoError(t, err)
	require.NoError(t, b.connectRelays(ctx))
	b.url = endpoints[0].URL
	b.duty, err = b.relays[0].Beacon.Proposer(ctx, b.network.Clock, benchSlot)
	require.NoError(t, err)

	b.proposal = &api.Proposal{Slot: benchSlot, ParentHash: b.genesis}
	b.proposal.Attributes.Timestamp = uint64(b.network.Start(benchSlot).Unix())
	b.proposal.Attributes.Withdrawals = []api.Withdrawal{{Index: 1, Validator: 2, Address: common.Address{3}, Amount: 4}}
	if fork >= builderapi.Deneb {
		b.proposal.Attributes.ParentRoot = &common.Hash{5}
	}
	return b
}

type answer struct {
	status int
	header http.Header
	body   []byte
}

// call posts if there is a body.
func (b *bench) call(path string, header http.Header, body []byte) answer {
	b.t.Helper()
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(b.t.Context(), method, b.url+path, bytes.NewReader(body))
	require.NoError(b.t, err)
	request.Header = header
	response, err := http.DefaultClient.Do(request)
	require.NoError(b.t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	require.NoError(b.t, err)
	return answer{response.StatusCode, response.Header, data}
}

func (b *bench) registration(key *builderapi.Key, at time.Time, recipient byte) *apiv1.SignedValidatorRegistration {
	message := &apiv1.ValidatorRegistration{FeeRecipient: bellatrix.ExecutionAddress{0xfe, recipient}, GasLimit: gasLimit, Timestamp: at, Pubkey: key.Public}
	root, err := message.HashTreeRoot()
	require.NoError(b.t, err)
	return &apiv1.SignedValidatorRegistration{Message: message, Signature: key.Sign(root, b.network.BuilderDomain())}
}

func (b *bench) register(registration *apiv1.SignedValidatorRegistration) answer {
	encoded, err := registration.MarshalSSZ()
	require.NoError(b.t, err)
	return b.call("/eth/v1/builder/validators", http.Header{"Content-Type": {string(builderapi.SSZ)}}, encoded)
}

// open has the relay build for a registered proposer.
func (b *bench) open() {
	require.Equal(b.t, http.StatusOK, b.register(b.registration(b.validators[b.duty.Index], b.network.Genesis, 0)).status)
	b.relays[0].Prepare(b.proposal)
}

func (b *bench) auctionPath() string { return "/8/" + b.genesis.Hex() + "/" + string(b.duty.Pubkey) }

// body asks for a message in an encoding.
func (b *bench) body(path string, encoding builderapi.Encoding, request *builderapi.BlindedBlock) builderapi.Body {
	b.t.Helper()
	got := b.send(path, encoding, request)
	require.Equal(b.t, http.StatusOK, got.status, "%s", got.body)
	body, err := builderapi.ResponseBody(b.Fork, got.header, got.body)
	require.NoError(b.t, err)
	require.Equal(b.t, encoding, body.Encoding)
	return body
}

func (b *bench) send(path string, encoding builderapi.Encoding, block *builderapi.BlindedBlock) answer {
	header := http.Header{"Accept": {string(encoding)}}
	if block == nil {
		return b.call(path, header, nil)
	}
	block.Label(header, encoding)
	encoded, err := block.Encode(encoding)
	require.NoError(b.t, err)
	return b.call(path, header, encoded)
}

func (b *bench) bid() *builderapi.SignedBid {
	bid, err := b.body("/eth/v1/builder/header"+b.auctionPath(), builderapi.SSZ, nil).Bid()
	require.NoError(b.t, err)
	return bid
}

func (b *bench) sign(bid *builderapi.Bid, index uint64, key *builderapi.Key) *builderapi.BlindedBlock {
	_, domain, err := b.network.ForkAt(benchSlot)
	require.NoError(b.t, err)
	block, err := builderapi.NewBlindedBlock(b.Fork, &electraapi.BlindedBeaconBlock{
		Slot: benchSlot, ProposerIndex: phase0.ValidatorIndex(index), ParentRoot: phase0.Root{5}, StateRoot: phase0.Root{6},
		Body: &electraapi.BlindedBeaconBlockBody{
			ETH1Data: &phase0.ETH1Data{DepositCount: 7, BlockHash: b.genesis[:]}, Graffiti: [32]byte{8},
			SyncAggregate:          &altair.SyncAggregate{SyncCommitteeBits: bytes.Repeat([]byte{9}, 64)},
			VoluntaryExits:         []*phase0.SignedVoluntaryExit{{Message: &phase0.VoluntaryExit{Epoch: 10}}},
			ExecutionPayloadHeader: bid.Header, BlobKZGCommitments: bid.Commitments, ExecutionRequests: bid.Requests,
		},
	}, key, domain)
	require.NoError(b.t, err)
	return block
}
