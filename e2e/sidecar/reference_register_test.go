package sidecar_test

import (
	"context"
	"encoding/binary"
	"errors"
	"net/http"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/go-json-experiment/json"

	"assay/internal/pbs/builderapi"
)

// registrationSize is that of a SignedValidatorRegistrationV1 in SSZ.
const registrationSize = 20 + 8 + 8 + 48 + 96

type registration struct {
	Message struct {
		FeeRecipient common.Address `json:"fee_recipient"`
		GasLimit     uint64         `json:"gas_limit,string"`
		Timestamp    uint64         `json:"timestamp,string"`
		Pubkey       hexutil.Bytes  `json:"pubkey"`
	} `json:"message"`
	Signature hexutil.Bytes `json:"signature"`
}

func decodeRegistrations(data []byte, encoding builderapi.Encoding) (batch []registration, _ error) {
	if encoding == builderapi.JSON {
		err := json.Unmarshal(data, &batch)
		if slices.ContainsFunc(batch, func(r registration) bool { return len(r.Message.Pubkey) != 48 || len(r.Signature) != 96 }) {
			err = errors.New("a key or a signature has the wrong length")
		}
		return batch, err
	}
	if len(data)%registrationSize != 0 {
		return nil, errors.New("it is no list of registrations")
	}
	for encoded := range slices.Chunk(data, registrationSize) {
		decoded := registration{Signature: encoded[84:]}
		decoded.Message.FeeRecipient, decoded.Message.Pubkey = common.Address(encoded), encoded[36:84]
		decoded.Message.GasLimit, decoded.Message.Timestamp = binary.LittleEndian.Uint64(encoded[20:]), binary.LittleEndian.Uint64(encoded[28:])
		batch = append(batch, decoded)
	}
	return batch, nil
}

// registerValidator sends the relays JSON, which each of them must take.
func (s *reference) registerValidator(w http.ResponseWriter, request *http.Request) {
	data, encoding, ok := s.readBody(w, request)
	if !ok {
		return
	}
	if s.has("ssz-registrations-get-400") {
		encoding = builderapi.JSON
	}
	batch, err := decodeRegistrations(data, encoding)
	if err != nil {
		refuse(w, http.StatusBadRequest, err)
		return
	}
	header := http.Header{"Content-Type": {string(builderapi.JSON)}}
	if s.has("ssz-registrations-passed-on-unread") {
		header.Set("Content-Type", string(encoding))
	} else if data, err = json.Marshal(s.alter(batch)); err != nil {
		refuse(w, http.StatusInternalServerError, err)
		return
	}
	relays := s.all
	if s.has("registrations-skip-mux-relays") {
		relays = s.relays
	}
	_, err = firstSuccess(relays, s.registerTimeout, func(ctx context.Context, to relay) (reply, error) {
		if s.has("registrations-end-with-first-success") {
			ctx = request.Context()
		}
		return s.call(ctx, http.MethodPost, to.url+"/eth/v1/builder/validators", header, data, maxBid)
	})
	if err != nil && !s.has("registrations-always-ok") {
		refuse(w, http.StatusBadGateway, err)
	}
}

// alter changes a batch only under a bug.
func (s *reference) alter(batch []registration) []registration {
	switch s.bug {
	case "last-part-of-batch-lost":
		if part := 1000; len(batch) > part {
			return batch[:(len(batch)-1)/part*part]
		}
	case "registrations-cached-by-key":
		return slices.DeleteFunc(batch, func(r registration) bool {
			_, seen := s.remembered.LoadOrStore(string(r.Message.Pubkey), nil)
			return seen
		})
	case "gas-limit-overwritten":
		for i := range batch {
			batch[i].Message.GasLimit = 30_000_000
		}
	}
	return batch
}
