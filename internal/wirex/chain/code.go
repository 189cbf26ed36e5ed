package chain

import (
	"github.com/ethereum/go-ethereum/ethdb"
	"github.com/ethereum/go-ethereum/ethdb/memorydb"
)

// codeStore keeps contracts by reference. They are nearly all of the largest
// groups, and go-ethereum's own store would copy them twice.
type codeStore struct {
	ethdb.KeyValueStore
	code map[string][]byte
}

func newCodeStore() codeStore { return codeStore{memorydb.New(), map[string][]byte{}} }

func (s codeStore) Get(key []byte) ([]byte, error) {
	if code, held := s.code[string(key)]; held {
		return code, nil
	}
	return s.KeyValueStore.Get(key)
}

func (s codeStore) NewBatch() ethdb.Batch { return codeBatch{s.KeyValueStore.NewBatch(), s.code} }

type codeBatch struct {
	ethdb.Batch
	code map[string][]byte
}

func (b codeBatch) Put(key, code []byte) error {
	b.code[string(key)] = code
	return nil
}
