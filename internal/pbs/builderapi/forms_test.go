package builderapi

import (
	"reflect"
	"testing"

	electraapi "github.com/attestantio/go-eth2-client/api/v1/electra"
	"github.com/attestantio/go-eth2-client/spec/altair"
	"github.com/attestantio/go-eth2-client/spec/phase0"
	gethengine "github.com/ethereum/go-ethereum/beacon/engine"
	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"
	"github.com/stretchr/testify/require"
)

// setEveryField gives each field a value of its own that is not zero, so that
// one that a conversion drops or swaps changes the root.
func setEveryField(value reflect.Value, name string, counter *uint8) {
	*counter = *counter%250 + 1
	switch value.Kind() {
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		setEveryField(value.Elem(), name, counter)
	case reflect.Struct:
		for field, target := range value.Fields() {
			setEveryField(target, field.Name, counter)
		}
	case reflect.Array:
		setEveryField(value.Index(0), "", counter)
	case reflect.Slice:
		lengths := map[string]int{"BlockHash": 32, "WithdrawalCredentials": 32, "SyncCommitteeBits": 64, "CommitteeBits": 8, "Proof": 33, "proofItem": 32}
		length := max(lengths[name], 1)
		value.Set(reflect.MakeSlice(value.Type(), length, length))
		for i := range length {
			setEveryField(value.Index(i), map[string]string{"Proof": "proofItem"}[name], counter)
		}
	default:
		value.SetUint(uint64(*counter))
	}
}

func filled[T any]() *T {
	value := new(T)
	setEveryField(reflect.ValueOf(value).Elem(), "", new(uint8))
	return value
}

// requireNoZeroField stops at lists, whose items no conversion looks into.
func requireNoZeroField(t *testing.T, value reflect.Value, path string) {
	t.Helper()
	require.False(t, value.IsZero() || (value.Kind() == reflect.Slice && value.Len() == 0), "%s was dropped", path)
	if value = reflect.Indirect(value); value.Kind() == reflect.Struct {
		for field, member := range value.Fields() {
			requireNoZeroField(t, member, path+"."+field.Name)
		}
	}
}

func bodyOf(t *testing.T, message Message, encoding Encoding) Body {
	t.Helper()
	data, err := message.Encode(encoding)
	require.NoError(t, err)
	require.NotContains(t, string(data), "null")
	return Body{message.Fork, encoding, data}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func eachForm(t *testing.T, test func(t *testing.T, fork Fork, encoding Encoding)) {
	t.Helper()
	require.Len(t, ForkNames, int(endOfForks-Capella))
	for fork := Capella; fork < endOfForks; fork++ {
		for name, encoding := range map[string]Encoding{"json": JSON, "ssz": SSZ} {
			t.Run(fork.String()+"/"+name, func(t *testing.T) { test(t, fork, encoding) })
		}
	}
}

// passThrough takes a block the whole way from the proposer to the beacon node.
func passThrough(t *testing.T, block *BlindedBlock, contents *Contents, encoding Encoding) (publication Message) {
	t.Helper()
	submitted := must(bodyOf(t, block.Message, encoding).BlindedBlock())
	served := must(bodyOf(t, contents.In(block.Fork), encoding).Contents())
	require.Equal(t, must(contents.In(block.Fork).Root()), must(served.In(block.Fork).Root()))
	require.True(t, submitted.Matches(served))

	full, publication := submitted.Unblind(served)
	require.Equal(t, must(block.Root()), must(full.Root()), "a blinded block has the root of the full one")
	for _, encoding := range []Encoding{JSON, SSZ} {
		published := must(bodyOf(t, publication, encoding).Publication())
		require.Equal(t, must(publication.Root()), must(published.Root()))
		require.True(t, submitted.Matches(published.Contents))
	}
	return publication
}

func TestNoForkDropsAField(t *testing.T) {
	eachForm(t, func(t *testing.T, fork Fork, encoding Encoding) {
		t.Helper()
		contents, bid, block := filled[Contents](), filled[SignedBid](), filled[electraapi.BlindedBeaconBlock]()
		bid.Message.Header = must(contents.Header())
		decoded := must(bodyOf(t, bid.In(fork), encoding).Bid())
		require.Equal(t, must(bid.In(fork).Root()), must(decoded.In(fork).Root()))
		requireNoZeroField(t, reflect.ValueOf(decoded.In(fork).form), "bid")

		block.Body.ExecutionPayloadHeader, block.Body.BlobKZGCommitments = bid.Message.Header, contents.Bundle.Commitments
		blinded := must(NewBlindedBlock(fork, block, InteropKey(0), Domain{}))
		requireNoZeroField(t, reflect.ValueOf(passThrough(t, blinded, contents, encoding).form), "publication")
	})
}

func TestAnEmptyListIsNeverNull(t *testing.T) {
	eachForm(t, func(t *testing.T, fork Fork, encoding Encoding) {
		t.Helper()
		contents := must(ContentsOf(&gethengine.ExecutionPayloadEnvelope{ExecutionPayload: &gethengine.ExecutableData{BaseFeePerGas: common.Big1}}))
		bid := &SignedBid{Message: &Bid{Header: must(contents.Header()), Commitments: contents.Bundle.Commitments, Requests: must(RequestsOf(nil)), Value: uint256.NewInt(1)}}
		bid = must(bodyOf(t, bid.In(fork), encoding).Bid())
		block := must(NewBlindedBlock(fork, &electraapi.BlindedBeaconBlock{Body: &electraapi.BlindedBeaconBlockBody{
			ETH1Data: filled[phase0.ETH1Data](), SyncAggregate: filled[altair.SyncAggregate](),
			ExecutionPayloadHeader: bid.Message.Header, BlobKZGCommitments: bid.Message.Commitments, ExecutionRequests: bid.Message.Requests,
		}}, InteropKey(0), Domain{}))
		bodyOf(t, block.Message, JSON)
		passThrough(t, block, contents, encoding)
	})
}

func TestAMessageThatLacksAPartIsRefused(t *testing.T) {
	for fork := Capella; fork < endOfForks; fork++ {
		for _, text := range []string{`null`, `{}`, `{"message":null}`, `{"message":{"value":"1"}}`, `{"message":{"slot":"1","body":null}}`, `{"signed_block":null}`} {
			body := Body{fork, JSON, []byte(text)}
			_, bidErr := body.Bid()
			_, blockErr := body.BlindedBlock()
			_, contentsErr := body.Contents()
			_, publicationErr := body.Publication()
			require.NotContains(t, []error{bidErr, blockErr, contentsErr, publicationErr}, nil, "%s: %s", fork, text)
		}
	}
}
