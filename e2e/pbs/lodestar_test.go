package pbs_test

import (
	"bytes"
	"fmt"
	"math/big"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/e2e/e2etest"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/pbstest"
	"assay/internal/verdict"
)

// verify runs the command, and asserts its exit code.
func verify(tb testing.TB, wantExit int, format string, args ...any) *verdict.Report {
	tb.Helper()
	ran := e2etest.Exits(tb, wantExit, "assay", strings.Fields("verify --json "+fmt.Sprintf(format, args...))...)
	require.NotContains(tb, ran.Stderr, "for want of events")
	report, err := verdict.ReadReport(bytes.NewReader(ran.Stdout))
	require.NoError(tb, err)
	return report
}

// gethBlocks lists geth's blocks in [start, end), as deliveries.
func (d *devnet) gethBlocks(window *verdict.Window) []evidence.Delivery {
	var blocks []evidence.Delivery
	header, err := d.geth.HeaderByNumber(d.t.Context(), nil)
	for ; err == nil && header.Number.Sign() > 0; header, err = d.geth.HeaderByNumber(d.t.Context(), new(big.Int).Sub(header.Number, big.NewInt(1))) {
		if slot := header.Time - uint64(d.clock.Genesis.Unix()); window.Start <= slot && slot < window.End {
			blocks = append(blocks, evidence.Delivery{Slot: slot, BlockHash: header.Hash()})
		}
	}
	require.NoError(d.t, err)
	return blocks
}

func TestLodestarFinalizesAndThenStops(t *testing.T) {
	t.Parallel()
	d := startDevnet(t)
	d.awaitAtLeast(2, func() (uint64, error) { return d.beacon.FinalizedEpoch(t.Context()) })

	// A busy machine may miss some slots, so geth says how many.
	report := verify(t, verdict.ExitPass, "--beacon %s --target-epoch %d --min-epochs 1 --missed-threshold 1", d.beaconURL, d.nextEpoch())
	blocks := d.gethBlocks(report.Window)
	require.NoError(t, hasCheck(report, "chain_finality", verdict.Pass))
	require.NoError(t, hasCheck(report, "sync_status", verdict.Pass))
	require.NoError(t, hasCheck(report, "missed_slots", verdict.Pass,
		fmt.Sprintf(`"missed":%d,"unread":0,"total":%d,`, int(d.clock.SlotsPerEpoch)-len(blocks), d.clock.SlotsPerEpoch)))

	// A relay that claims geth's blocks since genesis agrees with Lodestar, until it lies about one.
	past := &verdict.Window{End: report.Window.End}
	blocks = d.gethBlocks(past)
	network := pbstest.Start(pbstest.Options{Relays: []pbstest.Flavour{pbstest.Flashbots}})
	defer network.Close()
	relay := network.Relays[0]
	network.Change(func() { relay.Delivered = blocks })
	report = verify(t, verdict.ExitPass, "--beacon %s --relay %s --slots 0..%d --missed-threshold 1", d.beaconURL, relay.URL, past.End)
	require.NoError(t, hasCheck(report, "payload_hash_match", verdict.Pass, fmt.Sprintf(`"matched":%d,`, len(blocks))))
	require.NoError(t, hasCheck(report, "missed_slots", verdict.Pass, fmt.Sprintf(`"missed":%d,"unread":0,`, int(past.End)-1-len(blocks))))
	require.NoError(t, hasCheck(report, "relay.validator_registrations", verdict.Pass, `"missing":\[\]`))
	network.Change(func() { relay.Delivered[0].BlockHash[0]++ })
	report = verify(t, verdict.ExitFail, "--beacon %s --relay %s --slots 0..%d", d.beaconURL, relay.URL, past.End)
	require.NoError(t, hasCheck(report, "payload_hash_match", verdict.Warn, "anomaly=true", `"mismatched":1,`))

	// Once the validators are gone the node falls out of sync, and what was final stays so.
	d.validators.Kill()
	report = verify(t, verdict.ExitFail, "--beacon %s --target-epoch %d --min-epochs 1", d.beaconURL, d.nextEpoch())
	require.NoError(t, hasCheck(report, "setup", verdict.Fail, "the chain stopped"))
	require.NoError(t, hasCheck(report, "missed_slots", verdict.Warn, `"rate":1,`))
	require.NoError(t, hasCheck(report, "sync_status", verdict.Fail))
	require.NoError(t, hasCheck(report, "chain_finality", verdict.Pass))
}

func TestLodestarStopsBeforeFinality(t *testing.T) {
	t.Parallel()
	d := startDevnet(t)
	d.validators.Kill()
	report := verify(t, verdict.ExitFail, "--beacon %s --target-epoch %d --min-epochs 1", d.beaconURL, max(d.nextEpoch(), 4))
	require.NoError(t, hasCheck(report, "chain_finality", verdict.Fail, `"finalized_epoch":0`))
	require.NoError(t, hasCheck(report, "missed_slots", verdict.Warn, `"rate":1,`))
}
