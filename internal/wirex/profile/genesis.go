package profile

import (
	"errors"
	"fmt"
	"io"
	"maps"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"assay/internal/wirex/fixture"
	"assay/internal/wirex/network"
)

// GenesisFormat says how a client wants its genesis file.
type GenesisFormat struct {
	// Style is "geth" (the default), "nested" for the header and accounts below
	// a key of their own, or "parity" for a chainspec.
	Style string `yaml:"style"`
	// Rename changes keys of go-ethereum's chain config. An empty name drops one.
	Rename map[string]string `yaml:"rename"`
	// Config adds keys to it, or to a chainspec's params, each value as JSON text.
	Config map[string]string `yaml:"config"`
	// PreMergeConfig adds keys on networks that never merge.
	PreMergeConfig map[string]string `yaml:"pre_merge_config"`
	// Transitions lists what each fork turns on in a chainspec, such as eip1559.
	Transitions map[Fork][]string `yaml:"transitions"`
}

const (
	gethStyle   = "geth"
	nestedStyle = "nested"
	parityStyle = "parity"
)

func (f *GenesisFormat) check() error {
	switch f.Style {
	case "", gethStyle, nestedStyle:
		if len(f.Transitions) > 0 {
			return errors.New(`"transitions" needs the genesis style parity`)
		}
	case parityStyle:
		if len(f.Transitions) == 0 || len(f.Rename) > 0 {
			return errors.New(`the genesis style parity needs "transitions", and takes no "rename"`)
		}
	default:
		return fmt.Errorf("unknown genesis style %q: use %s, %s or %s", f.Style, gethStyle, nestedStyle, parityStyle)
	}
	for _, added := range []map[string]string{f.Config, f.PreMergeConfig} {
		for key, value := range added {
			if !jsontext.Value(value).IsValid() {
				return fmt.Errorf("the genesis config key %q is not JSON: %s", key, value)
			}
		}
	}
	return nil
}

// sharedHeader is the fields that every style of genesis file spells alike.
type sharedHeader struct {
	ParentHash    common.Hash     `json:"parentHash"`
	Difficulty    *hexutil.Big    `json:"difficulty"`
	GasLimit      hexutil.Uint64  `json:"gasLimit"`
	Timestamp     hexutil.Uint64  `json:"timestamp"`
	ExtraData     hexutil.Bytes   `json:"extraData"`
	BaseFee       *hexutil.Big    `json:"baseFeePerGas,omitzero"`
	BlobGasUsed   *hexutil.Uint64 `json:"blobGasUsed,omitzero"`
	ExcessBlobGas *hexutil.Uint64 `json:"excessBlobGas,omitzero"`
	BeaconRoot    *common.Hash    `json:"parentBeaconBlockRoot,omitzero"`
	SlotNumber    *hexutil.Uint64 `json:"slotNumber,omitzero"`
}

// GenesisBlock is the header and accounts of a genesis file, as go-ethereum and
// Hive's wrappers spell them. Addresses have no 0x, which some wrappers add.
type GenesisBlock struct {
	sharedHeader
	Coinbase     common.Address   `json:"coinbase"`
	Number       hexutil.Uint64   `json:"number"`
	GasUsed      hexutil.Uint64   `json:"gasUsed"`
	MixHash      common.Hash      `json:"mixHash"`
	Nonce        types.BlockNonce `json:"nonce"`
	RequestsHash *common.Hash     `json:"requestsHash,omitzero"`

	Alloc map[common.UnprefixedAddress]GenesisAccount `json:"alloc"`
}

// GenesisAccount has storage keys and values of 32 bytes, which every client takes.
type GenesisAccount struct {
	Balance *hexutil.Big                `json:"balance"`
	Nonce   hexutil.Uint64              `json:"nonce"`
	Code    hexutil.Bytes               `json:"code"`
	Storage map[common.Hash]common.Hash `json:"storage"`
}

// NewGenesisBlock shares its code and storage with genesis.
func NewGenesisBlock(genesis *fixture.Genesis) *GenesisBlock {
	header := genesis.Header
	block := &GenesisBlock{
		sharedHeader: sharedHeader{
			ParentHash:    header.ParentHash,
			Difficulty:    (*hexutil.Big)(header.Difficulty),
			GasLimit:      hexutil.Uint64(header.GasLimit),
			Timestamp:     hexutil.Uint64(header.Time),
			ExtraData:     header.Extra,
			BaseFee:       (*hexutil.Big)(header.BaseFee),
			BlobGasUsed:   (*hexutil.Uint64)(header.BlobGasUsed),
			ExcessBlobGas: (*hexutil.Uint64)(header.ExcessBlobGas),
			BeaconRoot:    header.ParentBeaconRoot,
			SlotNumber:    (*hexutil.Uint64)(header.SlotNumber),
		},
		Coinbase:     header.Coinbase,
		GasUsed:      hexutil.Uint64(header.GasUsed),
		MixHash:      header.MixDigest,
		Nonce:        header.Nonce,
		RequestsHash: header.RequestsHash,
		Alloc:        make(map[common.UnprefixedAddress]GenesisAccount, len(genesis.Alloc)),
	}
	for address, account := range genesis.Alloc {
		block.Alloc[common.UnprefixedAddress(address)] = GenesisAccount{
			Balance: (*hexutil.Big)(account.Balance),
			Nonce:   hexutil.Uint64(account.Nonce),
			Code:    account.Code,
			Storage: account.Storage,
		}
	}
	return block
}

// chainConfig is a config whose keys a profile can change.
type chainConfig map[string]jsontext.Value

// Write streams the genesis file.
func (f *GenesisFormat) Write(w io.Writer, genesis *fixture.Genesis) error {
	if f.Style == parityStyle {
		return json.MarshalWrite(w, f.chainspec(genesis), json.Deterministic(true))
	}
	config, err := f.config(genesis.Rules)
	if err != nil {
		return err
	}
	if f.Style == nestedStyle {
		return json.MarshalWrite(w, struct {
			Config  chainConfig   `json:"config"`
			Genesis *GenesisBlock `json:"genesis"`
		}{config, NewGenesisBlock(genesis)}, json.Deterministic(true))
	}
	return json.MarshalWrite(w, struct {
		Config chainConfig `json:"config"`
		*GenesisBlock
	}{config, NewGenesisBlock(genesis)}, json.Deterministic(true))
}

func (f *GenesisFormat) config(rules *network.Rules) (chainConfig, error) {
	text, err := jsonv1.Marshal(rules.ChainConfig())
	if err != nil {
		return nil, err
	}
	var config chainConfig
	if err := json.Unmarshal(text, &config); err != nil {
		return nil, err
	}
	for old, name := range f.Rename {
		if value, set := config[old]; set && name != "" {
			config[name] = value
		}
		delete(config, old)
	}
	f.addKeys(config, rules)
	return config, nil
}

func (f *GenesisFormat) addKeys(config chainConfig, rules *network.Rules) {
	texts := maps.Collect(maps.All(f.Config))
	if !rules.After.Includes(network.Paris) {
		maps.Copy(texts, f.PreMergeConfig)
	}
	for key, text := range texts {
		config[key] = jsontext.Value(text)
	}
}
