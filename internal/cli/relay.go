package cli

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
	"github.com/holiman/uint256"
	"github.com/spf13/cobra"

	"assay/internal/pbs/api"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/local/builder"
	"assay/internal/pbs/local/builderapi"
	"assay/internal/pbs/local/relay"
	"assay/internal/render"
)

// Keys come from the environment. A flag would show them to every user of the machine.
const builderKeyVariable, relayKeyVariable = "ASSAY_BUILDER_KEY", "ASSAY_RELAY_KEY"

type relayFlags struct {
	beacon, execution, listen string
	faults                    []evidence.Fault
	config                    relay.Config
}

func newRelay() *cobra.Command {
	var f relayFlags
	cmd := &cobra.Command{
		Use:   "relay --beacon URL --execution URL",
		Short: "Run a relay and its builder for a devnet of your own",
		Long: "Run a relay and its builder for a devnet of your own, until it is interrupted. Its URL goes to stdout.\n\n" +
			builderKeyVariable + " holds, in hex, the key of a funded account that pays the proposers.\n" +
			relayKeyVariable + " may hold the relay's BLS key. Without it, the key is derived from --name.",
		Example: "  " + builderKeyVariable + "=0x... assay relay --beacon localhost:5052 --execution localhost:8545 --fault withhold:100..110",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return runRelay(cmd, &f) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.beacon, "beacon", "", "the `URL` of a beacon node that sends payload_attributes events")
	flags.StringVar(&f.execution, "execution", "", "the `URL` of that node's geth, with the namespaces eth and testing")
	flags.StringVar(&f.listen, "listen", "127.0.0.1:9062", "the `address` of both APIs")
	flags.StringVar(&f.config.Name, "name", "assay", "the `name` in each block's extra data")
	flags.Var(&parsedValue[uint256.Int]{&f.config.Subsidy, parseEther, "ETH", "0"}, "subsidy", "what it adds to each block's fees")
	addFaultFlag(cmd, &f.faults, "NAME[:SLOTS]", "; SLOTS, such as 100..110, are the chain's")
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("beacon"), cmd.MarkFlagRequired("execution")))
	return cmd
}

func runRelay(cmd *cobra.Command, f *relayFlags) error {
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	if err := f.complete(ctx); err != nil {
		return err
	}
	f.config.Log, f.config.Verbose = func(line string) { cmd.PrintErrln(render.Plain(line)) }, true
	f.config.AdmitsStream, f.config.Streamed = func(http.Header) bool { return true }, func(evidence.HeaderCall) {}
	started := relay.New(ctx, f.config)
	if _, err := started.Connect(ctx); err != nil {
		return fmt.Errorf("--beacon: %w", err)
	}
	listener, err := net.Listen("tcp", f.listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	started.Inject(f.faults)
	started.Serve(listener, started.Handler())
	started.FollowProposals()
	fmt.Fprintln(cmd.OutOrStdout(), started.URL(listener.Addr().String()))
	<-ctx.Done()
	started.Wait()
	return nil
}

func (f *relayFlags) complete(ctx context.Context) (err error) {
	const maxName = 32 - len(" twin") // A block's extra data holds it.
	switch {
	case len(f.config.Name) > maxName:
		return fmt.Errorf("--name must have at most %d bytes", maxName)
	case slices.ContainsFunc(f.faults, func(fault evidence.Fault) bool { return fault.Relay != "" }):
		return errors.New("--fault takes no @RELAY here, as there is only one")
	}
	if f.config.Key = builderapi.DevKey([]byte(f.config.Name)); os.Getenv(relayKeyVariable) != "" {
		if f.config.Key, err = builderapi.ParseKey(secretIn(relayKeyVariable)); err != nil {
			return fmt.Errorf("%s: %w", relayKeyVariable, err)
		}
	}
	key, err := crypto.ToECDSA(secretIn(builderKeyVariable))
	if err != nil {
		return errors.New("the variable " + builderKeyVariable + " must hold the key of a funded account, as 32 bytes of hex")
	}
	var execution api.Execution
	if f.config.Beacon.Endpoint, err = api.NewEndpoint(f.beacon); err != nil {
		return fmt.Errorf("--beacon: %w", err)
	}
	var chainID hexutil.Big
	if execution.Endpoint, err = api.NewEndpoint(f.execution); err == nil {
		err = execution.CallContext(ctx, &chainID, "eth_chainId")
	}
	if err != nil {
		return fmt.Errorf("--execution: %w", err)
	}
	f.config.Builder = &builder.Builder{Geth: execution, ChainID: chainID.ToInt(), Key: key}
	return nil
}

func secretIn(variable string) []byte { return common.FromHex(strings.TrimSpace(os.Getenv(variable))) }
