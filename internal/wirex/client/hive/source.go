package hive

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"assay/internal/render"
	"assay/internal/wirex/client"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/profile"
)

// source is one of Hive's clients.
type source struct {
	*Simulator
	client.Description
}

var _ client.Reporter = (*source)(nil)

// profileOf allows for the tag that Hive adds to a name, as in reth_nightly.
func profileOf(hiveName string) *profile.Profile {
	for _, name := range profile.Catalog.Names() {
		known, err := profile.Catalog.Builtin(name)
		if err == nil && (strings.HasPrefix(hiveName, known.Name) || strings.HasPrefix(hiveName, known.HiveName)) {
			return known
		}
	}
	return profile.Bare(hiveName)
}

// Start implements client.Source. Each client has an owner test to itself, since
// that is the only place where Hive shows the log of one that fails to start.
func (s *source) Start(ctx context.Context, genesis *fixture.Genesis, features profile.Features) (*client.Instance, error) {
	name := fmt.Sprintf("start %s on %s", s.Name(), genesis.Rules.After)
	owner, err := s.startOwner(ctx, name)
	if err != nil {
		return nil, err
	}
	config := nodeConfig{Client: s.Name(), Environment: newVariables(genesis.Rules, s.syncLoopMillis)}
	if features.Has(profile.SnapSync) {
		config.Environment["HIVE_NODETYPE"] = "snap"
	}
	node, err := s.api.startNode(ctx, owner, config, profile.NewGenesisBlock(genesis))
	var instance *client.Instance
	if err == nil {
		instance, err = awaitReady(ctx, s.api, owner, node)
	}
	switch {
	case err == nil:
		// The runner is the container's first user.
		started := &container{owner: owner, id: node.ID, instance: instance, users: 1}
		instance.Release = func(bool) { s.release(ctx, started) }
		s.locked(func() { s.containers[instance] = started })
		return instance, nil
	case errors.Is(ctx.Err(), context.Canceled):
		// The client is not to blame. Finish ends its owner.
		return nil, err
	default:
		s.endOwner(ctx, owner, testResult{Details: "The client did not start: " + render.Plain(err.Error())})
		return nil, &client.StartError{Err: fmt.Errorf("%w; Hive has its log under the test %q", err, name)}
	}
}
