package devp2p

import (
	"fmt"
	"sync"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/rlp"
)

// Block is a block as it crosses the wire.
type Block struct {
	Hash      common.Hash
	Header    *types.Header
	RawHeader []byte
	RawBody   []byte
	// AccessList is nil unless the block's header commits to it.
	AccessList []byte
}

// Number is the block's height.
func (b *Block) Number() uint64 { return b.Header.Number.Uint64() }

// Body decodes RawBody. That fails only for an invalid block.
func (b *Block) Body() (body types.Body, err error) {
	err = rlp.DecodeBytes(b.RawBody, &body)
	return body, err
}

func (b *Block) String() string { return fmt.Sprintf("#%d %s", b.Number(), b.Hash.TerminalString()) }

// Store holds the chains that a peer serves, and what it has served of them. The
// zero value is empty, and it is safe for concurrent use.
type Store struct {
	mu        sync.Mutex
	canonical []*Block
	// blocks has every chain so far: a client keeps asking for the chain that it
	// was syncing when a test ended.
	blocks map[common.Hash]*storedBlock
	size   int
}

type storedBlock struct {
	*Block
	// chain is the newest chain that has the block.
	chain                    []*Block
	headerServed, bodyServed bool
}

// SetCanonical takes a chain, genesis first.
func (s *Store) SetCanonical(chain []*Block) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.canonical = chain; s.blocks == nil {
		s.blocks = map[common.Hash]*storedBlock{}
	}
	for _, block := range chain {
		if s.blocks[block.Hash] == nil {
			s.blocks[block.Hash] = &storedBlock{Block: block}
			s.size += len(block.RawHeader) + len(block.RawBody) + len(block.AccessList)
		}
		s.blocks[block.Hash].chain = chain
	}
}

// Canonical is the chain that was set last.
func (s *Store) Canonical() []*Block {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.canonical
}

// Size is the number of bytes in all blocks.
func (s *Store) Size() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.size
}

// Served says what has been written to the client of a block, in any test.
func (s *Store) Served(hash common.Hash) (header, body bool) {
	stored := s.lookUp(hash)
	return stored.headerServed, stored.bodyServed
}

// lookUp gives a nil Block for an unknown hash.
func (s *Store) lookUp(hash common.Hash) storedBlock {
	s.mu.Lock()
	defer s.mu.Unlock()
	if stored := s.blocks[hash]; stored != nil {
		return *stored
	}
	return storedBlock{}
}

func (s *Store) markServed(reply *Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, block := range reply.Headers {
		s.blocks[block.Hash].headerServed = true
	}
	for _, block := range reply.Bodies {
		s.blocks[block.Hash].bodyServed = true
	}
}
