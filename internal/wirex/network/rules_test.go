package network

import (
	"math/big"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/consensus/misc/eip4844"
	"github.com/ethereum/go-ethereum/params"
	"github.com/ethereum/go-ethereum/tests"
	"github.com/stretchr/testify/require"
)

// go-ethereum's own test runner has a table of networks, made by other hands.
func TestRulesAgreeWithGoEthereum(t *testing.T) {
	for name, theirs := range tests.Forks {
		rules, err := Parse(name)
		if err != nil {
			require.NotRegexp(t, "Cancun|Osaka|BPO|At5", name)
			continue
		}
		if name == "ByzantiumToConstantinopleAt5" {
			continue // Their entry turns Petersburg on too, which the name does not say.
		}
		ours := rules.ChainConfig()
		require.NoError(t, ours.CheckConfigForkOrder(), name)
		merged := rules.After.Includes(Paris)
		for _, at := range []uint64{0, 4, 5, 14_999, 15_000} {
			number := new(big.Int).SetUint64(min(at, 100))
			require.Equal(t, theirs.Rules(number, merged, at), ours.Rules(number, merged, at), "%s at %d", name, at)
			require.Equal(t, theirs.DAOForkSupport && theirs.IsDAOFork(number), ours.IsDAOFork(number), name)
			require.Equal(t, blobLimits(theirs, at), blobLimits(ours, at), "%s at %d", name, at)
		}
	}
}

func blobLimits(config *params.ChainConfig, at uint64) [2]int {
	return [2]int{eip4844.TargetBlobsPerBlock(config, at), eip4844.MaxBlobsPerBlock(config, at)}
}

func TestParse(t *testing.T) {
	for name, want := range map[string]Rules{
		"prague":                          {Before: Prague, After: Prague},
		"AmsterdamToBogotaAtTime15k":      {Before: Amsterdam, After: Bogota, At: 15_000},
		"AmsterdamToBPOIncreaseAtTime15k": {Before: Amsterdam, After: BPOIncrease, At: 15_000},
		"ArrowGlacierToParisAtDiffC0000":  {Before: ArrowGlacier, After: Paris, At: 0xc0000},
		"HomesteadToDaoAt5":               {Before: Homestead, After: DAO, At: 5},
	} {
		got, err := Parse(name)
		require.NoError(t, err)
		require.Equal(t, want, Rules{Before: got.Before, After: got.After, At: got.At})
		require.NoError(t, got.ChainConfig().CheckConfigForkOrder(), name)
	}
	for name := range strings.FieldsSeq("Verkle PragueToCancunAtTime15k CancunToPragueAt5 BerlinToLondonAtTime15k Prague2") {
		_, err := Parse(name)
		require.ErrorContains(t, err, "unknown network")
	}
}

func TestAmsterdamLeavesTheSideBranchOut(t *testing.T) {
	require.True(t, Amsterdam.Includes(BPO2))
	require.False(t, Amsterdam.Includes(BPO3))
	require.Equal(t, [2]int{4, 3}, [2]int{BPO5.NewPayloadVersion(), BPO5.ForkchoiceVersion()})
	require.Equal(t, [2]int{5, 4}, [2]int{BPODecrease.NewPayloadVersion(), BPODecrease.ForkchoiceVersion()})
}
