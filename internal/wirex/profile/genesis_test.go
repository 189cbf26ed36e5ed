package profile_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/types"

	"assay/internal/wirex/fixture"
	"assay/internal/wirex/profile"
)

func written(t *testing.T, client string, genesis *fixture.Genesis) string {
	t.Helper()
	var text strings.Builder
	if err := must(profile.Catalog.Builtin(client))(t).Genesis.Write(&text, genesis); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// asGeth rearranges a client's file, and takes no header field from elsewhere.
func asGeth(t *testing.T, client string, genesis *fixture.Genesis) string {
	t.Helper()
	type object = map[string]json.RawMessage
	text := written(t, client, genesis)
	var flat object
	switch must(profile.Catalog.Builtin(client))(t).Genesis.Style {
	case "nested":
		flat = decode[object](t, lookUp(t, text, "genesis"))
		flat["config"] = json.RawMessage(lookUp(t, text, "config"))
	case "parity":
		flat = decode[object](t, lookUp(t, text, "genesis"))
		maps.Copy(flat, decode[object](t, lookUp(t, text, "genesis/seal/ethereum")))
		flat["coinbase"], flat["alloc"] = flat["author"], json.RawMessage(lookUp(t, text, "accounts"))
		flat["config"] = must(json.Marshal(genesis.Rules.ChainConfig()))(t)
	default:
		return text
	}
	return string(must(json.Marshal(flat))(t))
}

func TestGenesisFilesGiveTheTestsHash(t *testing.T) {
	for _, client := range profile.Catalog.Names() {
		for name, genesis := range must(generated())(t) {
			loaded := decode[core.Genesis](t, asGeth(t, client, genesis))
			if got, want := loaded.ToBlock().Hash(), genesis.Header.Hash(); got != want {
				t.Errorf("%s on %s: genesis %s, want %s", client, name, got, want)
			}
		}
	}
}

func TestUnusualHeaderAndAccountsSurvive(t *testing.T) {
	genesis := genesisOf(t, "Amsterdam")
	header := types.CopyHeader(genesis.Header)
	header.Coinbase, header.MixDigest, header.Nonce = common.Address{1}, common.Hash{2}, types.EncodeNonce(3)
	header.Time, header.Extra, header.BaseFee = 4, []byte{0}, big.NewInt(5)
	header.BlobGasUsed, header.ExcessBlobGas, header.SlotNumber = new(uint64(6)), new(uint64(7)), new(uint64(8))
	genesis.Header, genesis.Alloc = header, types.GenesisAlloc{
		{}:  {Balance: new(big.Int)},
		{1}: {Balance: new(big.Int).Lsh(big.NewInt(1), 255), Nonce: 1<<64 - 1, Code: []byte{0}, Storage: map[common.Hash]common.Hash{{}: {31: 1}}},
	}
	for _, client := range profile.Catalog.Names() {
		loaded := decode[core.Genesis](t, asGeth(t, client, genesis))
		if got, want := loaded.ToBlock().Hash(), genesis.Spec().ToBlock().Hash(); got != want {
			t.Errorf("%s: genesis %s, want %s", client, got, want)
		}
	}
}

func TestShapesThatClientsNeed(t *testing.T) {
	const (
		never  = `"0x3b9aca00"`
		ethash = "engine/Ethash/params/"
		blobs  = `{"timestamp":"%s","target":"%s","max":"%s","baseFeeUpdateFraction":"%s"}`
	)
	for _, test := range []struct{ client, network, path, want string }{
		{"reth", "London", "config/mergeNetsplitBlock", "1000000000"},
		{"reth", "Paris", "config/mergeNetsplitBlock", "0"},
		{"reth", "BPO2ToBPO3AtTime15k", "config/bpo2Time", "15000"},
		{"reth", "BPO2ToBPO3AtTime15k", "config/blobSchedule/bpo2/max", "32"},
		{"erigon", "Frontier", "config/mergeNetsplitBlock", ""},
		{"erigon", "Frontier", "config/terminalTotalDifficultyPassed", "true"},
		{"erigon", "Frontier", "config/terminalTotalDifficulty", "9223372036854775807"},
		{"besu", "Prague", "config/withdrawalRequestContractAddress", `"0x00000961ef480eb55e80d19ad83579a64c007002"`},
		{"besu", "Prague", "config/consolidationRequestContractAddress", `"0x0000bbddc7ce488642fb579f8b00f3a590007251"`},
		{"besu", "Prague", "config/ethash", "{}"},
		{"ethrex", "Paris", "config/depositContractAddress", `"0x00000000219ab540356cbb839cbe05303d7705fa"`},
		{"nimbus-el", "Cancun", "config/cancunTime", "0"},
		{"nimbus-el", "Cancun", "genesis/blobGasUsed", `"0x0"`},
		{"nimbus-el", "Cancun", "alloc", ""},
		{"ethereumjs", "Paris", "config/mergeForkBlock", "0"},
		{"ethereumjs", "Paris", "config/mergeNetsplitBlock", ""},
		{"nethermind", "Paris", "params/chainID", `"0x1"`},
		{"nethermind", "Paris", "params/terminalTotalDifficulty", `"0x0"`},
		{"nethermind", "Paris", "params/mergeForkIdTransition", `"0x0"`},
		{"nethermind", "Paris", "params/maxCodeSize", "24576"},
		{"nethermind", "Paris", "params/eip4895TransitionTimestamp", ""},
		{"nethermind", "Paris", "params/blobSchedule", ""},
		{"nethermind", "Paris", "genesis/seal/ethereum/nonce", `"0x0000000000000000"`},
		{"nethermind", "Paris", ethash + "blockReward", `{"0x0":"0x1bc16d674ec80000"}`},
		{"nethermind", "Frontier", "params/eip150Transition", never},
		{"nethermind", "Frontier", ethash + "homesteadTransition", never},
		{"nethermind", "BerlinToLondonAt5", "params/eip1559Transition", `"0x5"`},
		{"nethermind", "BerlinToLondonAt5", ethash + "difficultyBombDelays", `{"0x0":9000000,"0x5":700000}`},
		{"nethermind", "ShanghaiToCancunAtTime15k", "params/eip4895TransitionTimestamp", `"0x0"`},
		{"nethermind", "ShanghaiToCancunAtTime15k", "params/eip4844TransitionTimestamp", `"0x3a98"`},
		{"nethermind", "ShanghaiToCancunAtTime15k", "params/blobSchedule", fmt.Sprintf("["+blobs+"]", "0x3a98", "0x3", "0x6", "0x32f0ed")},
		{"nethermind", "Amsterdam", "params/blobSchedule", fmt.Sprintf("["+blobs+"]", "0x0", "0xe", "0x15", "0xb24b3f")},
		{"nethermind", "OsakaToBPO1AtTime15k", "params/blobSchedule",
			fmt.Sprintf("["+blobs+","+blobs+"]", "0x0", "0x6", "0x9", "0x4c6964", "0x3a98", "0xa", "0xf", "0x7f5a51")},
	} {
		if got := lookUp(t, written(t, test.client, genesisOf(t, test.network)), test.path); got != test.want {
			t.Errorf("%s on %s: %s is %s, want %s", test.client, test.network, test.path, got, test.want)
		}
	}
}
