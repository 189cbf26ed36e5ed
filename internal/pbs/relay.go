package pbs

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/crypto"

	"assay/internal/output"
	"assay/internal/pbs/api"
	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/mock/builder"
	"assay/internal/pbs/mock/relay"
)

// Keys come from the environment. A flag would show them to every user of the machine.
const (
	BuilderKeyVariable = "ASSAY_BUILDER_KEY"
	RelayKeyVariable   = "ASSAY_RELAY_KEY"
)

// RelayConfig is what assay relay is asked to do.
type RelayConfig struct {
	output.Console
	Beacon, Execution, Listen string
	Faults                    []evidence.Fault
	// Relay needs only its name and subsidy.
	Relay relay.Config
}

// Relay runs a relay and its builder until ctx ends.
func Relay(ctx context.Context, c *RelayConfig) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if err := c.complete(ctx); err != nil {
		return err
	}
	c.Relay.Log, c.Relay.Verbose = c.Note, true
	c.Relay.AdmitsStream, c.Relay.Streamed = func(http.Header) bool { return true }, func(evidence.HeaderCall) {}
	started := relay.New(ctx, c.Relay)
	if _, err := started.Connect(ctx); err != nil {
		return fmt.Errorf("--beacon: %w", err)
	}
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	started.Inject(c.Faults)
	started.Serve(listener, started.Handler())
	started.FollowProposals()
	fmt.Fprintln(c.Stdout, started.URL(listener.Addr().String()))
	<-ctx.Done()
	started.Wait()
	return nil
}

func (c *RelayConfig) complete(ctx context.Context) (err error) {
	const maxName = 32 - len(" twin") // A block's extra data holds it.
	switch {
	case len(c.Relay.Name) > maxName:
		return fmt.Errorf("--name must have at most %d bytes", maxName)
	case slices.ContainsFunc(c.Faults, func(fault evidence.Fault) bool { return fault.Relay != "" }):
		return errors.New("--fault takes no @RELAY here, as there is only one")
	}
	if c.Relay.Key = builderapi.DevKey([]byte(c.Relay.Name)); os.Getenv(RelayKeyVariable) != "" {
		if c.Relay.Key, err = builderapi.ParseKey(secretIn(RelayKeyVariable)); err != nil {
			return fmt.Errorf("%s: %w", RelayKeyVariable, err)
		}
	}
	key, err := crypto.ToECDSA(secretIn(BuilderKeyVariable))
	if err != nil {
		return errors.New("the variable " + BuilderKeyVariable + " must hold the key of a funded account, as 32 bytes of hex")
	}
	var execution api.Execution
	if c.Relay.Beacon.Endpoint, err = api.NewEndpoint(c.Beacon); err != nil {
		return fmt.Errorf("--beacon: %w", err)
	}
	var chainID hexutil.Big
	if execution.Endpoint, err = api.NewEndpoint(c.Execution); err == nil {
		err = execution.CallContext(ctx, &chainID, "eth_chainId")
	}
	if err != nil {
		return fmt.Errorf("--execution: %w", err)
	}
	c.Relay.Builder = &builder.Builder{Geth: execution, ChainID: chainID.ToInt(), Key: key}
	return nil
}

func secretIn(variable string) []byte { return common.FromHex(strings.TrimSpace(os.Getenv(variable))) }
