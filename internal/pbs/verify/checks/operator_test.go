package checks_test

import (
	"maps"

	"github.com/ethereum/go-ethereum/common"

	. "assay/internal/pbs/evidence" //nolint:revive // The cases are made of its types.
	"assay/internal/pbs/pbstest"
)

var owner, stranger, builder = common.Address{1}, common.Address{2}, common.Address{3}

// operates gives alice the window's first slot, and bob no duty.
func operates(b *Bundle) {
	expected := Preferences{FeeRecipient: &owner, GasLimit: 60}
	b.Operator = &Operator{
		Validators: []Validator{{Index: new(uint64(0)), Pubkey: alice, Status: "active_ongoing", Preferences: expected}, {Index: new(uint64(1)), Pubkey: bob, Status: "active_exiting", Preferences: expected}},
		Duties:     []Duty{{Slot: first, Coinbase: &builder}},
	}
	for i := range b.Relays {
		b.Relays[i].Registrations = []Registration{{Pubkey: alice, Preferences: expected}, {Pubkey: bob, Preferences: expected}}
		b.Relays[i].Offers = []Offers{{Slot: first, Best: new(wei(uint64(10 + 10*i)))}}
	}
}

func operator(faults ...fault) fault { return all(operates, all(faults...)) }

func coinbase(address common.Address) fault {
	return all(otherBlock, func(b *Bundle) { b.Operator.Duties[0].Coinbase = &address })
}

func listsNone(relay int) fault {
	return func(b *Bundle) {
		b.Relays[relay].Registered, b.Relays[relay].Registrations, b.Relays[relay].Unregistered = 0, nil, []Pubkey{alice, bob}
	}
}

func noDuty(b *Bundle) { b.Operator.Duties = nil }

func bestOffer(value uint64) fault {
	return func(b *Bundle) { b.Relays[0].Offers[0].Best = new(wei(value)) }
}

// inGloas gives each slot a bid of 5 gwei, which the next payload pays.
func inGloas(b *Bundle) {
	b.Chain.Gloas = &Gloas{FirstSlot: first, MaxWithdrawals: 3}
	for i := range b.Chain.Slots {
		slot := &b.Chain.Slots[i]
		slot.Bid = &PayloadBid{Builder: 7, ParentHash: pbstest.PayloadHash(slot.Number-1, 1), FeeRecipient: owner, Value: 5}
		slot.ParentVotes, slot.Envelope = PayloadVotes{Timely: 9, Untimely: 1}, &Envelope{Found: true, BuilderWithdrawals: []BuilderWithdrawal{{Builder: 7, Address: owner, Amount: 5}}}
	}
}

func gloas(faults ...fault) fault { return all(inGloas, all(faults...)) }

func selfBuilt(count int) fault {
	return func(b *Bundle) {
		for _, slot := range b.Chain.Slots[:count] {
			slot.Bid.Builder, slot.Bid.Value = SelfBuild, 0
		}
	}
}

func notBuiltOn(b *Bundle) { b.Chain.Slots[1].Bid.ParentHash = b.Chain.Slots[0].Bid.ParentHash }
func votedLate(b *Bundle)  { b.Chain.Slots[1].ParentVotes = PayloadVotes{Timely: 1, Untimely: 9} }

func noEnvelope(offset int) fault {
	return func(b *Bundle) { b.Chain.Slots[offset].Envelope = &Envelope{} }
}

func withdraws(offset int, withdrawals ...BuilderWithdrawal) fault {
	return func(b *Bundle) { b.Chain.Slots[offset].Envelope.BuilderWithdrawals = withdrawals }
}

func init() {
	due, other := BuilderWithdrawal{Builder: 7, Address: owner, Amount: 5}, BuilderWithdrawal{Builder: 8, Address: owner, Amount: 5}
	maps.Copy(cases, map[string][]testCase{
		"validators.active": {
			{"all", operator(), "PASS", ""},
			{"exited", operator(func(b *Bundle) { b.Operator.Validators[1].Status = "exited_unslashed" }), "WARN", "validator 1 (0xa0000000…0001) is exited_unslashed"},
		},
		"validators.registered": {
			{"all", operator(), "PASS", ""},
			{"with no duty", operator(noDuty, listsNone(1)), "FAIL", "the relay b has no registration for validator 0"},
			{"at a relay that delivered to them", operator(listsNone(1)), inconclusive, "does not seem to show registrations"},
			{"no expectation", operator(func(b *Bundle) { b.Operator.Validators[0].Preferences = Preferences{} }), "PASS", "give --fee-recipient"},
			{"a registration with no gas limit", operator(func(b *Bundle) { b.Relays[0].Registrations[0].GasLimit = 0 }), inconclusive, ""},
			{"in Gloas", gloas(operator(listsNone(0))), "SKIP", "does not apply"},
		},
		"validators.proposed": {
			{"another's missed slot", operator(slotsAre(Missed, 1, 1)), "PASS", ""},
			{"missed", operator(slotsAre(Missed, 0, 1)), "FAIL", "b delivered a payload, but no block"},
			{"unread", operator(slotsAre(Unread, 0, 1)), inconclusive, ""},
			{"no duty", operator(noDuty), "SKIP", "none of your validators had a proposal duty"},
		},
		"validators.block_source": {
			{"local", operator(coinbase(owner)), "WARN", "was not taken"},
			{"local, strict", operator(coinbase(owner), strict), escalated, ""},
			{"under the min-bid", operator(coinbase(owner), func(b *Bundle) { b.Config.MinBid = wei(21) }), "WARN", "under the min-bid"},
			{"no bid", operator(coinbase(owner), func(b *Bundle) { b.Relays[0].Offers, b.Relays[1].Offers = nil, nil }), "WARN", "no relay received a bid"},
			{"unread relays", operator(coinbase(owner), relaysUnread), inconclusive, ""},
		},
		"validators.fee_recipient": {
			{"a builder's coinbase", operator(), "PASS", ""},
			{"local and wrong", operator(coinbase(stranger)), "FAIL", "slot 200 of validator 0"},
			{"local and wrong, beside a transfer", operator(coinbase(stranger), func(b *Bundle) {
				b.Payments.Blocks[0] = Payment{BlockHash: b.Chain.Slots[0].BlockHash, Recipient: owner, Gain: new(wei(1))}
			}), inconclusive, "an unrelated transfer"},
			{"perhaps an unread relay's", operator(coinbase(stranger), relaysUnread), inconclusive, ""},
			{"a wrong one in a bid", gloas(operator(func(b *Bundle) { b.Chain.Slots[0].Bid.FeeRecipient = stranger })), "FAIL", ""},
		},
		"validators.paid": {
			{"one wei short", operator(func(b *Bundle) {
				b.Payments.Blocks[0] = Payment{BlockHash: pbstest.PayloadHash(first, 1), Recipient: owner, Gain: new(wei(19))}
			}), "FAIL", "0.000000000000000001 ETH short"},
			{"another's block", operator(func(b *Bundle) { b.Payments.Blocks[1].Transfer, b.Payments.Blocks[1].Gain = wei(0), new(wei(0)) }), "PASS", ""},
			{"no balances", operator(func(b *Bundle) { b.Payments.Blocks[0].Transfer = wei(19) }), inconclusive, ""},
		},
		"validators.best_bid": {
			{"within a tenth", operator(bestOffer(22)), "PASS", `"shortfall":"2"`},
			{"beyond it", operator(bestOffer(23)), "WARN", "slot 200 of validator 0"},
		},
		"gloas.builder_share": {
			{"half", gloas(slotsAre(Missed, 100, 1), selfBuilt(50)), "PASS", `"rate":0.5,`},
			{"under half", gloas(slotsAre(Missed, 100, 1), selfBuilt(51)), "FAIL", "49 of 100"},
			{"too few blocks", gloas(slotsAre(Missed, 7, 94), selfBuilt(7)), "WARN", ""},
			{"too few could be read", gloas(slotsAre(Unread, 50, 51), selfBuilt(50)), inconclusive, ""},
		},
		"gloas.payload_revealed": {
			{"all", gloas(), "PASS", "all 100 payloads"},
			{"pruned, and on the chain", gloas(noEnvelope(0)), "PASS", ""},
			{"withheld", gloas(notBuiltOn, votedLate, noEnvelope(0)), "FAIL", "slot 200, built by builder 7, the payload was withheld (1 of 10"},
			{"late", gloas(notBuiltOn, votedLate), "FAIL", "too late"},
			{"late, and built on", gloas(votedLate), "WARN", ""},
			{"passed over", gloas(notBuiltOn), "WARN", "the next proposer"},
			{"an unread slot after it", gloas(slotsAre(Unread, 1, 1)), inconclusive, ""},
		},
		"gloas.builder_paid": {
			{"all", gloas(), "PASS", "builders paid 99 bids"},
			{"by another builder", gloas(withdraws(1, other)), "FAIL", "slot 200, built by builder 7, the withdrawal from the builder's stake was too small: it bid 0.000000005 ETH and paid 0 ETH"},
			{"another bid's larger payment", gloas(withdraws(1, BuilderWithdrawal{Builder: 7, Address: owner, Amount: 6})), "FAIL", "slot 200"},
			{"put off by a full payload", gloas(withdraws(1, other, other), withdraws(2, due, due)), "PASS", ""},
			{"one withdrawal for two bids", gloas(withdraws(1, other, other)), "FAIL", "slot 201"},
			{"not owed for a payload that is not on the chain", gloas(notBuiltOn, withdraws(1)), "PASS", ""},
			{"a pruned envelope", gloas(noEnvelope(1)), inconclusive, ""},
		},
	})
}
