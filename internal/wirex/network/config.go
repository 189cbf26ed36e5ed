package network

import (
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/params"
)

// NeverBlock is beyond the head of every test.
const NeverBlock = 1_000_000_000

// DepositContract is where every test network has its deposit contract.
var DepositContract = common.HexToAddress("0x00000000219ab540356cBB839Cbe05303d7705Fa")

// ChainConfig gives the rules in go-ethereum's terms.
func (r *Rules) ChainConfig() *params.ChainConfig {
	config := &params.ChainConfig{
		ChainID:                 new(big.Int).SetUint64(r.ChainID),
		HomesteadBlock:          r.block(Homestead),
		DAOForkBlock:            r.block(DAO),
		DAOForkSupport:          r.After.Includes(DAO),
		EIP150Block:             r.block(TangerineWhistle),
		EIP155Block:             r.block(SpuriousDragon),
		EIP158Block:             r.block(SpuriousDragon),
		EIP170Block:             r.block(SpuriousDragon),
		ByzantiumBlock:          r.block(Byzantium),
		ConstantinopleBlock:     r.block(Constantinople),
		PetersburgBlock:         r.block(Petersburg),
		IstanbulBlock:           r.block(Istanbul),
		MuirGlacierBlock:        r.block(MuirGlacier),
		BerlinBlock:             r.block(Berlin),
		LondonBlock:             r.block(London),
		ArrowGlacierBlock:       r.block(ArrowGlacier),
		GrayGlacierBlock:        r.block(GrayGlacier),
		TerminalTotalDifficulty: new(big.Int).SetUint64(r.TerminalDifficulty()),
		ShanghaiTime:            r.time(Shanghai),
		CancunTime:              r.time(Cancun),
		PragueTime:              r.time(Prague),
		OsakaTime:               r.time(Osaka),
		AmsterdamTime:           r.time(Amsterdam),
		BogotaTime:              r.time(Bogota),
		DepositContractAddress:  DepositContract,
		Ethash:                  new(params.EthashConfig),
	}
	if r.After == Constantinople {
		// Left unset, Petersburg would activate along with Constantinople.
		config.PetersburgBlock = big.NewInt(NeverBlock)
	}
	if r.Before.Includes(Paris) {
		config.MergeNetsplitBlock = new(big.Int)
	}
	if r.After.Includes(Cancun) {
		r.scheduleBlobs(config)
	}
	return config
}

func (r *Rules) scheduleBlobs(config *params.ChainConfig) {
	// go-ethereum takes its bpo3 slot and later ones to follow Amsterdam, and
	// refuses Osaka's Engine API calls there. A network has two schedules at
	// most, so the side branch BPO3 to BPO5 fits into the first two slots.
	first, second := BPO1, BPO2
	if r.After.Includes(BPO3) {
		first, second = min(r.Before, r.After-1), r.After
	}
	schedule := &params.BlobScheduleConfig{
		Cancun: r.blobConfig(Cancun),
		Prague: r.blobConfig(Prague),
		BPO1:   r.blobConfig(first),
		BPO2:   r.blobConfig(second),
	}
	config.BlobScheduleConfig = schedule
	config.BPO1Time, config.BPO2Time = r.time(first), r.time(second)
	if r.After == BPOIncrease || r.After == BPODecrease {
		config.BPO3Time, schedule.BPO3 = r.time(r.After), r.blobConfig(r.After)
	}
}

func (r *Rules) blobConfig(fork Fork) *params.BlobConfig {
	if !r.After.Includes(fork) {
		return nil
	}
	blobs := r.Blobs[fork]
	return &params.BlobConfig{Target: int(blobs.Target), Max: int(blobs.Max), UpdateFraction: blobs.UpdateFraction}
}

func (r *Rules) block(fork Fork) *big.Int {
	if at, active := r.Activation(fork); active {
		return new(big.Int).SetUint64(at)
	}
	return nil
}

func (r *Rules) time(fork Fork) *uint64 {
	if at, active := r.Activation(fork); active {
		return &at
	}
	return nil
}
