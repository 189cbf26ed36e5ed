package builderapi

import (
	"errors"
	"fmt"
	"slices"

	apiv1 "github.com/attestantio/go-eth2-client/api/v1"
	"github.com/attestantio/go-eth2-client/spec/electra"
	"github.com/ethereum/go-ethereum/common/hexutil"
	json "github.com/go-json-experiment/json/v1"
)

// fixedSize is an SSZ container whose lists are plain concatenations.
type fixedSize[T any] interface {
	*T
	SizeSSZ() int
	MarshalSSZTo([]byte) ([]byte, error)
	UnmarshalSSZ([]byte) error
}

func decodeList[T any, P fixedSize[T]](data []byte) (list []*T, err error) {
	for item := range slices.Chunk(data, P(new(T)).SizeSSZ()) {
		list = append(list, new(T))
		if err := P(list[len(list)-1]).UnmarshalSSZ(item); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func appendList[T any, P fixedSize[T]](data []byte, list []*T) []byte {
	for _, item := range list {
		data, _ = P(item).MarshalSSZTo(data) // It was decoded or hashed before.
	}
	return data
}

// Registrations decodes a batch of them.
func Registrations(encoding Encoding, data []byte) (batch []*apiv1.SignedValidatorRegistration, err error) {
	if encoding == SSZ {
		return decodeList[apiv1.SignedValidatorRegistration](data)
	}
	if err = json.Unmarshal(data, &batch); err == nil && slices.Contains(batch, nil) {
		err = errors.New("a registration is null")
	}
	return batch, err
}

// The first byte of each request list in the Engine API, by EIP-7685.
const depositType, withdrawalType, consolidationType = 0, 1, 2

// RequestsOf takes a block's requests as the Engine API gives them.
func RequestsOf(lists [][]byte) (_ *electra.ExecutionRequests, err error) {
	var requests electra.ExecutionRequests
	for _, list := range lists {
		switch {
		case len(list) == 0 || list[0] > consolidationType:
			err = fmt.Errorf("a request list of unknown type %.1x", list)
		case list[0] == depositType:
			requests.Deposits, err = decodeList[electra.DepositRequest](list[1:])
		case list[0] == withdrawalType:
			requests.Withdrawals, err = decodeList[electra.WithdrawalRequest](list[1:])
		default:
			requests.Consolidations, err = decodeList[electra.ConsolidationRequest](list[1:])
		}
		if err != nil {
			return nil, err
		}
	}
	return &electra.ExecutionRequests{Deposits: orEmpty(requests.Deposits), Withdrawals: orEmpty(requests.Withdrawals), Consolidations: orEmpty(requests.Consolidations)}, nil
}

// RequestLists is the inverse of RequestsOf.
func RequestLists(requests *electra.ExecutionRequests) []hexutil.Bytes {
	return slices.DeleteFunc([]hexutil.Bytes{
		appendList([]byte{depositType}, requests.Deposits),
		appendList([]byte{withdrawalType}, requests.Withdrawals),
		appendList([]byte{consolidationType}, requests.Consolidations),
	}, func(list hexutil.Bytes) bool { return len(list) == 1 })
}
