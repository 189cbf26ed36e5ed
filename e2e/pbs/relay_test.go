package pbs_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"math/big"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/attestantio/go-eth2-client/spec/phase0"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/ethclient"
	"github.com/ethereum/go-ethereum/node"
	"github.com/ethereum/go-ethereum/rpc"
	"github.com/stretchr/testify/require"

	"assay/e2e/e2etest"
	"assay/internal/pbs/api"
	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/devnet/local"
	"assay/internal/pbs/mock/builder"
	"assay/internal/pbs/mock/proposer"
	"assay/internal/testenv"
	"assay/internal/verdict"
)

// twoPorts sends the Engine API to one of geth's ports, and the rest to the other.
type twoPorts struct{ engine, open *rpc.Client }

func (p twoPorts) CallContext(ctx context.Context, result any, method string, args ...any) error {
	if strings.HasPrefix(method, "engine_") {
		return p.engine.CallContext(ctx, result, method, args...)
	}
	return p.open.CallContext(ctx, result, method, args...)
}

func (p twoPorts) Close() {
	p.engine.Close()
	p.open.Close()
}

func startGeth(t *testing.T, genesis *core.Genesis) (geth twoPorts, address string) {
	t.Helper()
	d, rpcPort, enginePort := &devnet{t: t, dir: t.TempDir()}, freePort(t), freePort(t)
	encoded, err := json.Marshal(genesis)
	require.NoError(t, err)
	for name, text := range map[string]string{"genesis.json": string(encoded), "geth.toml": gethConfig, "jwt.hex": strings.Repeat("00", 32)} {
		require.NoError(t, os.WriteFile(filepath.Join(d.dir, name), []byte(text), 0o600))
	}
	d.start(testenv.GoTool(t, "geth"), "--config geth.toml --datadir el --override.genesis genesis.json --networkid 1337 --syncmode full --cache 128 --nodiscover --nat none --maxpeers 0 --discovery.dns= "+
		"--ipcdisable --http --http.addr 127.0.0.1 --http.port %d --http.api eth,testing --authrpc.addr 127.0.0.1 --authrpc.port %d --authrpc.jwtsecret jwt.hex", rpcPort, enginePort)
	address = fmt.Sprint("http://127.0.0.1:", rpcPort)
	geth.open, err = rpc.Dial(address)
	require.NoError(t, err)
	geth.engine, err = rpc.DialOptions(t.Context(), fmt.Sprint("http://127.0.0.1:", enginePort), rpc.WithHTTPAuth(node.NewJWTAuth([32]byte{})))
	require.NoError(t, err)
	eventually(t, func() (*big.Int, error) { return ethclient.NewClient(geth.engine).ChainID(t.Context()) })
	return geth, address
}

// The pool of a real geth also verifies the KZG proofs of our blobs.
func TestTheRelayAloneBuildsFromARealGethsPool(t *testing.T) {
	t.Parallel()
	const fork = builderapi.Fulu
	payer, sender := crypto.ToECDSAUnsafe(crypto.Keccak256([]byte("payer"))), crypto.ToECDSAUnsafe(crypto.Keccak256([]byte("sender")))
	genesis := local.ExecutionGenesis(fork, payer, sender)
	geth, gethURL := startGeth(t, genesis)
	transactions := (&builder.Stream{ChainID: genesis.Config.ChainID, Key: sender}).For(5, fork, 0)
	plain, withBlobs := transactions[0], transactions[1]
	client := ethclient.NewClient(geth.open)
	require.NoError(t, client.SendTransaction(t.Context(), plain))

	network := &builderapi.Network{Network: api.Network{
		Clock: api.Clock{Genesis: time.Now().Truncate(time.Second), SlotTime: time.Second, SlotsPerEpoch: 32}, Preset: "mainnet", Forks: []api.ScheduledFork{{Name: fork.String()}},
	}}
	validator, err := proposer.New(proposer.Config{
		Network: network, Fork: fork, Validators: []*builderapi.Key{builderapi.InteropKey(0)}, GasLimit: genesis.GasLimit, Genesis: genesis.ToBlock().Hash(),
		Local: &builder.Builder{Geth: geth}, Log: func(line string) { t.Log(line) },
	})
	require.NoError(t, err)
	beacon := httptest.NewServer(validator.Handler())
	defer beacon.Close()

	relay := exec.Command("assay", "relay", "--beacon", beacon.URL, "--execution", gethURL, "--listen", "127.0.0.1:0", "--subsidy", "0.5")
	relay.Env, relay.Stderr = append(os.Environ(), "ASSAY_BUILDER_KEY="+hexutil.Encode(crypto.FromECDSA(payer))), t.Output()
	stdout, err := relay.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, relay.Start())
	defer func() {
		require.NoError(t, relay.Process.Signal(syscall.SIGTERM))
		require.NoError(t, relay.Wait())
	}()
	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	address, err := url.Parse(strings.TrimSpace(line))
	require.NoError(t, err)
	second := exec.Command("assay", "relay", "--beacon", beacon.URL, "--execution", gethURL, "--listen", address.Host)
	second.Env = relay.Env
	refusal, err := second.CombinedOutput()
	require.Equal(t, verdict.ExitNoVerdict, e2etest.ExitCode(err))
	require.Contains(t, string(refusal), "address already in use")

	endpoint := proposer.Endpoint{Name: "relay", URL: "http://" + address.Host, Key: new(phase0.BLSPubKey(hexutil.MustDecode(address.User.Username())))}
	require.NoError(t, validator.Register(t.Context(), &proposer.BuilderClient{
		Network: network, Fork: fork, Endpoints: []proposer.Endpoint{endpoint}, HTTP: http.DefaultClient, HeaderTimeout: 3 * time.Second, PayloadTimeout: 3 * time.Second,
	}))
	stop, ended := make(chan struct{}), make(chan error)
	go func() { ended <- validator.Run(t.Context(), network.SlotAt(time.Now())+2, stop) }()
	defer func() {
		close(stop)
		require.NoError(t, <-ended)
	}()

	// The pool takes an account's blobs only once its other transactions are in a block.
	eventually(t, func() (struct{}, error) { return struct{}{}, client.SendTransaction(t.Context(), withBlobs) })
	receipt := eventually(t, func() (*types.Receipt, error) { return client.TransactionReceipt(t.Context(), withBlobs.Hash()) })
	block, err := client.HeaderByHash(t.Context(), receipt.BlockHash)
	require.NoError(t, err)
	require.Equal(t, "assay", string(block.Extra))
	require.NotZero(t, *block.BlobGasUsed)

	report := verify(t, verdict.ExitPass, "--beacon %s --relay %s --execution %s --slots 1..%d", beacon.URL, address, gethURL, network.SlotAt(time.Now())+2)
	require.NoError(t, hasCheck(report, "proposer_paid", verdict.Pass))
}
