package suite

import (
	"bytes"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/params"

	"assay/internal/wirex/network"
)

var (
	// scriptCode runs its input as init code, and then as its own code whatever that
	// returns. So one contract can be made to store anything, or to destroy itself.
	scriptCode = copyInput().
			Push(0).Push(0).Push(0).Push(0).Op(vm.NUMBER, vm.CALLDATASIZE).Push(0).Push(0).Op(vm.CREATE2, vm.GAS, vm.DELEGATECALL).Bytes()

	// factoryCode runs its input as init code, with a salt from the call's value.
	factoryCode = copyInput().Op(vm.CALLVALUE, vm.CALLDATASIZE).Push(0).Push(0).Op(vm.CREATE2).Bytes()
	// factory is the sender's first contract.
	factory = crypto.CreateAddress(sender.address, 0)
)

const stateGas = 40_000_000

func deploying(code []byte) []byte { return program.New().ReturnViaCodeCopy(code).Bytes() }

// deployScripted has the factory make a contract with scriptCode. Its address depends only on the number.
func (b *block) deployScripted(number int64) { b.call(factory, number, callGas, deploying(scriptCode)) }

// deployDistinct makes contracts that each have a code of their own, so that a snap sync asks for several codes at once.
func (b *block) deployDistinct(count int) {
	code := program.New()
	for i := range count {
		code.Create2(deploying(program.New().Push(i).Bytes()), 0).Op(vm.POP)
	}
	b.create(code)
}

// deployNeighbours makes two contracts that have the same code and storage, and lie next to
// each other in the state trie. A snap sync then meets both in one reply.
func (b *block) deployNeighbours() {
	initCode := storing(0, 2, 10).ReturnViaCodeCopy([]byte("neighbour")).Bytes()
	creator, initHash := crypto.CreateAddress(sender.address, b.nonce()), crypto.Keccak256(initCode)
	saltOf := map[[2]byte]int64{}
	for salt := int64(1); ; salt++ {
		prefix := [2]byte(crypto.Keccak256(crypto.CreateAddress2(creator, common.BigToHash(big.NewInt(salt)), initHash).Bytes()))
		if other := saltOf[prefix]; other != 0 {
			b.create(program.New().Create2(initCode, big.NewInt(other)).Create2(initCode, big.NewInt(salt)))
			return
		}
		saltOf[prefix] = salt
	}
}

func (b *block) create(initCode *program.Program) {
	tx := b.legacyTx(nil, initCode.Bytes())
	tx.Gas = stateGas
	b.send(tx)
}

// runIn runs code as the contract of that number.
func (b *block) runIn(number int64, code *program.Program) {
	address := crypto.CreateAddress2(factory, common.BigToHash(big.NewInt(number)), crypto.Keccak256(deploying(scriptCode)))
	b.call(address, 0, stateGas, deploying(code.Bytes()))
}

// storing fills slots with short and full values by turns. A seed of zero clears them.
func storing(first, count int, seed byte) *program.Program {
	code := program.New()
	for slot := first; slot < first+count; slot++ {
		code.Sstore(slot, bytes.Repeat([]byte{seed}, 1+slot%2*31))
	}
	return code
}

// The contracts of changingState.
const (
	large = iota
	twin
	otherTwin
	emptied
	filledLater
	neverFilled
	destroyed
	recreated
	madeLater
)

// changingState builds a state in block 1, and changes it in every way in the next two.
func changingState(b *block) {
	const largeSlots, accounts, distinctCodes = 200, 40, 24
	for i := range accounts {
		b.withdraw(common.Address{0xac, byte(b.number), byte(i)}, uint64(1+i))
	}
	switch b.number {
	case 1:
		b.send(b.legacyTx(nil, deploying(factoryCode)))
		for number := range int64(madeLater) {
			b.deployScripted(number)
		}
		b.runIn(large, storing(0, largeSlots, 1))
		for number, slots := range []int{twin: 3, otherTwin: 3, emptied: 4, destroyed: 1, recreated: 2} {
			if slots > 0 {
				b.runIn(int64(number), storing(0, slots, 2))
			}
		}
		b.deployDistinct(distinctCodes)
		b.deployNeighbours()
		b.create(program.New().Push(1).Push(0).Op(vm.MSTORE).Return(0, params.MaxCodeSize))
	case 2:
		b.runIn(large, storing(0, 20, 3).Append(storing(20, 40, 0).Bytes()).Append(storing(largeSlots, 20, 4).Bytes()))
		b.runIn(emptied, storing(0, 4, 0))
		b.runIn(filledLater, storing(0, 1, 5))
		// From Cancun on, these only give their balances away.
		b.runIn(destroyed, program.New().Selfdestruct(recipient))
		b.runIn(recreated, program.New().Selfdestruct(recipient))
		everything(b)
	default:
		b.deployScripted(recreated)
		b.runIn(recreated, storing(1, 3, 6))
		b.deployScripted(madeLater)
		b.runIn(madeLater, storing(0, 2, 7))
		b.send(b.legacyTx(nil, storing(0, 2, 8).ReturnViaCodeCopy([]byte{byte(vm.NUMBER)}).Bytes()))
		b.send(b.legacyTx(nil, storing(0, 2, 9).Selfdestruct(recipient).Bytes()))
		if b.fork.Includes(network.Prague) {
			b.send(b.setCodeTx(common.Address{})) // This clears the delegation, and leaves its storage.
		}
	}
}
