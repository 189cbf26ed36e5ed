// Package geth is the embedded execution client: a whole go-ethereum node
// that lives in memory and listens on loopback.
package geth

import (
	"crypto/ecdsa"
	"errors"
	"fmt"
	"os"

	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/rawdb"
	"github.com/ethereum/go-ethereum/eth"
	"github.com/ethereum/go-ethereum/eth/catalyst"
	"github.com/ethereum/go-ethereum/eth/ethconfig"
	"github.com/ethereum/go-ethereum/node"
	"github.com/ethereum/go-ethereum/p2p"
	"github.com/ethereum/go-ethereum/rpc"
)

// maxReorgDepth is above the deepest reorg that a reused client is asked for.
const maxReorgDepth = 512

// Node is a running go-ethereum node.
type Node struct {
	stack *node.Node
	Eth   *eth.Ethereum
	// RPC serves the eth and engine namespaces, with no authentication.
	RPC *rpc.Server
}

// Start boots a full-syncing node on the given genesis.
func Start(genesis *core.Genesis, key *ecdsa.PrivateKey) (*Node, error) {
	config := nodeConfig()
	config.P2P.PrivateKey, config.P2P.ListenAddr, config.P2P.MaxPeers = key, "127.0.0.1:0", 8
	stack, err := node.New(config)
	if err != nil {
		return nil, err
	}
	started, err := startEth(stack, genesis)
	if err != nil {
		return nil, errors.Join(err, stack.Close())
	}
	return started, nil
}

func nodeConfig() *node.Config {
	return &node.Config{
		Name: "Geth",
		// No wallet backend reads this folder. Naming one that exists keeps
		// the node from making a temporary folder that a kill would leave.
		KeyStoreDir: os.TempDir(),
		P2P:         p2p.Config{NoDiscovery: true, NoDial: true},
	}
}

func startEth(stack *node.Node, genesis *core.Genesis) (*Node, error) {
	backend, err := eth.New(stack, ethConfig(genesis))
	if err != nil {
		return nil, fmt.Errorf("create the eth service: %w", err)
	}
	// catalyst.Register would start a heartbeat that outlives the node, and an
	// HTTP server of the node's own.
	stack.RegisterAPIs([]rpc.API{{Namespace: "engine", Service: catalyst.NewConsensusAPIWithoutHeartbeat(backend)}})
	if err := stack.Start(); err != nil {
		return nil, err
	}
	handler, err := stack.RPCHandler()
	if err != nil {
		return nil, err
	}
	return &Node{stack: stack, Eth: backend, RPC: handler}, nil
}

func ethConfig(genesis *core.Genesis) *ethconfig.Config {
	config := ethconfig.Defaults
	config.Genesis = genesis
	config.SyncMode = ethconfig.FullSync
	// The path scheme sets up an index for each node that costs a run 5%.
	config.StateScheme = rawdb.HashScheme
	config.EngineMaxReorgDepth = maxReorgDepth
	// Caches and prefetching in front of a database that is already in memory only cost.
	config.NoPrefetch = true
	config.TrieCleanCache = 0
	config.SnapshotCache = 0
	config.TrieDirtyCache = 16
	config.LogNoHistory = true
	config.TxPool.NoLocals = true
	config.TxPool.Journal = ""
	config.BlobPool.Datadir = ""
	return &config
}

// Enode is the address that a peer dials.
func (n *Node) Enode() string { return n.stack.Server().Self().URLv4() }

// Close stops the node and drops its state.
func (n *Node) Close() error { return n.stack.Close() }
