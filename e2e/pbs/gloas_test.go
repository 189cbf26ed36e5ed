package pbs_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"assay/internal/launch"
	"assay/internal/pbs/api"
	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/devnet/local"
	"assay/internal/pbs/pbstest"
	"assay/internal/testenv"
	"assay/internal/verdict"
)

const (
	gloasSlotTime = 2 * time.Second
	gloasChain    = `CONFIG_NAME: assay
PRESET_BASE: mainnet
SECONDS_PER_SLOT: 2
SLOT_DURATION_MS: 2000
MIN_GENESIS_ACTIVE_VALIDATOR_COUNT: 64
DEPOSIT_CHAIN_ID: 1337
DEPOSIT_NETWORK_ID: 1337
TERMINAL_TOTAL_DIFFICULTY: 0
GENESIS_FORK_VERSION: 0x10000038
ALTAIR_FORK_VERSION: 0x20000038
ALTAIR_FORK_EPOCH: 0
BELLATRIX_FORK_VERSION: 0x30000038
BELLATRIX_FORK_EPOCH: 0
CAPELLA_FORK_VERSION: 0x40000038
CAPELLA_FORK_EPOCH: 0
DENEB_FORK_VERSION: 0x50000038
DENEB_FORK_EPOCH: 0
ELECTRA_FORK_VERSION: 0x60000038
ELECTRA_FORK_EPOCH: 0
FULU_FORK_VERSION: 0x70000038
FULU_FORK_EPOCH: 0
GLOAS_FORK_VERSION: 0x80000038
GLOAS_FORK_EPOCH: 1
BLOB_SCHEDULE: []
TARGET_AGGREGATORS_PER_SYNC_SUBCOMMITTEE: 1
# Picking the payload timeliness committees then takes a 64th of the time.
MAX_EFFECTIVE_BALANCE_ELECTRA: 32000000000
`
	prysmFlags = "--accept-terms-of-use --chain-config-file chain.yaml --disable-monitoring --disable-ephemeral-log-file --disable-log-colors " +
		"--suggested-fee-recipient 0x00000000000000000000000000000000000000fe "
)

// launchGloas starts geth and Prysm on Fulu, with Gloas from epoch 1. It gives the execution client's URL, and what restarts the beacon node.
func launchGloas(t *testing.T) (d *devnet, execution string, restart func()) {
	t.Helper()
	prysm, geth := testenv.Program(t, "prysm"), testenv.Program(t, "geth")
	d = &devnet{t: t, dir: t.TempDir()}
	// Prysm keeps some files there whatever --datadir says.
	t.Setenv("HOME", d.dir)
	genesis := local.ExecutionGenesis(builderapi.Fulu)
	genesis.Timestamp = uint64(time.Now().Add(firstGenesisDelay).Unix())
	genesis.Config.AmsterdamTime = new(genesis.Timestamp + local.SlotsPerEpoch*uint64(gloasSlotTime.Seconds()))
	encoded, err := json.Marshal(genesis)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"genesis.json": string(encoded), "geth.toml": gethConfig, "jwt.hex": strings.Repeat("5a", 32),
		"chain.yaml": fmt.Sprintf("%sDEPOSIT_CONTRACT_ADDRESS: %s\n", gloasChain, genesis.Config.DepositContractAddress),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(d.dir, name), []byte(text), 0o600))
	}
	generating := d.start(filepath.Join(prysm, "prysmctl"), "testnet generate-genesis --chain-config-file chain.yaml --fork fulu --num-validators 64 --geth-genesis-json-in genesis.json --output-ssz genesis.ssz")
	execution, engine := d.startGeth(geth)
	<-generating.Exited()

	rest, grpc, p2p := freePort(t), freePort(t), freePort(t)
	startNode := func(extra string) *launch.Process {
		return d.start(filepath.Join(prysm, "beacon-chain"), prysmFlags+"--datadir beacon --genesis-state genesis.ssz --contract-deployment-block 0 --disable-staking-contract-check "+
			"--execution-endpoint http://127.0.0.1:%d --jwt-secret jwt.hex --no-discovery --bootstrap-node= --min-sync-peers 0 --minimum-peers-per-subnet 0 --disable-quic "+
			"--p2p-allowlist 127.0.0.0/8 --p2p-local-ip 127.0.0.1 --p2p-tcp-port %d --rpc-host 127.0.0.1 --rpc-port %d --http-host 127.0.0.1 --http-port %d "+extra, engine, p2p, grpc, rest)
	}
	node := startNode("")
	d.beaconURL = fmt.Sprint("http://127.0.0.1:", rest)
	d.beacon.Endpoint, err = api.NewEndpoint(d.beaconURL)
	require.NoError(t, err)
	// In this genesis, validator 0 has every proposal of the first two epochs.
	d.validators = d.start(filepath.Join(prysm, "validator"), prysmFlags+"--datadir validator --beacon-rpc-provider 127.0.0.1:%d --beacon-rest-api-provider %s --interop-num-validators 16 --disable-rewards-penalties-logging", grpc, d.beaconURL)
	d.clock = eventually(t, func() (api.Schedule, error) { return d.beacon.Schedule(t.Context()) }).Clock
	return d, execution, func() {
		node.Kill()
		node = startNode("--sync-from head")
	}
}

func indexFile(t *testing.T, count int) string {
	t.Helper()
	var indices strings.Builder
	for i := range count {
		fmt.Fprintln(&indices, i)
	}
	path := filepath.Join(t.TempDir(), "indices.txt")
	require.NoError(t, os.WriteFile(path, []byte(indices.String()), 0o600))
	return path
}

// All 64 validators are ours, so every slot that the restart costs must be reported, and no other.
func TestAWatchFollowsPrysmIntoGloasAndThroughARestart(t *testing.T) {
	d, execution, restart := launchGloas(t)
	head := func() (uint64, error) { return d.beacon.SlotOf(t.Context(), "head") }
	d.awaitAtLeast(1, head)
	flags := fmt.Sprintf("--beacon %s --execution %s", d.beaconURL, execution)
	ours := fmt.Sprintf("--validators %s --fee-recipient %s", indexFile(t, 64), pbstest.FeeRecipient)
	w := startWatch(t, "%s %s --target-epoch 0", flags, ours)
	d.awaitAtLeast(6, head)
	restart()
	w.await(`^epoch 0  FAIL .* your validators had 31 proposals: .*validators.proposed: `)
	w.await(`^epoch 1  (PASS|FAIL) .* your validators had 32 proposals`)
	require.Equal(t, verdict.ExitFail, w.stop())
	report := verify(t, verdict.ExitFail, "--replay %s", filepath.Join(w.cmd.Dir, "failed-epochs", "epoch-0", "evidence.json"))
	missed := 31 - len(d.gethBlocks(&verdict.Window{Start: 1, End: 32}))
	require.NoError(t, hasCheck(report, "validators.proposed", verdict.Fail, fmt.Sprintf("missed %d of 31 proposals", missed)))
	require.NoError(t, hasCheck(report, "validators.fee_recipient", verdict.Pass))

	// Across the fork, the payloads that we take to be on the chain are those that geth has.
	out := t.TempDir()
	report = verify(t, verdict.ExitFail, "%s --slots 16..63 --builder-threshold 0.5 --output-dir %s", flags, out)
	keep(t, filepath.Join(out, "evidence.json"), bundleFile("prysm", "gloas"))
	require.NoError(t, hasCheck(report, "gloas.builder_share", verdict.Fail, "0 of \\d+ Gloas blocks? came from a builder"))
	var revealed struct {
		Judged   int
		Payloads []struct{ Status string }
	}
	require.NoError(t, json.Unmarshal(report.Checks[slices.IndexFunc(report.Checks, func(c verdict.Check) bool { return c.ID == "gloas.payload_revealed" })].Data, &revealed))
	t.Logf("%+v", revealed)
	lost := slices.DeleteFunc(revealed.Payloads, func(p struct{ Status string }) bool { return p.Status == "included-late" })
	require.Len(t, d.gethBlocks(&verdict.Window{Start: 32, End: 64}), revealed.Judged-len(lost))

	// A Gloas block's fee recipient is in its envelope.
	report = verify(t, verdict.ExitFail, "%s --slots 32..63 --validators %s --fee-recipient %s", flags, indexFile(t, 1), pbstest.Builder)
	require.NoError(t, hasCheck(report, "validators.fee_recipient", verdict.Fail, pbstest.FeeRecipient.Hex()+" instead of"))
}

func TestABundleOfARealGloasChainReplays(t *testing.T) {
	t.Parallel()
	realRun{exit: verdict.ExitFail, want: outcomes{"gloas.builder_share": "FAIL", "gloas.payload_revealed": "PASS", "gloas.builder_paid": "SKIP"}}.replay(t, bundleFile("prysm", "gloas"))
}
