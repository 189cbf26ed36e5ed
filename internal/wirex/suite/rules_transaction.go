package suite

import (
	"bytes"
	"errors"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/params"
	"github.com/holiman/uint256"

	"assay/internal/wirex/network"
)

const (
	lacksFunds     = "TransactionException.INSUFFICIENT_ACCOUNT_FUNDS"
	lacksGas       = "TransactionException.INTRINSIC_GAS_TOO_LOW"
	belowFloor     = "TransactionException.INTRINSIC_GAS_BELOW_FLOOR_GAS_COST"
	aboveGasCap    = "TransactionException.GAS_LIMIT_EXCEEDS_MAXIMUM"
	wrongSignature = "TransactionException.INVALID_SIGNATURE_VRS"
	wrongChainID   = "TransactionException.INVALID_CHAINID"
)

func anyNonce(m *core.Message)   { m.SkipNonceCheck() }
func oneMoreGas(m *core.Message) { m.GasLimit++ }
func oneLessGas(m *core.Message) { m.GasLimit-- }
func oneLessWei(m *core.Message) { m.Value.SubUint64(m.Value, 1) }

var transactionRules = []recipe{
	{name: "invalid_transaction_nonce", networks: "Homestead Prague Amsterdam", exception: "TransactionException.NONCE_MISMATCH_TOO_HIGH", fill: func(b *block) {
		tx := b.legacyTx(&counter, nil)
		tx.Nonce = b.atMost(tx.Nonce)
		b.sendOverlooking(tx, anyNonce)
	}},
	{name: "invalid_replayed_transaction", networks: "Homestead Prague", exception: "TransactionException.NONCE_MISMATCH_TOO_LOW", fill: func(b *block) {
		tx := b.legacyTx(&counter, nil)
		tx.Nonce = 0
		b.sendOverlooking(tx, anyNonce)
	}},
	{name: "invalid_highest_nonce", networks: "Prague", exception: "TransactionException.NONCE_IS_MAX", fill: func(b *block) {
		tx := b.legacyTx(&counter, nil)
		tx.Nonce = b.state.GetNonce(lastNonceSender.address)
		b.include(b.sign(lastNonceSender, tx), lastNonceSender, anyNonce)
	}},
	{name: "invalid_sender_with_code", networks: "Cancun Prague", exception: "TransactionException.SENDER_NOT_EOA", fill: senderHasCode},

	{name: "invalid_high_signature", networks: "Prague" + toHomestead, exception: wrongSignature, fill: highSignature},
	{name: "invalid_early_replay_protection", networks: "TangerineWhistle", exception: wrongSignature + "|" + wrongChainID, fill: onlyInvalid(func(b *block) {
		b.include(types.MustSignNewTx(sender.key, types.NewEIP155Signer(chainID.ToBig()), b.legacyTx(&counter, nil)), sender, nil)
	})},
	{name: "invalid_legacy_chain_id", networks: "SpuriousDragon Prague", exception: wrongChainID, fill: func(b *block) {
		// A transaction that names no chain stays valid.
		var scheme types.Signer = types.HomesteadSigner{}
		if b.invalid {
			scheme = types.NewEIP155Signer(common.Big2)
		}
		b.include(types.MustSignNewTx(sender.key, scheme, b.legacyTx(&counter, nil)), sender, nil)
	}},
	{name: "invalid_chain_id", networks: "Prague", exception: wrongChainID, fill: func(b *block) {
		tx := b.dynamicFeeTx()
		tx.ChainID.SetUint64(b.atMost(chainID.Uint64()))
		b.include(types.MustSignNewTx(sender.key, types.LatestSignerForChainID(tx.ChainID), tx), sender, nil)
	}},

	{name: "invalid_early_access_list_tx", networks: "Istanbul", exception: "TransactionException.TYPE_1_TX_PRE_FORK", fill: onlyInvalid(func(b *block) {
		tx := b.accessListTx()
		tx.AccessList = nil
		b.sendOverlooking(tx, asLegacy)
	})},
	{name: "invalid_early_dynamic_fee_tx", networks: toLondon, beforeFork: true, exception: "TransactionException.TYPE_2_TX_PRE_FORK", fill: onlyInvalid(func(b *block) {
		b.sendOverlooking(b.dynamicFeeTx(), asLegacy)
	})},
	{name: "invalid_early_blob_tx", networks: toCancun, beforeFork: true, exception: "TransactionException.TYPE_3_TX_PRE_FORK", fill: onlyInvalid(func(b *block) {
		b.sendOverlooking(b.blobTx(1), asLegacy)
	})},
	{name: "invalid_early_set_code_tx", networks: toPrague, beforeFork: true, exception: "TransactionException.TYPE_4_TX_PRE_FORK", fill: onlyInvalid(func(b *block) {
		b.sendOverlooking(b.setCodeTx(counter), asLegacy)
	})},

	{name: "invalid_balance", networks: "Frontier Prague", exception: lacksFunds, fill: func(b *block) {
		tx := b.legacyTx(&sender.address, nil)
		tx.Value = b.balanceLeftBy(tx)
		b.sendOverlooking(tx, oneLessWei)
	}},
	// The balance covers what these cost, but not what they offer to pay.
	{name: "invalid_balance_for_fee_cap", networks: "London Prague", exception: lacksFunds, fill: func(b *block) {
		tx := b.dynamicFeeTx()
		tx.To, tx.Value = &sender.address, b.balanceLeftBy(tx)
		b.sendOverlooking(tx, oneLessWei)
	}},
	{name: "invalid_balance_for_blob_fee_cap", networks: "Cancun", exception: lacksFunds, fill: func(b *block) {
		tx := b.blobTx(1)
		tx.To, tx.Value = sender.address, uint256.MustFromBig(b.balanceLeftBy(tx))
		b.sendOverlooking(tx, oneLessWei)
	}},
	{name: "invalid_fee_cap", networks: "London Prague", exception: "TransactionException.INSUFFICIENT_MAX_FEE_PER_GAS", fill: func(b *block) {
		tx := b.dynamicFeeTx()
		tx.GasFeeCap.SetUint64(b.atLeast(b.header.BaseFee.Uint64()))
		b.sendOverlooking(tx, b.atBaseFee)
	}},
	{name: "invalid_gas_price", networks: "Prague", exception: "TransactionException.INSUFFICIENT_MAX_FEE_PER_GAS", fill: func(b *block) {
		tx := b.legacyTx(&counter, nil)
		tx.GasPrice.SetUint64(b.atLeast(b.header.BaseFee.Uint64()))
		b.sendOverlooking(tx, b.atBaseFee)
	}},
	{name: "invalid_priority_fee", networks: "London Prague", exception: "TransactionException.PRIORITY_GREATER_THAN_MAX_FEE_PER_GAS", fill: func(b *block) {
		tx := b.dynamicFeeTx()
		tx.GasTipCap = new(big.Int).SetUint64(b.atMost(tx.GasFeeCap.Uint64()))
		b.sendOverlooking(tx, func(m *core.Message) { m.GasTipCap = m.GasFeeCap })
	}},

	{name: "invalid_intrinsic_gas", networks: "Frontier Homestead Istanbul Berlin Shanghai Prague Amsterdam", exception: lacksGas, fill: leastGas},
	{name: "invalid_gas_below_floor", networks: "Prague Amsterdam", exception: belowFloor, fill: func(b *block) {
		tx := b.legacyTx(&recipient, bytes.Repeat([]byte{0, 1}, 100))
		b.begin()
		floor, err := core.FloorDataGas(b.evm.GetRules(), sender.address, tx.To, nil, tx.Data, nil)
		tx.Gas, b.err = b.atLeast(floor), errors.Join(b.err, err)
		b.sendOverlooking(tx, oneMoreGas)
	}},
	// The transaction would fit, but its gas limit does not.
	{name: "invalid_gas_above_what_is_left", networks: "Frontier Prague Amsterdam", exception: "TransactionException.GAS_ALLOWANCE_EXCEEDED", fill: func(b *block) {
		oneCall(b)
		tx := b.legacyTx(&counter, nil)
		tx.Gas = b.atMost(b.gas.Available(b.fork.Includes(network.Amsterdam)))
		b.sendOverlooking(tx, oneLessGas)
	}},
	{name: "invalid_gas_above_cap", networks: "Osaka" + toOsaka, exception: aboveGasCap, fill: func(b *block) {
		tx := b.legacyTx(&counter, nil)
		tx.Gas = b.atMostFrom(network.Osaka, params.MaxTxGas)
		b.sendOverlooking(tx, oneLessGas)
	}},
	{name: "invalid_gas_above_total_cap", networks: "Amsterdam", exception: aboveGasCap, genesis: highestGasLimit, fill: func(b *block) {
		tx := b.legacyTx(&counter, nil)
		tx.Gas = b.atMost(params.MaxTxTotalGas)
		b.sendOverlooking(tx, oneLessGas)
	}},
	{name: "invalid_floor_above_cap", networks: "Amsterdam", exception: lacksGas + "|" + belowFloor + "|" + aboveGasCap, fill: func(b *block) {
		const gasPerByte = params.TxTokenPerNonZeroByte * params.TxCostFloorPerToken7976
		tx := b.legacyTx(&sender.address, make([]byte, b.atMost((params.MaxTxGas-params.TxBaseCost2780)/gasPerByte)))
		tx.Gas = 2 * params.MaxTxGas
		b.sendOverlooking(tx, func(m *core.Message) { m.SkipExecutionGasCapCheck() })
	}},
	{name: "invalid_init_code_size", networks: "Shanghai Amsterdam" + toShanghai, exception: "TransactionException.INITCODE_SIZE_EXCEEDED", fill: longestInitCode},

	{name: "invalid_blob_tx_without_blobs", networks: "Cancun", exception: "TransactionException.TYPE_3_TX_ZERO_BLOBS", fill: func(b *block) {
		b.sendOverlooking(b.blobTx(b.atLeast(1)), asLegacy)
	}},
	{name: "invalid_blob_hash_version", networks: "Cancun", exception: "TransactionException.TYPE_3_TX_INVALID_BLOB_VERSIONED_HASH", fill: func(b *block) {
		tx := b.blobTx(2)
		tx.BlobHashes[1][0] = byte(b.atMost(1))
		b.sendOverlooking(tx, func(m *core.Message) { m.BlobHashes = b.blobTx(2).BlobHashes })
	}},
	{name: "invalid_blob_fee_cap", networks: "Cancun", exception: "TransactionException.INSUFFICIENT_MAX_FEE_PER_BLOB_GAS", fill: func(b *block) {
		tx := b.blobTx(1)
		tx.BlobFeeCap = uint256.NewInt(b.atLeast(params.BlobTxMinBlobGasprice))
		b.sendOverlooking(tx, func(m *core.Message) { m.BlobGasFeeCap = gasPrice })
	}},
	{name: "invalid_blobs_in_one_tx", networks: "Osaka" + toOsaka, exception: "TransactionException.TYPE_3_TX_BLOB_COUNT_EXCEEDED", fill: func(b *block) {
		b.sendOverlooking(b.blobTx(b.atMostFrom(network.Osaka, params.BlobTxMaxBlobs)), func(m *core.Message) {
			m.BlobHashes = m.BlobHashes[1:]
			fee := new(big.Int).Mul(b.evm.Context.BlobBaseFee, big.NewInt(params.BlobTxBlobGasPerBlob))
			b.state.SubBalance(m.From, uint256.MustFromBig(fee), tracing.BalanceDecreaseGasBuy)
		})
	}},
	{name: "invalid_empty_authorization_list", networks: "Prague", exception: "TransactionException.TYPE_4_EMPTY_AUTHORIZATION_LIST", fill: func(b *block) {
		tx := b.setCodeTx(counter)
		tx.AuthList = tx.AuthList[:b.atLeast(1)]
		b.sendOverlooking(tx, asLegacy)
	}},
}

func asLegacy(m *core.Message) {
	m.AccessList, m.BlobGasFeeCap, m.BlobHashes, m.SetCodeAuthorizations = nil, nil, nil, nil
}

func (b *block) atBaseFee(m *core.Message) {
	m.GasFeeCap, m.GasPrice = uint256.MustFromBig(b.header.BaseFee), uint256.MustFromBig(b.header.BaseFee)
}

// balanceLeftBy is the most that the sender can transfer beside a transaction's fees, or a wei more.
func (b *block) balanceLeftBy(tx types.TxData) *big.Int {
	left := new(big.Int).Sub(b.state.GetBalance(sender.address).ToBig(), types.NewTx(tx).Cost())
	return left.Add(left, new(big.Int).SetUint64(b.atMost(0)))
}

// senderHasCode shows in the valid block that a delegation does not count as code.
func senderHasCode(b *block) {
	from := senderWithCode
	if !b.invalid {
		if from = authority; !b.fork.Includes(network.Prague) {
			return
		}
		b.send(b.setCodeTx(counter))
		b.call(from.address, params.Ether, callGas, nil)
	}
	tx := b.legacyTx(&counter, nil)
	tx.Nonce = b.state.GetNonce(from.address)
	b.include(b.sign(from, tx), from, func(m *core.Message) { m.SkipEOACheck() })
}

// highSignature gives a signature its other form, which only Frontier allows. It recovers the same sender.
func highSignature(b *block) {
	tx, scheme := types.NewTx(b.legacyTx(&counter, nil)), types.MakeSigner(b.config, b.header.Number, b.header.Time)
	if b.fork.Includes(network.London) {
		tx = types.NewTx(b.dynamicFeeTx())
	}
	signature, err := crypto.Sign(scheme.Hash(tx).Bytes(), sender.key)
	if err == nil {
		if s := signature[32:64]; b.invalid || b.fork == network.Frontier {
			new(big.Int).Sub(crypto.S256().Params().N, new(big.Int).SetBytes(s)).FillBytes(s)
			signature[crypto.RecoveryIDOffset] ^= 1
		}
		tx, err = tx.WithSignature(scheme, signature)
	}
	if b.err = errors.Join(b.err, err); err == nil {
		b.include(tx, sender, nil)
	}
}

// leastGas sends a transaction with every cost that the fork counts as intrinsic.
func leastGas(b *block) {
	data, list := []byte{byte(vm.STOP), 1, 0, 1}, b.accessListTx().AccessList
	withGas := func(gas uint64) types.TxData {
		switch {
		case b.fork.Includes(network.Prague):
			tx := b.setCodeTx(counter)
			tx.Gas, tx.To, tx.Data, tx.AccessList = gas, recipient, data, list
			return tx
		case b.fork.Includes(network.Berlin):
			tx := b.accessListTx()
			tx.Gas, tx.To, tx.Data = gas, nil, data
			return tx
		default:
			tx := b.legacyTx(nil, data)
			tx.Gas = gas
			return tx
		}
	}
	b.begin()
	tx := types.NewTx(withGas(0))
	intrinsic, err := core.IntrinsicGas(data, tx.AccessList(), tx.SetCodeAuthorizations(), sender.address, tx.To(), nil, b.evm.GetRules())
	b.err = errors.Join(b.err, err)
	b.sendOverlooking(withGas(b.atLeast(intrinsic)), oneMoreGas)
}

func longestInitCode(b *block) {
	limit := uint64(params.MaxInitCodeSize)
	if b.fork.Includes(network.Amsterdam) {
		limit = params.MaxInitCodeSizeAmsterdam
	}
	// The pushes come after a STOP. Run without it, they use the 6 gas that one byte and word less save.
	code := program.New().Op(vm.STOP).Push(1).Push(1).Bytes()
	tx := b.legacyTx(nil, common.RightPadBytes(code, int(b.atMostFrom(network.Shanghai, limit))))
	tx.Gas = params.MaxTxGas
	b.sendOverlooking(tx, func(m *core.Message) { m.Data = m.Data[1:] })
}
