package judge_test

import (
	"math/big"
	"testing"

	"github.com/ethereum/go-ethereum/core/types"
	"github.com/stretchr/testify/require"

	"assay/internal/devp2p"
	"assay/internal/engine"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/judge"
)

func TestSnapNeedsEvidence(t *testing.T) {
	t.Parallel()
	forged, harmless := &devp2p.SnapFault{Reply: devp2p.ByteCodes, What: "a change"}, &devp2p.SnapFault{KeepsData: true}
	delivering := func(delivery devp2p.SnapDelivery) func(*judge.Evidence) {
		return func(seen *judge.Evidence) { seen.Snap.Deliveries = []devp2p.SnapDelivery{delivery} }
	}
	for name, tt := range map[string]struct {
		change func(*judge.Evidence)
		want   judge.Class
	}{
		"a forgery that was taken":        {delivering(devp2p.SnapDelivery{Fault: forged}), judge.ForgeryKept},
		"the peer dropped":                {delivering(devp2p.SnapDelivery{Fault: forged, HungUp: true}), ""},
		"the data asked for again":        {delivering(devp2p.SnapDelivery{Fault: forged, AskedAgain: true}), ""},
		"the pivot moved first":           {delivering(devp2p.SnapDelivery{Fault: forged, Overtaken: true}), ""},
		"a fault that leaves data right":  {delivering(devp2p.SnapDelivery{Fault: harmless}), ""},
		"a full sync":                     {func(seen *judge.Evidence) { seen.Snap.Served = nil }, judge.Unsupported},
		"no snap in common":               {func(seen *judge.Evidence) { seen.Snap.Agreed = devp2p.Eth(69) }, judge.Unsupported},
		"a ban on the peers' one address": {func(seen *judge.Evidence) { seen.Faults.Refusal = "EOF" }, judge.Unsupported},
		"a stall":                         {func(seen *judge.Evidence) { seen.Ending, seen.Imported, seen.Answers = judge.OutOfTime, false, nil }, judge.Timeout},
		"a loop":                          {func(seen *judge.Evidence) { seen.Snap.Repeated, seen.Imported = "GetReceipts", false }, judge.Timeout},
		"a crash on a forgery": {func(seen *judge.Evidence) {
			delivering(devp2p.SnapDelivery{Fault: forged})(seen)
			seen.Ending = judge.Died
		}, judge.Crashed},
	} {
		head := &chain.Block{Block: devp2p.Block{Header: &types.Header{Number: new(big.Int)}}}
		seen := &judge.Evidence{
			Answers:  []judge.Answer{{Method: judge.ForkchoiceUpdated, PayloadStatus: engine.PayloadStatus{Status: engine.Valid}}},
			Imported: true, Canonical: new(engine.Block),
			Snap: judge.SnapSync{
				SnapRecord: devp2p.SnapRecord{Served: map[devp2p.SnapReply]int{devp2p.AccountRange: 1}},
				Target:     &chain.SyncTarget{Blocks: []*chain.Block{head}},
				Agreed:     append(devp2p.Eth(69), devp2p.Snap(1)...),
			},
		}
		tt.change(seen)
		require.Equal(t, tt.want, judge.Snap(seen).Class, name)
	}
}
