package local

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/common"

	"assay/internal/launch"
	"assay/internal/pbs/builderapi"
)

//go:embed builtin/*.yaml
var builtinProfiles embed.FS

// BeaconNodes are the real ones that a rig can start.
var BeaconNodes = launch.Catalog[BeaconProfile, *BeaconProfile]{Files: builtinProfiles}

// BeaconProfile says how to start a beacon node with its validators. Its templates are over beaconVars.
type BeaconProfile struct {
	launch.Profile `yaml:",inline"`
	// InitBinary takes the arguments of Init in place of Binary.
	InitBinary string `yaml:"init_binary"`
	// Validator is nil if the node runs its validators itself.
	Validator   *launch.Profile `yaml:"validator"`
	OldestFork  builderapi.Fork `yaml:"oldest_fork"`
	DefaultFork builderapi.Fork `yaml:"default_fork"`
	// SlotTime is the default.
	SlotTime time.Duration `yaml:"slot_time"`
}

// beaconVars describe the network. The Beacon API is at the port named http.
type beaconVars struct {
	launch.Vars
	Network               *builderapi.Network
	Validators            []*builderapi.Key
	ChainID, GasLimit     uint64
	DepositContract       common.Address
	EngineURL, BuilderURL string
	// HasSidecar says that BuilderURL leads to one, and not straight to a relay.
	HasSidecar bool
	// ExecutionGenesis is geth's JSON, and GenesisHash the hash of that block.
	ExecutionGenesis string
	GenesisHash      common.Hash
	GenesisFork      builderapi.Fork
	// ForkEpochs has the scheduled forks by name. As text, epoch 0 counts as set.
	ForkEpochs map[string]string
}

// Check refuses a profile that leaves the rig without a default.
func (p *BeaconProfile) Check() error {
	if p.DefaultFork == 0 || p.SlotTime == 0 {
		return errors.New(`"default_fork" and "slot_time" are required`)
	}
	return nil
}

// FindBeaconNode takes NAME or NAME=PATH. For a node that is several programs, PATH is their folder.
func FindBeaconNode(choice string) (*BeaconProfile, error) {
	name, path, _ := strings.Cut(choice, "=")
	node, err := BeaconNodes.Builtin(name)
	if err != nil {
		return nil, fmt.Errorf("--beacon-node: %w", err)
	}
	if node.Validator == nil {
		if node.Binary, err = launch.FindBinary(cmp.Or(path, node.Binary)); err != nil {
			return nil, fmt.Errorf("%w: name the binary with --beacon-node %s=PATH", err, node.Name)
		}
		return node, nil
	}
	if path != "" {
		// Joined to ".", a name would be looked up in PATH.
		if path, err = filepath.Abs(path); err != nil {
			return nil, err
		}
	}
	advice := fmt.Sprintf("name the folder of %s, %s and %s with --beacon-node %s=DIR", node.Binary, node.Validator.Binary, node.InitBinary, node.Name)
	for _, binary := range []*string{&node.Binary, &node.Validator.Binary, &node.InitBinary} {
		if *binary, err = launch.FindBinary(filepath.Join(path, *binary)); err != nil {
			return nil, fmt.Errorf("%w: %s", err, advice)
		}
	}
	return node, nil
}
