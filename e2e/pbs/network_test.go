package pbs_test

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/rogpeppe/go-internal/testscript"

	"assay/internal/pbs/evidence"
	"assay/internal/pbs/pbstest"
)

type networkKey struct{}

// driveNetwork is the command net VERB ARGS….
func driveNetwork(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) == 0 {
		ts.Fatalf("usage: net VERB ARGS…")
	}
	held := ts.Value(networkKey{}).(**pbstest.Network)
	n, verb, args := *held, args[0], args[1:]
	number := func(i int) int {
		value, err := strconv.Atoi(args[i])
		ts.Check(err)
		return value
	}
	switch verb {
	case "start", "start-long-ago":
		*held = startNetwork(ts, args, verb != "start")
	case "advance":
		n.Advance(number(0))
	case "propose": // TIMES HOW…
		for range number(0) {
			n.Propose(proposalOf(ts, args[1:]))
		}
	case "register": // RELAY VALIDATOR none|elsewhere|GAS-LIMIT
		relay, key := n.Relays[number(0)], pbstest.Validator(number(1))
		n.Change(func() {
			switch args[2] {
			case "none":
				relay.Unregistered[key] = true
			case "elsewhere":
				relay.Registered[key] = evidence.Preferences{FeeRecipient: &wrongRecipient}
			default:
				relay.Registered[key] = evidence.Preferences{GasLimit: uint64(number(2))}
			}
		})
	case "status": // VALIDATOR STATUS
		n.Change(func() { n.Beacon.Statuses[number(0)] = args[1] })
	case "forget-duties":
		n.Change(func() { n.Beacon.NoPastDuties = true })
	case "await-duties": // EPOCH
		await(ts, n, func() bool { return n.Beacon.DutiesServed >= uint64(number(0)) })
	case "forget-state":
		n.Change(func() { n.Execution.NoState = true })
	case "reject":
		n.Reject(number(0))
	case "miss":
		n.Miss(number(0))
	case "reorg": // DEPTH
		n.Beacon.Reorg(number(0))
	case "replace": // SLOTS: in each, a reorg replaces the delivered block
		n.Change(func() { n.Beacon.ListsOrphans = true })
		for i := range number(0) {
			n.Advance(1)
			n.Beacon.Reorg(1, pbstest.PayloadHash(uint64(i), -2))
		}
	case "prune": // SLOT, the first that is kept
		n.Change(func() { n.Beacon.PrunedBelow = uint64(number(0)) })
	case "cap": // RELAY ROWS
		n.Change(func() { n.Relays[number(0)].MaxLimit = number(1) })
	case "rewrite": // SERVICE PATTERN REPLACEMENT
		find(n, args[0]).Rewrite(args[1], args[2])
	case "refuse": // SERVICE PART-OF-PATH STATUS
		find(n, args[0]).Refuse(args[1], number(2))
	case "mend":
		find(n, args[0]).Mend()
	case "kill":
		n.Find(args[0]).Kill(args[1:]...)
	case "log":
		n.Find(args[0]).Log(args[1:]...)
	case "hide-metrics":
		n.Sidecar.HideMetrics()
	case "count": // ENDPOINT CODE TIMES, at the first relay
		n.Change(func() { n.Sidecar.Counters[pbstest.RelayStatus(args[0], args[1], n.Relays[0].ID)] += number(2) })
	case "claim": // RELAY SLOT: it reports a delivery of its own bid
		relay, slot := number(0), uint64(number(1))
		n.Change(func() {
			n.Relays[relay].Delivered = append(n.Relays[relay].Delivered, evidence.Delivery{Slot: slot, BlockHash: pbstest.PayloadHash(slot, relay)})
		})
	case "await-scrape":
		// A second scrape shows that the first has been taken in.
		n.Change(func() { n.Sidecar.Scrapes = 0 })
		await(ts, n, func() bool { return n.Sidecar.Scrapes >= 2 })
	case "await-served": // RELAY SLOT
		relay, slot := n.Relays[number(0)], uint64(number(1))
		await(ts, n, func() bool { return relay.Served >= slot })
		// Another poll shows that the answer has been taken in.
		n.Change(func() { relay.Served = 0 })
		await(ts, n, func() bool { return relay.Served >= slot })
	default:
		ts.Fatalf("net: unknown verb %s", verb)
	}
}

var wrongRecipient = common.HexToAddress("0xbad")

func proposalOf(ts *testscript.TestScript, words []string) (p pbstest.Proposal) {
	flags := map[string]*bool{"local": &p.Local, "by-coinbase": &p.ByCoinbase, "not-listed": &p.NotListed, "elsewhere": &p.Elsewhere, "trusted": &p.Trusted}
	for _, word := range words {
		switch reveal := pbstest.Reveal(word); {
		case flags[word] != nil:
			*flags[word] = true
		case word == "wrong-recipient":
			p.Recipient = wrongRecipient
		case word == "short":
			p.Short = pbstest.BidStep / 5
		case word == "rich":
			p.Fees = 3 * pbstest.BidStep
		case slices.Contains([]pbstest.Reveal{pbstest.Withheld, pbstest.Late, pbstest.LateButBuiltOn, pbstest.PassedOver}, reveal):
			p.Reveal = reveal
		default:
			ts.Fatalf("net propose: unknown word %s", word)
		}
	}
	return p
}

// find also knows the beacon node and the metrics by short names.
func find(n *pbstest.Network, name string) *pbstest.Server {
	switch name {
	case "beacon":
		return n.Beacon.Server
	case "metrics":
		return n.Sidecar.Metrics
	default:
		return n.Find(name)
	}
}

func await(ts *testscript.TestScript, n *pbstest.Network, condition func() bool) {
	if !n.Await(condition) {
		ts.Fatalf("assay never asked")
	}
}

// startNetwork takes the relays' flavours, validators=COUNT and gloas=EPOCH, and exports every address.
func startNetwork(ts *testscript.TestScript, flavours []string, longAgo bool) *pbstest.Network {
	options := pbstest.Options{Dir: ts.MkAbs("enclave")}
	ts.Check(os.MkdirAll(options.Dir, 0o755))
	if longAgo {
		options.Genesis, options.SlotTime = time.Now().Add(-time.Hour), 100*time.Millisecond
	}
	for _, flavour := range flavours {
		name, value, isOption := strings.Cut(flavour, "=")
		number, _ := strconv.Atoi(value)
		switch {
		case !isOption:
			options.Relays = append(options.Relays, pbstest.Flavour(flavour))
		case name == "validators":
			options.Validators = number
		case name == "gloas":
			options.GloasEpoch = uint64(number)
		default:
			ts.Fatalf("net start: unknown option %s", name)
		}
	}
	n := pbstest.Start(options)
	ts.Defer(n.Close)
	ts.Setenv(pbstest.DirVariable, options.Dir)
	ts.Setenv("BEACON", n.Beacon.URL)
	ts.Setenv("BEACON_HOST", strings.TrimPrefix(n.Beacon.URL, "http://"))
	ts.Setenv("EXECUTION", n.Execution.URL)
	ts.Setenv("FEE_RECIPIENT", pbstest.FeeRecipient.Hex())
	ts.Setenv("METRICS", n.Sidecar.Metrics.URL)
	ts.Setenv("LOG", n.Sidecar.LogPath())
	ts.Setenv("SIGNER", n.Signer.URL)
	for i, relay := range n.Relays {
		ts.Setenv(fmt.Sprint("RELAY", i), relay.URL)
		ts.Setenv(fmt.Sprint("RELAY_HOST", i), strings.TrimPrefix(relay.URL, "http://"))
	}
	return n
}
