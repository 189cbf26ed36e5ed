package builderapi

import (
	"encoding/binary"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/ethereum/go-ethereum/common"
	json "github.com/go-json-experiment/json/v1"

	"assay/internal/pbs/evidence"
)

// The routes that carry messages, as patterns of http.ServeMux.
const (
	StatusRoute   = "GET /eth/v1/builder/status"
	RegisterRoute = "POST /eth/v1/builder/validators"
	HeaderRoute   = "GET /eth/v1/builder/header/{slot}/{parent}/{pubkey}"
	BlockRouteV1  = "POST /eth/v1/builder/blinded_blocks"
	BlockRouteV2  = "POST /eth/v2/builder/blinded_blocks"
)

// Serve answers on the listener until the server is closed.
func Serve(listener net.Listener, handler http.Handler) *http.Server {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(listener) }() // It fails only once it is closed.
	return server
}

// BlindedBlock decodes a submission in the fork of the slot that it names.
func (n *Network) BlindedBlock(header http.Header, data []byte) (*BlindedBlock, error) {
	slot, err := slotOf(header, data)
	if err != nil {
		return nil, err
	}
	fork, _, err := n.ForkAt(slot)
	if err != nil {
		return nil, err
	}
	body, err := RequestBody(fork, header, data)
	if err != nil {
		return nil, err
	}
	block, err := body.BlindedBlock()
	if err == nil && uint64(block.Block.Slot) != slot {
		err = errors.New("the block names two slots")
	}
	return block, err
}

func slotOf(header http.Header, data []byte) (uint64, error) {
	// In every fork the slot follows the message's offset and the signature.
	const slotOffset = 4 + 96
	if encoding, _ := EncodingOf(header); encoding == SSZ && len(data) >= slotOffset+8 {
		return binary.LittleEndian.Uint64(data[slotOffset:]), nil
	}
	var block struct{ Message struct{ Slot string } }
	if json.Unmarshal(data, &block) != nil || block.Message.Slot == "" {
		return 0, errors.New("it is no signed block")
	}
	return strconv.ParseUint(block.Message.Slot, 10, 64)
}

// Describe notes the bid in the call that it answers.
func (b *SignedBid) Describe(fork Fork, call *evidence.HeaderCall) {
	call.BlockHash, call.Value = common.Hash(b.Message.Header.BlockHash), *b.Message.Value
	call.Root, _ = b.In(fork).Root() // It was hashed when it was signed or decoded.
}
