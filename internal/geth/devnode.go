package geth

import (
	"errors"

	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/eth"
	"github.com/ethereum/go-ethereum/eth/catalyst"
	"github.com/ethereum/go-ethereum/eth/filters"
	"github.com/ethereum/go-ethereum/node"
	"github.com/ethereum/go-ethereum/rpc"
)

// DevNode is the execution client of a dev chain. It runs in this process, and has no peers.
type DevNode struct {
	stack *node.Node
	// Client reaches every namespace, engine and testing among them.
	Client *rpc.Client
}

// StartDevNode serves the eth namespace on loopback, and the Engine API behind
// the secret in a file, which it makes if there is none.
func StartDevNode(genesis *core.Genesis, secretFile string) (*DevNode, error) {
	config := nodeConfig()
	config.HTTPHost, config.HTTPModules, config.HTTPTimeouts = "127.0.0.1", []string{"eth"}, rpc.DefaultHTTPTimeouts
	config.AuthAddr, config.JWTSecret = "127.0.0.1", secretFile
	stack, err := node.New(config)
	if err != nil {
		return nil, err
	}
	settings := ethConfig(genesis, Options{})
	settings.Miner.GasCeil = genesis.GasLimit
	backend, err := eth.New(stack, settings)
	if err == nil {
		// Prysm calls eth_getLogs, and takes a client without it to be offline.
		stack.RegisterAPIs([]rpc.API{{Namespace: "eth", Service: filters.NewFilterAPI(filters.NewFilterSystem(backend.APIBackend, filters.Config{}))}})
		err = catalyst.Register(stack, backend)
	}
	if err == nil {
		err = stack.Start()
	}
	if err != nil {
		return nil, errors.Join(err, stack.Close())
	}
	return &DevNode{stack, stack.Attach()}, nil
}

// URL is that of the eth namespace.
func (n *DevNode) URL() string { return n.stack.HTTPEndpoint() }

// EngineURL is that of the Engine API.
func (n *DevNode) EngineURL() string { return n.stack.HTTPAuthEndpoint() }

// Close stops the node and drops its state.
func (n *DevNode) Close() error {
	n.Client.Close()
	return n.stack.Close()
}
