package mode

import (
	"context"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/common/math"

	"assay/internal/engine"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/judge"
)

// maxSlotsRead bounds the slots of one account that are read back.
const maxSlotsRead = 256

// readState reads the accounts and their slots at the latest block, and the proofs of those that exist.
func (d *Driver) readState(ctx context.Context, root common.Hash, accounts []chain.Account) {
	type number = engine.Result[math.HexOrDecimal256]
	seen := &d.Seen.State
	seen.Root = root
	for i, account := range accounts {
		seen.Accounts = append(seen.Accounts, judge.AccountReading{Want: &accounts[i]})
		var keys []common.Hash
		for _, slot := range spread(account.Slots, maxSlotsRead) {
			seen.Slots = append(seen.Slots, judge.SlotReading{Slot: engine.Slot{Address: account.Address, Key: slot.Key}, Want: slot.Value})
			keys = append(keys, slot.Key)
		}
		chunks := slices.Collect(slices.Chunk(keys, engine.MaxProofKeys))
		if len(chunks) == 0 {
			chunks = append(chunks, nil)
		}
		for _, chunk := range chunks {
			if account.Exists {
				seen.Proofs = append(seen.Proofs, judge.ProofReading{ProofQuery: engine.ProofQuery{Address: account.Address, Keys: chunk}})
			}
		}
	}
	readEach(ctx, d, "getBalance", d.API.Balances, seen.Accounts, func(r *judge.AccountReading) (common.Address, *number) { return r.Want.Address, &r.Balance })
	readEach(ctx, d, "getTransactionCount", d.API.Nonces, seen.Accounts, func(r *judge.AccountReading) (common.Address, *number) { return r.Want.Address, &r.Nonce })
	readEach(ctx, d, "getCode", d.API.Codes, seen.Accounts, func(r *judge.AccountReading) (common.Address, *engine.Result[hexutil.Bytes]) {
		return r.Want.Address, &r.Code
	})
	readEach(ctx, d, "getStorageAt", d.API.Storage, seen.Slots, func(r *judge.SlotReading) (engine.Slot, *number) { return r.Slot, &r.Result })
	readEach(ctx, d, "getProof", d.API.Proofs, seen.Proofs, func(r *judge.ProofReading) (engine.ProofQuery, *engine.Result[engine.Proof]) {
		return r.ProofQuery, &r.Result
	})
}
