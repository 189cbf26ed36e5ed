package suite

import (
	"errors"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"
	"github.com/holiman/uint256"
)

const callGas = 1_000_000

var (
	gasPrice = uint256.NewInt(10 * params.GWei)
	chainID  = uint256.NewInt(1)
)

func (b *block) nonce() uint64 { return b.state.GetNonce(sender.address) }

// These give the sender's next transaction, for a recipe to adjust and send.

func (b *block) legacyTx(to *common.Address, data []byte) *types.LegacyTx {
	return &types.LegacyTx{Nonce: b.nonce(), GasPrice: gasPrice.ToBig(), Gas: callGas, To: to, Data: data}
}

func (b *block) accessListTx() *types.AccessListTx {
	return &types.AccessListTx{
		ChainID: chainID.ToBig(), Nonce: b.nonce(), GasPrice: gasPrice.ToBig(), Gas: callGas, To: &counter,
		AccessList: types.AccessList{{Address: counter, StorageKeys: []common.Hash{{}}}},
	}
}

func (b *block) dynamicFeeTx() *types.DynamicFeeTx {
	return &types.DynamicFeeTx{ChainID: chainID.ToBig(), Nonce: b.nonce(), GasTipCap: common.Big1, GasFeeCap: gasPrice.ToBig(), Gas: callGas, To: &counter}
}

func (b *block) blobTx(blobs uint64) *types.BlobTx {
	tx := &types.BlobTx{ChainID: chainID, Nonce: b.nonce(), GasFeeCap: gasPrice, Gas: callGas, To: counter, BlobFeeCap: gasPrice}
	for i := range blobs {
		tx.BlobHashes = append(tx.BlobHashes, common.Hash{1, byte(i)})
	}
	return tx
}

// setCodeTx delegates the authority to a contract, and calls it.
func (b *block) setCodeTx(delegate common.Address) *types.SetCodeTx {
	authorization, err := types.SignSetCode(authority.key, types.SetCodeAuthorization{ChainID: *chainID, Address: delegate, Nonce: b.state.GetNonce(authority.address)})
	b.err = errors.Join(b.err, err)
	return &types.SetCodeTx{
		ChainID: chainID, Nonce: b.nonce(), GasFeeCap: gasPrice, Gas: callGas, To: authority.address, AuthList: []types.SetCodeAuthorization{authorization},
	}
}

// sign protects a legacy transaction from replay if the fork can.
func (b *block) sign(from *signer, tx types.TxData) *types.Transaction {
	scheme := types.LatestSignerForChainID(chainID.ToBig())
	if _, legacy := tx.(*types.LegacyTx); legacy {
		scheme = types.MakeSigner(b.config, b.header.Number, b.header.Time)
	}
	return types.MustSignNewTx(from.key, scheme, tx)
}

func (b *block) send(tx types.TxData) { b.sendOverlooking(tx, nil) }

func (b *block) sendOverlooking(tx types.TxData, overlook func(*core.Message)) {
	b.include(b.sign(sender, tx), sender, overlook)
}

func (b *block) call(to common.Address, value int64, gas uint64, data []byte) {
	tx := b.legacyTx(&to, data)
	tx.Value, tx.Gas = big.NewInt(value), gas
	b.send(tx)
}

// sendBlobs spreads blobs over transactions that every fork allows.
func (b *block) sendBlobs(blobs uint64) {
	for ; blobs > 0; blobs -= min(blobs, params.BlobTxMaxBlobs) {
		b.send(b.blobTx(min(blobs, params.BlobTxMaxBlobs)))
	}
}

func (b *block) withdraw(to common.Address, gwei uint64) {
	index := uint64(len(b.body.Withdrawals))
	for _, ancestor := range b.blocks {
		index += uint64(len(ancestor.Withdrawals()))
	}
	b.body.Withdrawals = append(b.body.Withdrawals, &types.Withdrawal{Index: index, Validator: uint64(b.number), Address: to, Amount: gwei})
}
