// Package chain turns a test into raw blocks to serve, and says what to
// announce and what to want for each of its chains.
package chain

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/rlp"
	"github.com/ethereum/go-ethereum/trie"

	"assay/internal/devp2p"
	"assay/internal/each"
	"assay/internal/engine"
)

// Block is a block to serve, and what the fixture says of it.
type Block struct {
	devp2p.Block
	// Exception says why the block is invalid. It is empty for a valid one.
	Exception string

	// call is the fixture's own way to announce the block, if it has one.
	call *engine.NewPayload
}

// OnWire gives the blocks as a peer takes them.
func OnWire(blocks []*Block) []*devp2p.Block {
	return each.Map(blocks, func(block *Block) *devp2p.Block { return &block.Block })
}

// rawBody is a block's body with each item left encoded.
type rawBody struct {
	Transactions []rlp.RawValue
	Uncles       rlp.RawValue
	Withdrawals  []rlp.RawValue `rlp:"optional"`
}

// assemble encodes a block that we have in parts.
func assemble(header *types.Header, body *rawBody, accessList []byte) (*Block, error) {
	rawHeader, err := rlp.EncodeToBytes(header)
	if err != nil {
		return nil, err
	}
	return newBlock(header, rawHeader, mustEncode(body), accessList), nil
}

func assembleEmpty(header *types.Header, accessList []byte) (*Block, error) {
	body := &rawBody{Uncles: rlp.EmptyList}
	if header.WithdrawalsHash != nil {
		body.Withdrawals = []rlp.RawValue{}
	}
	return assemble(header, body, accessList)
}

func newBlock(header *types.Header, rawHeader, body, accessList []byte) *Block {
	block := &Block{Block: devp2p.Block{Hash: crypto.Keccak256Hash(rawHeader), Header: header, RawHeader: rawHeader, RawBody: body}}
	// An honest peer holds no list that contradicts its block.
	if committed := header.BlockAccessListHash; committed != nil && *committed == crypto.Keccak256Hash(accessList) {
		block.AccessList = accessList
	}
	return block
}

// FromRLP splits an encoded block without changing a byte of its parts.
func FromRLP(encoded, accessList []byte) (*Block, error) {
	if _, rest, err := rlp.SplitList(encoded); err != nil || len(rest) > 0 {
		return nil, errors.New("its RLP is not one list")
	}
	parts, err := rlp.SplitListValues(encoded)
	if err != nil || len(parts) == 0 {
		return nil, errors.New("its RLP is not a header and a body")
	}
	header := new(types.Header)
	if err := rlp.DecodeBytes(parts[0], header); err != nil {
		return nil, fmt.Errorf("its header does not decode: %w", err)
	}
	body, err := rlp.MergeListValues(parts[1:])
	if err != nil {
		return nil, err
	}
	block := newBlock(header, parts[0], body, accessList)
	return block, block.checkBody()
}

// checkBody makes the checks by which a client ties a body to its header. It
// drops a body that fails them, and never gets to judge the block.
func (b *Block) checkBody() error {
	var body rawBody
	if err := rlp.DecodeBytes(b.RawBody, &body); err != nil {
		return fmt.Errorf("its body does not decode: %w", err)
	}
	committed := b.Header.WithdrawalsHash
	switch {
	case trieRoot(transactionEncodings(body.Transactions)) != b.Header.TxHash:
		return errors.New("its transactions do not match its header")
	case crypto.Keccak256Hash(body.Uncles) != b.Header.UncleHash:
		return errors.New("its ommers do not match its header")
	case (committed == nil) != (body.Withdrawals == nil), committed != nil && *committed != trieRoot(body.Withdrawals):
		return errors.New("its withdrawals do not match its header")
	}
	return nil
}

// checkDecodable makes sure that a client can read the block's transactions.
func (b *Block) checkDecodable() error {
	body, err := b.Body()
	if err != nil {
		return fmt.Errorf("its body does not decode: %w", err)
	}
	if slices.ContainsFunc(body.Transactions, func(tx *types.Transaction) bool { return tx.BlobTxSidecar() != nil }) {
		return errors.New("its body has a transaction in the pool's encoding, with its blobs")
	}
	return nil
}

// transactionEncodings unwraps typed transactions, which a body holds as strings.
func transactionEncodings(items []rlp.RawValue) []rlp.RawValue {
	encodings := slices.Clone(items)
	for i, item := range items {
		if content, _, err := rlp.SplitString(item); err == nil {
			encodings[i] = content
		}
	}
	return encodings
}

type encodedList []rlp.RawValue

func (l encodedList) Len() int                           { return len(l) }
func (l encodedList) EncodeIndex(i int, w *bytes.Buffer) { w.Write(l[i]) }

func trieRoot(items []rlp.RawValue) common.Hash {
	return types.DeriveSha(encodedList(items), trie.NewStackTrie(nil))
}
