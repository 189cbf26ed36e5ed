package builder

import (
	"crypto/ecdsa"
	"encoding/binary"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/crypto/kzg4844"
	"github.com/ethereum/go-ethereum/params"
	"github.com/holiman/uint256"
	blst "github.com/supranational/blst/bindings/go"

	"assay/internal/pbs/builderapi"
)

// Stream is the transactions of a dev chain: for each slot some transfers, from
// Deneb on up to two blobs, and from Electra on now and then a withdrawal request.
type Stream struct {
	ChainID *big.Int
	// Key is a funded account that sends nothing else.
	Key *ecdsa.PrivateKey
}

// Sender is the account of the stream's key.
func (s *Stream) Sender() common.Address { return crypto.PubkeyToAddress(s.Key.PublicKey) }

// For gives a slot's transactions, the same each time.
func (s *Stream) For(slot uint64, fork builderapi.Fork, nonce uint64) []*types.Transaction {
	const tip, feeCap, callGas = params.GWei, 100 * params.GWei, 200_000
	var transactions []*types.Transaction
	sign := func(data types.TxData) {
		transactions, nonce = append(transactions, types.MustSignNewTx(s.Key, types.LatestSignerForChainID(s.ChainID), data)), nonce+1
	}
	send := func(to common.Address, wei int64, data []byte) {
		sign(&types.DynamicFeeTx{ChainID: s.ChainID, Nonce: nonce, GasTipCap: big.NewInt(tip), GasFeeCap: big.NewInt(feeCap), Gas: callGas, To: &to, Value: big.NewInt(wei), Data: data})
	}
	for i := range 1 + slot%5 {
		send(common.Address{0xaa, byte(i)}, 1, nil)
	}
	if fork >= builderapi.Electra && slot%4 == 0 {
		// It names a validator by 48 bytes, and an amount by 8. The value is above the contract's fee.
		send(params.WithdrawalQueueAddress, params.GWei, binary.BigEndian.AppendUint64(slices.Repeat([]byte{0xbb}, 48), slot))
	}
	if blobs := slot % 3; fork >= builderapi.Deneb && blobs > 0 {
		sidecar := Blobs(fork, 3*slot, blobs)
		sign(&types.BlobTx{
			ChainID: uint256.MustFromBig(s.ChainID), Nonce: nonce, GasTipCap: uint256.NewInt(tip), GasFeeCap: uint256.NewInt(feeCap), Gas: params.TxGas,
			BlobFeeCap: uint256.NewInt(feeCap), BlobHashes: sidecar.BlobHashes(), Sidecar: sidecar,
		})
	}
	return transactions
}

// Blobs gives valid blobs with their commitments and proofs. Each number, from 1 on, gives another.
func Blobs(fork builderapi.Fork, firstNumber, count uint64) *types.BlobTxSidecar {
	sidecar := newSidecar(fork)
	for i := range count {
		addBlob(sidecar, firstNumber+i, proofsPerBlob(fork))
	}
	return sidecar
}

// addBlob adds a blob whose field elements are all one number. Its polynomial is
// constant, so its commitment is that multiple of the generator, and each of its
// proofs the point at infinity. Any other blob would take the trusted set-up,
// which costs two seconds to load, and a third of a slot for its cell proofs.
func addBlob(sidecar *types.BlobTxSidecar, number uint64, proofs int) {
	element := uint256.NewInt(number).Bytes32()
	commitment := new(blst.P1Affine).From(new(blst.SecretKey).FromBEndian(element[:])).Compress()
	infinity := kzg4844.Proof(new(blst.P1Affine).Compress())
	sidecar.Blobs = append(sidecar.Blobs, kzg4844.Blob(slices.Repeat(element[:], params.BlobTxFieldElementsPerBlob)))
	sidecar.Commitments = append(sidecar.Commitments, kzg4844.Commitment(commitment))
	sidecar.Proofs = append(sidecar.Proofs, slices.Repeat([]kzg4844.Proof{infinity}, proofs)...)
}
