// Package geth is the embedded execution client: a whole go-ethereum node
// that listens on loopback, and lives in memory unless it is given a folder.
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

// Options set a node up. The zero value is the cheapest node that can full-sync.
type Options struct {
	// PathScheme stores the state as geth does by default, and turns the snap protocol on.
	PathScheme bool
	// SnapSync needs PathScheme.
	SnapSync bool
	// DataDir is empty for a node that lives in memory.
	DataDir string
	// Port is zero for any free one.
	Port uint16
}

// Start boots a node on the given genesis. One with a folder keeps a key of its own there.
func Start(genesis *core.Genesis, key *ecdsa.PrivateKey, options Options) (*Node, error) {
	config := nodeConfig()
	config.P2P.ListenAddr, config.P2P.MaxPeers = fmt.Sprintf("127.0.0.1:%d", options.Port), 8
	if config.DataDir = options.DataDir; config.DataDir == "" {
		config.P2P.PrivateKey = key
	}
	stack, err := node.New(config)
	if err != nil {
		return nil, err
	}
	settings := ethConfig(genesis, options)
	if options.DataDir != "" && NeedsFolder(genesis.Alloc) {
		if err := storeGenesis(stack, genesis, options); err != nil {
			return nil, errors.Join(err, stack.Close())
		}
		settings.Genesis = nil // The node then reads the stored one.
	}
	started, err := startEth(stack, settings)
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

func startEth(stack *node.Node, config *ethconfig.Config) (*Node, error) {
	backend, err := eth.New(stack, config)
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

func ethConfig(genesis *core.Genesis, options Options) *ethconfig.Config {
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
	config.DatabaseCache = 16
	config.LogNoHistory = true
	config.TxPool.NoLocals = true
	config.TxPool.Journal = ""
	config.BlobPool.Datadir = ""
	if options.PathScheme {
		// geth offers the snap protocol only if this cache has a size.
		config.StateScheme, config.SnapshotCache = rawdb.PathScheme, 1
	}
	if options.SnapSync {
		config.SyncMode = ethconfig.SnapSync
	}
	return &config
}

// Enode is the address that a peer dials.
func (n *Node) Enode() string { return n.stack.Server().Self().URLv4() }

// Close stops the node.
func (n *Node) Close() error { return n.stack.Close() }
