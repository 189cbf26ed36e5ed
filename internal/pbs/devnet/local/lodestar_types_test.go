package local

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/stretchr/testify/require"

	"assay/internal/pbs/builderapi"
	"assay/internal/testenv"
)

// specimen is a message as we encode and hash it.
type specimen struct {
	Fork string          `json:"fork"`
	Type string          `json:"type"`
	JSON json.RawMessage `json:"json"`
	SSZ  hexutil.Bytes   `json:"ssz"`
	Root common.Hash     `json:"root"`
	// Signed is set for a message with a signature.
	Signed *signing `json:"signed,omitempty"`
}

type signing struct {
	DomainType     hexutil.Bytes `json:"domainType"`
	ForkVersion    hexutil.Bytes `json:"forkVersion"`
	ValidatorsRoot common.Hash   `json:"validatorsRoot"`
	Root           common.Hash   `json:"root"`
}

// specimens takes the bid and the payload off the wire, in both encodings.
func specimens(t *testing.T, fork builderapi.Fork) []specimen {
	t.Helper()
	b := newBench(t, fork)
	b.open()
	wire := func(name string, message builderapi.Message, path string, request *builderapi.BlindedBlock) specimen {
		root, err := message.Root()
		require.NoError(t, err)
		return specimen{fork.String(), name, b.body(path, builderapi.JSON, request).Data, b.body(path, builderapi.SSZ, request).Data, root, nil}
	}
	encoded := func(name string, message builderapi.Message) specimen {
		text, textErr := message.Encode(builderapi.JSON)
		binary, binaryErr := message.Encode(builderapi.SSZ)
		root, rootErr := message.Root()
		require.NoError(t, errors.Join(textErr, binaryErr, rootErr))
		return specimen{fork.String(), name, text, binary, root, nil}
	}
	const blocks = "/eth/v1/builder/blinded_blocks"
	bid := b.bid()
	block := b.sign(bid.Message, b.duty.Index, b.validators[b.duty.Index])
	contents, err := b.body(blocks, builderapi.JSON, block).Contents()
	require.NoError(t, err)
	require.True(t, block.Matches(contents))
	_, publication := block.Unblind(contents)
	payloadType, publicationType := "ExecutionPayload", "SignedBeaconBlock"
	if fork >= builderapi.Deneb {
		payloadType, publicationType = "ExecutionPayloadAndBlobsBundle", "SignedBlockContents"
		require.Len(t, contents.Bundle.Blobs, 2)
	}
	if fork >= builderapi.Electra {
		require.Len(t, bid.Message.Requests.Withdrawals, 1)
	}

	signedBid, blinded := wire("SignedBuilderBid", bid.In(fork), "/eth/v1/builder/header"+b.auctionPath(), nil), encoded("SignedBlindedBeaconBlock", block.Message)
	bidRoot, err := bid.Message.In(fork).Root()
	require.NoError(t, err)
	require.True(t, builderapi.Verify(b.relays[0].Key.Public, bid.Signature, bidRoot, b.network.BuilderDomain()))
	signedBid.Signed = &signing{[]byte{0, 0, 0, 1}, b.network.GenesisVersion[:], common.Hash{}, builderapi.SigningRoot(bidRoot, b.network.BuilderDomain())}
	_, domain, err := b.network.ForkAt(benchSlot)
	require.NoError(t, err)
	blinded.Signed = &signing{[]byte{0, 0, 0, 0}, b.network.Forks[0].Version[:], b.network.ValidatorsRoot, builderapi.SigningRoot(block.BlockRoot, domain)}
	// The proposer's signature must be valid for the full block too.
	published := encoded(publicationType, publication)
	published.Signed = blinded.Signed
	return []specimen{signedBid, blinded, wire(payloadType, contents.In(fork), blocks, block), published}
}

func TestOurMessagesAgreeWithLodestarsTypes(t *testing.T) {
	folder := filepath.Join(testenv.Root(), "tools", "lodestar-types")
	if _, err := os.Stat(filepath.Join(folder, "node_modules")); err != nil {
		testenv.Missing(t, "@lodestar/types is absent: run npm ci --ignore-scripts --prefix tools/lodestar-types")
	}
	var all []specimen
	for fork := builderapi.Capella; fork <= builderapi.Fulu; fork++ {
		all = append(all, specimens(t, fork)...)
	}
	compare := func() (string, error) {
		input, err := json.Marshal(all)
		require.NoError(t, err)
		node := exec.CommandContext(t.Context(), "node", filepath.Join(folder, "compare.js"))
		node.Stdin = bytes.NewReader(input)
		output, err := node.CombinedOutput()
		return fmt.Sprintf("%.3000s", output), err
	}
	output, err := compare()
	require.NoError(t, err, output)
	require.Equal(t, "16 agree\n", output)

	all[len(all)-1].Signed.Root[0]++
	output, err = compare()
	require.Error(t, err)
	require.Contains(t, output, "fulu.SignedBlindedBeaconBlock: signing root")
}
