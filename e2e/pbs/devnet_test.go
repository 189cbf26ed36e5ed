package pbs_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/ethclient"
	"github.com/stretchr/testify/require"

	"assay/internal/launch"
	"assay/internal/pbs/api"
	"assay/internal/testenv"
)

const (
	executionGenesis = `{
  "config": {
    "chainId": 1337, "homesteadBlock": 0, "eip150Block": 0, "eip155Block": 0, "eip158Block": 0,
    "byzantiumBlock": 0, "constantinopleBlock": 0, "petersburgBlock": 0, "istanbulBlock": 0,
    "berlinBlock": 0, "londonBlock": 0, "mergeNetsplitBlock": 0, "terminalTotalDifficulty": 0, "shanghaiTime": 0
  },
  "difficulty": "0x0", "gasLimit": "0x1c9c380", "baseFeePerGas": "0x3b9aca00", "alloc": {}
}`
	// Only the config file can turn geth's devp2p listener off.
	gethConfig = "[Node.P2P]\nListenAddr = \"\"\nBootstrapNodes = []\nBootstrapNodesV5 = []\n"
	chainFlags = "--params.SECONDS_PER_SLOT 1 --params.TERMINAL_TOTAL_DIFFICULTY 0 --params.ALTAIR_FORK_EPOCH 0 " +
		"--params.BELLATRIX_FORK_EPOCH 0 --params.CAPELLA_FORK_EPOCH 0 --suggestedFeeRecipient 0x00000000000000000000000000000000000000fe"

	// A delay of genesis lets the validators be up for the first slots.
	firstGenesisDelay, lastGenesisDelay = 25 * time.Second, 100 * time.Second
	// patience is for a chain on a machine so busy that it misses many slots.
	patience     = 5 * time.Minute
	pollInterval = 200 * time.Millisecond
)

// devnet is geth, a Lodestar beacon node and its validators, on loopback.
type devnet struct {
	t          *testing.T
	dir        string
	beaconURL  string
	beacon     api.Beacon
	clock      api.Clock
	geth       *ethclient.Client
	validators *launch.Process
	processes  []*launch.Process
}

// startDevnet gives a devnet that has a block. A node that has none after an
// epoch takes itself for out of sync, and serves its validators no duties ever
// after. So a machine that was too busy to start them in time starts anew.
func startDevnet(t *testing.T, find func(tb testing.TB, program string) string) *devnet {
	t.Helper()
	lodestar, geth := findLodestar(t), find(t, "geth")
	for delay := firstGenesisDelay; delay <= lastGenesisDelay; delay *= 2 {
		d := launchDevnet(t, lodestar, geth, delay)
		for deadline := d.clock.Genesis.Add(time.Duration(d.clock.SlotsPerEpoch) * d.clock.SlotTime); time.Now().Before(deadline); time.Sleep(pollInterval) {
			if head, err := d.beacon.SlotOf(t.Context(), "head"); err == nil && head > 0 {
				return d
			}
		}
		t.Logf("no block in the first epoch, with genesis %s after the launch", delay)
		for _, process := range d.processes {
			process.Kill()
		}
	}
	t.Fatal("the chain never started")
	return nil
}

func findLodestar(tb testing.TB) string {
	tb.Helper()
	lodestar := filepath.Join(testenv.Root(), "tools", "lodestar", "node_modules", ".bin", "lodestar")
	if _, err := os.Stat(lodestar); err != nil {
		testenv.Missing(tb, "Lodestar is absent: run tools/lodestar/install")
	}
	return lodestar
}

func launchDevnet(t *testing.T, lodestar, geth string, genesisDelay time.Duration) *devnet {
	t.Helper()
	d := &devnet{t: t, dir: t.TempDir()}
	for name, text := range map[string]string{"genesis.json": executionGenesis, "geth.toml": gethConfig, "jwt.hex": strings.Repeat("5a", 32)} {
		require.NoError(t, os.WriteFile(filepath.Join(d.dir, name), []byte(text), 0o600))
	}
	_, engine := d.startGeth(geth)
	genesis := eventually(t, func() (*types.Header, error) { return d.geth.HeaderByNumber(t.Context(), nil) })

	rest := freePort(t)
	d.beaconURL = fmt.Sprint("http://127.0.0.1:", rest)
	d.start(lodestar, "dev --dataDir cl --genesisValidators 64 --genesisTime %d --genesisEth1Hash %s --execution.urls http://127.0.0.1:%d --jwt-secret jwt.hex "+
		"--listenAddress 127.0.0.1 --port %d --discv5 false --mdns false --targetPeers 0 --rest.address 127.0.0.1 --rest.port %d --rest.namespace * "+chainFlags,
		time.Now().Add(genesisDelay).Unix(), genesis.Hash(), engine, freePort(t), rest)
	var err error
	d.beacon.Endpoint, err = api.NewEndpoint(d.beaconURL)
	require.NoError(t, err)
	d.clock = eventually(t, func() (api.Schedule, error) { return d.beacon.Schedule(t.Context()) }).Clock
	d.validators = d.start(lodestar, "validator --network dev --dataDir vc --interopIndexes 0..63 --beaconNodes %s "+chainFlags, d.beaconURL)
	return d
}

// startGeth takes the files in the devnet's folder, and gives the port of the Engine API too.
func (d *devnet) startGeth(geth string) (url string, engine int) {
	<-d.start(geth, "init --datadir el genesis.json").Exited()
	rpc, engine := freePort(d.t), freePort(d.t)
	d.start(geth, "--config geth.toml --datadir el --networkid 1337 --syncmode full --cache 128 --nodiscover --nat none --maxpeers 0 --discovery.dns= --ipcdisable "+
		"--http --http.addr 127.0.0.1 --http.port %d --authrpc.addr 127.0.0.1 --authrpc.port %d --authrpc.jwtsecret jwt.hex", rpc, engine)
	url = fmt.Sprint("http://127.0.0.1:", rpc)
	var err error
	d.geth, err = ethclient.Dial(url)
	require.NoError(d.t, err)
	return url, engine
}

func (d *devnet) start(program, format string, args ...any) *launch.Process {
	cmd := exec.Command(program, strings.Fields(fmt.Sprintf(format, args...))...)
	// The minimal preset has 8 slots to an epoch, and is final four times as soon.
	cmd.Dir, cmd.Env = d.dir, append(os.Environ(), "LODESTAR_PRESET="+cmp.Or(os.Getenv("LODESTAR_PRESET"), "minimal"))
	process, err := launch.Start(cmd)
	require.NoError(d.t, err)
	d.processes = append(d.processes, process)
	d.t.Cleanup(func() {
		if d.t.Failed() {
			d.t.Logf("%s:\n%s", slices.Concat([]string{filepath.Base(program)}, cmd.Args[1:2]), strings.Join(launch.Excerpt(process.LogSince(0)), "\n"))
		}
		process.Kill()
	})
	return process
}

// awaitAtLeast polls a number of the chain.
func (d *devnet) awaitAtLeast(want uint64, read func() (uint64, error)) {
	eventually(d.t, func() (uint64, error) {
		got, err := read()
		if err == nil && got < want {
			err = fmt.Errorf("got %d, want %d", got, want)
		}
		return got, err
	})
}

// nextEpoch is the first to start after the present slot.
func (d *devnet) nextEpoch() uint64 {
	return uint64(time.Since(d.clock.Genesis)/d.clock.SlotTime+1)/d.clock.SlotsPerEpoch + 1
}

func eventually[T any](t *testing.T, try func() (T, error)) T {
	t.Helper()
	value, err := backoff.Retry(t.Context(), try, backoff.WithBackOff(backoff.NewConstantBackOff(pollInterval)), backoff.WithMaxElapsedTime(patience))
	require.NoError(t, err)
	return value
}

func freePort(t *testing.T) int {
	t.Helper()
	port, err := launch.FreePort()
	require.NoError(t, err)
	return port
}
