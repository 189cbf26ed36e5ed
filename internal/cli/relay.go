package cli

import (
	"errors"

	"github.com/holiman/uint256"
	"github.com/spf13/cobra"

	"assay/internal/pbs"
)

func newRelay() *cobra.Command {
	c := pbs.RelayConfig{Console: newConsole()}
	cmd := &cobra.Command{
		Use:   "relay --beacon URL --execution URL",
		Short: "Run a relay and its builder for a devnet of your own",
		Long: "Run a relay and its builder for a devnet of your own, until it is interrupted.\n" +
			"Its URL goes to stdout.\n\n" +
			pbs.BuilderKeyVariable + " holds, in hex, the key of a funded account that pays the proposers.\n" +
			pbs.RelayKeyVariable + " may hold the relay's BLS key. Without it, the key is derived from --name.",
		Example: "  " + pbs.BuilderKeyVariable + "=0x... assay relay --beacon localhost:5052 --execution localhost:8545 \\\n" +
			"    --fault withhold:100..110",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return pbs.Relay(cmd.Context(), &c) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&c.Beacon, "beacon", "", "the `URL` of a beacon node that sends payload_attributes events")
	flags.StringVar(&c.Execution, "execution", "", "the `URL` of that node's geth, with the namespaces eth and testing")
	flags.StringVar(&c.Listen, "listen", "127.0.0.1:9062", "the `address` on which to serve the builder API and the data API")
	flags.StringVar(&c.Relay.Name, "name", "assay", "the `name` in each block's extra data")
	flags.Var(&parsedValue[uint256.Int]{&c.Relay.Subsidy, parseEther, "ETH", "0"}, "subsidy", "how much the relay bids on top of each block's fees")
	addFaultFlag(cmd, &c.Faults, "NAME[:SLOTS]", ". SLOTS is a range of the chain's slots, such as 100..110")
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("beacon"), cmd.MarkFlagRequired("execution")))
	return cmd
}
