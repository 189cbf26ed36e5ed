package conformance

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/beacon/engine"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/holiman/uint256"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
	"assay/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite the catalog in docs/sidecar-cases.md from the table")

var allForks = []builderapi.Fork{builderapi.Capella, builderapi.Deneb, builderapi.Electra, builderapi.Fulu}

func TestEachRowIsComplete(t *testing.T) {
	require.GreaterOrEqual(t, len(Cases), 100)
	ids, rules := map[string]bool{}, map[string]bool{}
	for _, c := range Cases {
		assert.Regexp(t, `^[a-z]+\.[a-z0-9-]+$`, c.ID)
		assert.False(t, ids[c.ID] || rules[c.Rule], "%s repeats another row's id or rule", c.ID)
		ids[c.ID], rules[c.Rule] = true, true
		assert.True(t, strings.HasSuffix(c.Rule, ".") && strings.HasSuffix(c.Why, "."), "%s needs a rule and a reason", c.ID)
		relays := standard.relays
		if c.setup != nil {
			relays = c.setup.relays
		}
		assert.LessOrEqual(t, c.relays(), relays, c.ID)
		assert.NotEmpty(t, c.variants(&abilities{forks: allForks}), c.ID)
	}
}

// A sidecar that checks nothing would pass a case whose bad bid loses anyway.
func TestEachBadBidOutbidsTheValidOnes(t *testing.T) {
	least, _ := minBid.Wei()
	for _, c := range Cases {
		for _, s := range c.steps {
			var valid, bad []*uint256.Int
			for _, relay := range s.scripts() {
				if relay.value == nil {
					continue
				}
				b := &builderapi.SignedBid{Message: &builderapi.Bid{Value: relay.value(&least)}}
				if relay.does == raisedValue.does {
					relay.forge(b)
				}
				if relay.offer == "" || relay.offer == evidence.OfferValid {
					valid = append(valid, b.Message.Value)
				} else {
					bad = append(bad, b.Message.Value)
				}
			}
			for _, high := range bad {
				for _, low := range valid {
					assert.True(t, high.Gt(low), c.ID)
				}
			}
		}
	}
}

func TestEachSideMeetsBothEncodingsOnEachFork(t *testing.T) {
	for _, c := range Cases {
		if c.forms == eachFork || c.forms == oneForm {
			continue
		}
		seen := map[string]bool{}
		for _, v := range c.variants(&abilities{forks: allForks, answersSSZ: true, asksSSZ: true}) {
			seen[fmt.Sprint(v.fork, "proposer", v.proposerSSZ)], seen[fmt.Sprint(v.fork, "relay", v.relaySSZ)] = true, true
		}
		forks := int(builderapi.Fulu-max(c.since, builderapi.Capella)) + 1
		if c.ID == "block.fork-boundary" {
			forks--
		}
		assert.Len(t, seen, 4*forks, c.ID)
	}
}

func TestAPayloadHasTheHashThatGoEthereumComputes(t *testing.T) {
	for _, fork := range allForks {
		d := &draft{fork: fork, content: content{blobs: mostBlobs}, slot: firstSlot(fork), parent: common.Hash{1}, value: uint256.NewInt(1), pubkey: strangerKey.Public, signer: strangerKey, domain: builderDomain}
		b := d.build()
		require.True(t, builderapi.Verify(strangerKey.Public, b.Signature, must(b.Message.In(fork).Root()), builderDomain))
		block := signBlock(b, d.slot, usualProposer, nil)
		require.True(t, block.Matches(b.contents))

		p := b.contents.Payload
		data := engine.ExecutableData{
			ParentHash: common.Hash(p.ParentHash), FeeRecipient: common.Address(p.FeeRecipient), StateRoot: common.Hash(p.StateRoot), ReceiptsRoot: common.Hash(p.ReceiptsRoot),
			LogsBloom: p.LogsBloom[:], Random: p.PrevRandao, Number: p.BlockNumber, GasLimit: p.GasLimit, GasUsed: p.GasUsed, Timestamp: p.Timestamp,
			ExtraData: p.ExtraData, BaseFeePerGas: p.BaseFeePerGas.ToBig(), BlockHash: common.Hash(p.BlockHash),
		}
		for _, transaction := range p.Transactions {
			data.Transactions = append(data.Transactions, transaction)
		}
		for _, w := range p.Withdrawals {
			data.Withdrawals = append(data.Withdrawals, &types.Withdrawal{Index: uint64(w.Index), Validator: uint64(w.ValidatorIndex), Address: common.Address(w.Address), Amount: uint64(w.Amount)})
		}
		var beaconRoot *common.Hash
		var requests [][]byte
		if fork >= builderapi.Deneb {
			data.BlobGasUsed, data.ExcessBlobGas, beaconRoot = &p.BlobGasUsed, &p.ExcessBlobGas, new(common.Hash(block.Block.ParentRoot))
		}
		if fork >= builderapi.Electra {
			for _, list := range builderapi.RequestLists(block.Block.Requests) {
				requests = append(requests, list)
			}
		}
		_, blobs := d.transactions(fork)
		require.Len(t, b.contents.Bundle.Blobs, blobLimits[fork])
		_, err := engine.ExecutableDataToBlock(data, blobs.BlobHashes(), beaconRoot, requests)
		require.NoError(t, err, fork)
	}
}

const catalogMark = "<!-- The rest is written by: go test ./internal/pbs/conformance -run Docs -update -->\n"

var groupTitles = map[string]string{
	"choice": "Choosing a bid", "bid": "Bad bids", "payload": "Bad payloads", "delivery": "Delivery", "block": "Real blocks",
	"encoding": "Encodings", "register": "Registrations", "status": "Status", "request": "Bad requests", "time": "Time and resources",
}

func TestDocsMatchTheTable(t *testing.T) {
	path := filepath.Join(testenv.Root(), "docs", "sidecar-cases.md")
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	head, _, found := strings.Cut(string(page), catalogMark)
	require.True(t, found)
	var want strings.Builder
	fmt.Fprintf(&want, "%s%s\nThere are %d cases. Where Why is empty, the reason is the same as in the row above.\n", head, catalogMark, len(Cases))
	lastGroup, lastWhy := "", ""
	for _, c := range Cases {
		if group, _, _ := strings.Cut(c.ID, "."); group != lastGroup {
			require.Contains(t, groupTitles, group)
			fmt.Fprintf(&want, "\n### %s\n\n| Case | Rule | Why |\n|---|---|---|\n", groupTitles[group])
			lastGroup, lastWhy = group, ""
		}
		rule, why := strings.ReplaceAll(c.Rule, "*/*", "`*/*`"), c.Why
		if c.since != 0 {
			rule += " This case runs on " + c.since.String() + " and later forks."
		}
		if why == lastWhy {
			why = ""
		}
		lastWhy = c.Why
		fmt.Fprintf(&want, "| `%s` | %s | %s |\n", c.ID, rule, why)
	}
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(want.String()), 0o644))
	} else if string(page) != want.String() {
		t.Errorf("%s is stale: run this test with -update", path)
	}
}
