package pbs_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/ethclient"
	"github.com/stretchr/testify/require"

	"assay/e2e/e2etest"
	"assay/internal/pbs/api"
	"assay/internal/testenv"
	"assay/internal/verdict"
)

var prysmIsWell = outcomes{
	"sync_status": "PASS", "execution_status": "PASS", "relay.validator_registrations": "PASS", "relay.payloads_delivered_multi": "PASS",
	"relay.payloads_on_chain": "PASS", "payload_hash_match": "PASS", "proposer_paid": "PASS",
}

// The runs take turns, since Prysm misses slots on a busy machine.
func TestPrysmProposesBlocks(t *testing.T) {
	prysm := " --beacon-node prysm=" + testenv.Program(t, "prysm") + " --window-slots 6" + lenient
	t.Run("from our relay on electra, in SSZ", func(t *testing.T) {
		run := runRig(t, "--fork electra"+prysm)
		realRun{want: prysmIsWell}.require(t, run)
		require.Equal(t, "prysm", run.bundle.Rig.BeaconNode)
	})
	t.Run("through Commit-Boost on fulu", func(t *testing.T) {
		run := runRig(t, "--case live-window --sidecar commit-boost="+testenv.Program(t, "commit-boost-v0.11.0-rc1")+prysm)
		realRun{want: prysmIsWell.with(servedWell).with(outcomes{"relay.best_bid": "PASS"})}.require(t, run)
	})
}

func TestAPrysmValidatorThatDiesGivesNoVerdict(t *testing.T) {
	prysm, dir := testenv.Program(t, "prysm"), t.TempDir()
	for _, name := range []string{"beacon-chain", "prysmctl"} {
		require.NoError(t, os.Symlink(filepath.Join(prysm, name), filepath.Join(dir, name)))
	}
	// sed quits at the first proposal, and the wrapper then ends its whole group.
	wrapper := fmt.Sprintf("#!/bin/sh\n'%s/validator' \"$@\" 2>&1 | { sed '/Submitted new block/q'; sleep 10; kill -9 0; }\n", prysm)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "validator"), []byte(wrapper), 0o755))
	ran := e2etest.Exits(t, verdict.ExitNoVerdict, "assay", "run", "--beacon-node", "prysm="+dir, "--window-slots", "30")
	require.Contains(t, string(ran.Stdout), "prysm-validator ended during the run")
}

func TestPrysmFinalizesAcrossTheForkToFulu(t *testing.T) {
	if !*finality {
		t.Skip("it takes ten minutes: give -finality")
	}
	// This release serves both forks, so the window can start on Electra.
	rig := exec.CommandContext(t.Context(), "assay", strings.Fields(fmt.Sprintf("run --case live-window --beacon-node prysm=%s --sidecar commit-boost=%s --fork-epoch 1 --window-slots 140"+lenient,
		testenv.Program(t, "prysm"), testenv.Program(t, "commit-boost-v0.10.0")))...)
	rig.Stdout = t.Output()
	stderr, err := rig.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, rig.Start())
	var urls string
	for lines := bufio.NewScanner(stderr); urls == "" && lines.Scan(); {
		_, urls, _ = strings.Cut(lines.Text(), "give assay verify these flags: ")
	}
	require.NotEmpty(t, urls)
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(io.Discard, stderr) // It ends with the rig.
	}()

	report := verify(t, verdict.ExitPass, "%s --slots 16..132"+lenient, urls)
	requireOutcomes(t, prysmIsWell.with(outcomes{"chain_finality": "PASS"}), report)

	// Epoch 2 is final, and with it epoch 0 on Electra and epoch 1 on Fulu.
	flags := strings.Fields(urls)
	beacon, err := api.NewEndpoint(flags[1])
	require.NoError(t, err)
	geth, err := ethclient.Dial(flags[3])
	require.NoError(t, err)
	defer geth.Close()
	for epoch, fork := range []string{"electra", "fulu"} {
		var withBlobs int
		for slot := uint64(epoch) * 32; slot < uint64(epoch+1)*32; slot++ {
			block, err := api.Beacon{Endpoint: beacon}.BlockAt(t.Context(), slot)
			require.NoError(t, err)
			if slot == 0 || block == nil {
				continue
			}
			header, err := geth.HeaderByHash(t.Context(), block.Payload().BlockHash)
			require.NoError(t, err)
			if strings.HasPrefix(string(header.Extra), "relay-") && *header.BlobGasUsed > 0 {
				withBlobs++
			}
		}
		require.NotZero(t, withBlobs, "no final block on %s came from a relay with blobs", fork)
		t.Logf("%d final blocks on %s came from a relay with blobs", withBlobs, fork)
	}
	network, err := api.Beacon{Endpoint: beacon}.Network(t.Context())
	require.NoError(t, err)
	last := network.Forks[len(network.Forks)-1]
	require.Equal(t, "fulu at 1", fmt.Sprint(last.Name, " at ", last.Epoch))
	<-drained
	require.NoError(t, rig.Wait())
}
