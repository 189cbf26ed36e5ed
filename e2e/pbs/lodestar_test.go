package pbs_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"assay/e2e/e2etest"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/pbstest"
	"assay/internal/testenv"
	"assay/internal/verdict"
)

// verify runs the command, and asserts its exit code.
func verify(tb testing.TB, wantExit int, format string, args ...any) *verdict.Report {
	tb.Helper()
	ran := e2etest.Exits(tb, wantExit, "assay", strings.Fields("verify --json "+fmt.Sprintf(format, args...))...)
	require.NotContains(tb, ran.Stderr, "its event stream cannot be read")
	report, err := verdict.ReadReport(bytes.NewReader(ran.Stdout))
	require.NoError(tb, err)
	return report
}

// gethBlocks lists geth's blocks in [start, end), as deliveries.
func (d *devnet) gethBlocks(window *verdict.Window) []evidence.Delivery {
	var blocks []evidence.Delivery
	header, err := d.geth.HeaderByNumber(d.t.Context(), nil)
	for ; err == nil && header.Number.Sign() > 0; header, err = d.geth.HeaderByNumber(d.t.Context(), new(big.Int).Sub(header.Number, big.NewInt(1))) {
		if slot := d.clock.SlotAt(time.Unix(int64(header.Time), 0)); window.Start <= slot && slot < window.End {
			blocks = append(blocks, evidence.Delivery{Slot: slot, BlockHash: header.Hash()})
		}
	}
	require.NoError(d.t, err)
	return blocks
}

func TestLodestarFinalizesAndThenStops(t *testing.T) {
	t.Parallel()
	d := startDevnet(t, testenv.GoTool)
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

// Lodestar 1.5 serves no duties of a past epoch, so the watch must have read them in time.
func TestLodestarShowsAnOperatorItsDuties(t *testing.T) {
	t.Parallel()
	d := startDevnet(t, testenv.Program)
	keys, err := d.beacon.Validators(t.Context(), "active_ongoing")
	require.NoError(t, err)
	// This key is of no validator.
	encoded, err := json.Marshal(append(keys, pbstest.Validator(1)))
	file := filepath.Join(t.TempDir(), "keys.json")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(file, encoded, 0o600))
	epoch := d.nextEpoch()
	w := startWatch(t, "--beacon %s --validators %s --fee-recipient %s --target-epoch %d --json", d.beaconURL, file, pbstest.Builder, epoch)

	// The validator client is stopped for three slots of the epoch.
	first := epoch * d.clock.SlotsPerEpoch
	d.awaitAtLeast(first+1, func() (uint64, error) { return d.beacon.SlotOf(t.Context(), "head") })
	require.NoError(t, syscall.Kill(d.validators.PID(), syscall.SIGSTOP))
	time.Sleep(3 * d.clock.SlotTime)
	require.NoError(t, syscall.Kill(d.validators.PID(), syscall.SIGCONT))

	w.await(fmt.Sprintf("^epoch %d  FAIL .* your validators had %d proposals", epoch, d.clock.SlotsPerEpoch))
	report, err := verdict.ReadReport(strings.NewReader(w.await("^{")))
	require.NoError(t, err)
	require.Equal(t, verdict.ExitFail, w.stop())
	missed := int(d.clock.SlotsPerEpoch) - len(d.gethBlocks(&verdict.Window{Start: first, End: first + d.clock.SlotsPerEpoch}))
	require.NoError(t, hasCheck(report, "validators.proposed", verdict.Fail, fmt.Sprintf("missed %d of %d proposals", missed, d.clock.SlotsPerEpoch)))
	require.NoError(t, hasCheck(report, "validators.fee_recipient", verdict.Fail, pbstest.FeeRecipient.Hex()+" instead of"))
	require.NoError(t, hasCheck(report, "validators.active", verdict.Warn, "1 of 65 .* unknown to the beacon node"))
}

func TestLodestarStopsBeforeFinality(t *testing.T) {
	t.Parallel()
	d := startDevnet(t, testenv.GoTool)
	d.validators.Kill()
	report := verify(t, verdict.ExitFail, "--beacon %s --target-epoch %d --min-epochs 1", d.beaconURL, max(d.nextEpoch(), 4))
	require.NoError(t, hasCheck(report, "chain_finality", verdict.Fail, `"finalized_epoch":0`))
	require.NoError(t, hasCheck(report, "missed_slots", verdict.Warn, `"rate":1,`))
}
