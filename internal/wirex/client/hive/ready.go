package hive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/p2p/enode"

	"assay/internal/engine"
	"assay/internal/wait"
	"assay/internal/wirex/client"
)

// Every client in Hive has these ports and this secret.
const (
	enginePort = 8551
	devp2pPort = 30303
	jwtSecret  = "secretsecretsecretsecretsecretse"
)

// readyWindow is how long a client may take to answer once its port is open.
const readyWindow = time.Minute

// awaitReady asks until the client shows a genesis and tells its enode. Hive
// waits for one open port only, and the other services may lag behind it.
func awaitReady(ctx context.Context, hive *api, owner testID, node startedNode) (*client.Instance, error) {
	ctx, cancel := context.WithTimeout(ctx, readyWindow)
	defer cancel()
	instance := &client.Instance{
		EngineURL: "http://" + netip.AddrPortFrom(node.IP, enginePort).String(),
		Secret:    [32]byte([]byte(jwtSecret)),
	}
	engineAPI, err := engine.Dial(ctx, instance.EngineURL, instance.Secret)
	if err != nil {
		return nil, err
	}
	defer engineAPI.Close()
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		output, err := hive.runScript(ctx, owner, node.ID, "enode.sh")
		if err != nil {
			return nil, err // The container is gone.
		}
		if instance.Enode, err = parseEnode(output, node.IP); err == nil {
			err = askGenesis(ctx, engineAPI)
		}
		if err == nil {
			return instance, nil
		}
		if !wait.For(ctx, pause) {
			return nil, fmt.Errorf("it opened its Engine API port, but did not get ready: %w", err)
		}
	}
}

// parseEnode replaces the address that the client takes to be its public one.
func parseEnode(output scriptOutput, ip netip.Addr) (*enode.Node, error) {
	node, err := enode.ParseV4(strings.TrimSpace(output.Stdout))
	if err != nil || output.ExitCode != 0 {
		return nil, fmt.Errorf("enode.sh printed %q and exited with %d", output.Stdout+output.Stderr, output.ExitCode)
	}
	return enode.NewV4(node.Pubkey(), ip.AsSlice(), cmp.Or(node.TCP(), devp2pPort), 0), nil
}

func askGenesis(ctx context.Context, engineAPI *engine.Client) error {
	genesis, err := engineAPI.BlockByNumber(ctx, 0)
	if err == nil && genesis == nil {
		return errors.New("eth_getBlockByNumber returned no genesis block")
	}
	return err
}
