package chain_test

import (
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/rlp"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"assay/internal/testenv"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/fixture/fixturetest"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func rebuild(t require.TestingT, block *chain.Block, version int) *chain.Block {
	args, err := block.Arguments(nil)
	require.NoError(t, err)
	call, err := args.Encode(version)
	require.NoError(t, err)
	args, err = call.Decode()
	require.NoError(t, err)
	rebuilt, err := chain.FromPayload(args)
	require.NoError(t, err)
	return rebuilt
}

func TestEveryValidAmsterdamHeaderRebuilds(t *testing.T) {
	archive := testenv.Shared(t, "corpus/amsterdam.tar.gz")
	index := fixture.Scan(t.Context(), []fixture.Input{{Path: archive}}, new(fixture.Selection), func(int) {})
	defer index.Close()
	require.Len(t, index.Entries, 210)
	rebuilt, withRequests := 0, 0
	for _, entry := range index.Entries {
		test, err := new(fixture.Loader).Load(entry)
		require.NoError(t, err)
		for _, authored := range test.Blocks {
			if authored.Exception != "" {
				continue
			}
			block, err := chain.FromRLP(authored.RLP, authored.AccessList)
			require.NoError(t, err)
			require.Equal(t, *authored.Hash, block.Hash)
			require.NotNil(t, block.AccessList, "%s: the access list's JSON must hash to the header's field", entry.ID)
			if *block.Header.RequestsHash != types.EmptyRequestsHash {
				withRequests++ // This format does not hold the requests that a payload needs.
				continue
			}
			require.Equal(t, block.RawHeader, rebuild(t, block, 5).RawHeader)
			rebuilt++
		}
	}
	require.Equal(t, 176, rebuilt+withRequests)
	t.Logf("%d rebuilt from a payload, %d have requests", rebuilt, withRequests)
}

func TestAPayloadIsAcceptedOnlyWithItsHash(t *testing.T) {
	authored := fixturetest.Generate("transactions[fork_Amsterdam]").Blocks[1]
	block, err := chain.FromRLP(authored.RLP, authored.AccessList)
	require.NoError(t, err)
	require.Equal(t, block.RawBody, rebuild(t, block, 5).RawBody)
	rapid.Check(t, func(t *rapid.T) {
		args, err := block.Arguments(nil)
		require.NoError(t, err)
		payload := &args.Payload
		payload.BlockAccessList, args.BeaconRoot = new(slices.Clone(*payload.BlockAccessList)), new(*args.BeaconRoot)
		fields := [][]byte{payload.StateRoot[:], payload.LogsBloom[:], args.BeaconRoot[:], *payload.BlockAccessList, payload.Withdrawals[0].Address[:]}
		for _, tx := range payload.Transactions {
			fields = append(fields, tx)
		}
		field := rapid.SampledFrom(fields).Draw(t, "field")
		field[rapid.IntRange(0, len(field)-1).Draw(t, "byte")] ^= rapid.ByteRange(1, 255).Draw(t, "flip")
		_, err = chain.FromPayload(args)
		require.ErrorContains(t, err, "not to the declared")
	})
}

// However a block is damaged, it is served exactly as written, or not at all.
func TestDamagedBlocksTravelUnchanged(t *testing.T) {
	whole := fixturetest.Generate("invalid_first_block[fork_Cancun]")
	rapid.Check(t, func(t *rapid.T) {
		damaged := slices.Clone(whole.Blocks[0].RLP)
		damaged[rapid.IntRange(0, len(damaged)-1).Draw(t, "byte")] = rapid.Byte().Draw(t, "value")
		test := *whole
		test.Blocks = []fixture.Block{{RLP: damaged, Exception: "damaged"}}
		plan, err := new(chain.Builder).Plan(&test)
		require.NoError(t, err)
		require.Equal(t, 1, len(plan.Branches)+len(plan.Omitted))
		for _, path := range plan.Branches {
			parts, err := rlp.SplitListValues(path.Sync.Invalid.RawBody)
			require.NoError(t, err)
			served, err := rlp.MergeListValues(append([][]byte{path.Sync.Invalid.RawHeader}, parts...))
			require.NoError(t, err)
			require.Equal(t, damaged, served)
		}
	})
}

func emptyBlock(t require.TestingT, parent *types.Header, salt int, change func(*types.Header)) (*types.Header, fixture.Block) {
	header := types.CopyHeader(parent)
	header.ParentHash, header.Number, header.Time = parent.Hash(), new(big.Int).Add(parent.Number, common.Big1), parent.Time+1
	header.Coinbase = common.Address{byte(salt)}
	change(header)
	encoded, err := rlp.EncodeToBytes(types.NewBlockWithHeader(header).WithBody(types.Body{Withdrawals: types.Withdrawals{}}))
	require.NoError(t, err)
	return header, fixture.Block{RLP: encoded}
}

func TestEveryBlockOfATreeMustCrossTheWire(t *testing.T) {
	genesis := fixturetest.Generate("transactions[fork_Shanghai]").Genesis
	rapid.Check(t, func(t *rapid.T) {
		test, headers := &fixture.Test{Genesis: genesis}, []*types.Header{genesis.Header}
		tainted := map[common.Hash]bool{}
		for i := range rapid.IntRange(1, 12).Draw(t, "blocks") {
			parent := rapid.SampledFrom(headers).Draw(t, "parent")
			header, block := emptyBlock(t, parent, i, func(*types.Header) {})
			if rapid.IntRange(0, 3).Draw(t, "invalid") == 0 {
				block.Exception = "drawn"
			}
			tainted[header.Hash()] = block.Exception != "" || tainted[parent.Hash()]
			test.Blocks, headers = append(test.Blocks, block), append(headers, header)
		}
		plan, err := new(chain.Builder).Plan(test)
		require.NoError(t, err)
		below := map[common.Hash]bool{}
		for _, path := range plan.Branches {
			target := path.Sync
			require.Equal(t, chain.BuiltChild, target.Kind)
			require.Equal(t, tainted[target.Head().Header.ParentHash], target.Want == chain.WantInvalid)
			for number, block := range target.Blocks[1:] {
				require.Equal(t, target.Blocks[number].Hash, block.Header.ParentHash)
				below[block.Header.ParentHash] = true
			}
			if target.Want == chain.WantInvalid {
				require.False(t, tainted[target.LastValid().Hash])
				require.Equal(t, target.Invalid.Number() > 1, path.Ancestor != nil)
			} else {
				require.Len(t, target.Headers, len(target.Blocks)-2)
			}
		}
		require.Len(t, below, len(headers))
	})
}

func TestAChildAboveAnyInvalidHeader(t *testing.T) {
	genesis := fixturetest.Generate("transactions[fork_Osaka]").Genesis
	extreme := rapid.SampledFrom([]uint64{0, 1, 2, 4999, 1 << 32, 1<<32 + 1, math.MaxInt64, math.MaxUint64})
	rapid.Check(t, func(t *rapid.T) {
		_, block := emptyBlock(t, genesis.Header, 0, func(h *types.Header) {
			h.GasLimit, h.GasUsed, h.Time = extreme.Draw(t, "limit"), extreme.Draw(t, "used"), extreme.Draw(t, "time")
			h.ExcessBlobGas, h.BlobGasUsed = new(extreme.Draw(t, "excess")), new(extreme.Draw(t, "blob gas"))
		})
		block.Exception = "drawn"
		plan, err := new(chain.Builder).Plan(&fixture.Test{Genesis: genesis, Blocks: []fixture.Block{block}})
		require.NoError(t, err)
		target := plan.Branches[0].Sync
		require.Equal(t, target.Invalid.Header.Time == math.MaxUint64, target.Kind == chain.ByHash)
	})
}

func TestOnlyARejectionThatNeedsBodiesAsksForThem(t *testing.T) {
	for name, bodies := range map[string]int{
		"invalid_state_root[fork_Prague]":      2,
		"invalid_excess_blob_gas[fork_Cancun]": 0,
		"invalid_base_fee[fork_Cancun]":        0,
		"invalid_state_root[fork_Berlin]":      0,
	} {
		plan, err := new(chain.Builder).Plan(fixturetest.Generate(name))
		require.NoError(t, err)
		target := plan.Branches[0].Sync
		require.Len(t, target.Bodies, bodies, name)
		require.Contains(t, target.Headers, target.Invalid, name)
	}
}

func TestADiffCanDeleteAndReplace(t *testing.T) {
	whole := fixturetest.Generate("transactions[fork_Prague]")
	want, err := new(chain.Builder).Plan(whole)
	require.NoError(t, err)

	// Below the diff lie an account that it deletes, and a slot that it drops.
	base, gone := *whole.Genesis, common.Address{0xde}
	base.Alloc = types.GenesisAlloc{gone: {Balance: common.Big1}}
	for address := range whole.Post.Accounts {
		base.Alloc[address] = types.Account{Balance: common.Big1, Code: []byte{1}, Storage: map[common.Hash]common.Hash{{0xff}: {1}}}
	}
	diff := *whole
	diff.Genesis, diff.Post.IsDiff, diff.Post.Deleted = &base, true, []common.Address{gone}
	got, err := new(chain.Builder).Plan(&diff)
	require.NoError(t, err)
	require.Equal(t, want.Branches[0].Sync.Head().Hash, got.Branches[0].Sync.Head().Hash, got.Branches[0].Note)
}

func TestASecondBrokenRuleIsAllowedOnlyBesideTheDeclaredOne(t *testing.T) {
	for declared, allowed := range map[string]string{
		"TransactionException.GAS_ALLOWANCE_EXCEEDED": "TransactionException.GAS_ALLOWANCE_EXCEEDED|TransactionException.INSUFFICIENT_MAX_FEE_PER_GAS",
		"BlockException.INVALID_STATE_ROOT":           "BlockException.INVALID_STATE_ROOT",
	} {
		f := fixturetest.New("transactions[fork_Cancun]", fixture.Blocks)
		encoded, err := f.FirstBlockWith(func(h *types.Header) { h.GasLimit, h.BaseFee = 21_000, big.NewInt(math.MaxInt64) })
		require.NoError(t, err)
		f.Test.Blocks = []fixture.Block{{RLP: encoded, Exception: declared}}
		plan, err := new(chain.Builder).Plan(f.Test)
		require.NoError(t, err)
		require.Equal(t, allowed, plan.Branches[0].Sync.Invalid.Exception)
	}
}
