package suite

import "regexp"

// choice picks tests by their names, such as ommers[fork_London]. Either field may be nil.
type choice struct{ only, except *regexp.Regexp }

const (
	// bodyMismatch are blocks that an honest peer cannot deliver.
	bodyMismatch = `invalid_(transactions_root|ommers_hash|withdrawals_root)\[`
	// someInvalid are one invalid block of each kind that a sync meets in its own way.
	someInvalid = `invalid_(first_block.fork|then_valid_sibling|state_root_in_batch.fork_Prague|state_root.fork_Berlin|extra_data.fork_Prague)`
	// mainForks are the forks that change what a block, a receipt or the state holds.
	mainForks = `transactions.fork_(Frontier|Byzantium|London|Paris|Shanghai|Cancun|Prague|Osaka|Amsterdam)\]|` +
		`fork_transition.fork_(BerlinToLondon|CancunToPrague|BPO2ToAmsterdam)`
	contents = `storage|receipts|two_branches|withdrawals_alone|execution_requests|ommers\[|single_block|long_chain`
)

func named(pattern string) *regexp.Regexp {
	return regexp.MustCompile("^" + Name + "::(" + pattern + ")")
}

// defaultTests keeps a run of all modes short. Most tests are about one validity
// rule, and a mode that is about something else learns nothing new from each.
var defaultTests = map[string]choice{
	"full":   {except: named(bodyMismatch)},
	"engine": {except: named(bodyMismatch + `|long_chain|deep_reorg|large_|invalid_block_size|.*_in_batch`)},
	"serve": {only: named(`transactions.fork_(Frontier|Byzantium|London|Cancun|Prague|Amsterdam)\]|fork_transition.fork_(IstanbulToBerlin|BerlinToLondon|CancunToPrague|BPO2ToAmsterdam)|` +
		`head_at_fork|two_forks_at_once|storage.fork_(Shanghai|Amsterdam)|withdrawals_alone.fork_Shanghai|receipts|ommers\[|large_|long_chain|scheduled_fork|invalid_then_valid_sibling`)},
	"faulty": {only: named(mainForks + "|" + contents + `|transactions.fork_(Homestead|Berlin)|fork_transition.fork_(Paris|Shanghai|Prague)|` + someInvalid + "|" + bodyMismatch)},
	"snap":   {only: named(`storage.fork_(Shanghai|Amsterdam)|receipts|single_block|small_state|ommers\[|transactions.fork_Osaka|fork_transition.fork_BPO2ToAmsterdam`)},
	"reorg": {only: named(`transactions.fork_(Paris|Amsterdam)\]|storage.fork_Shanghai|receipts.fork_Prague|two_branches|long_chain|deep_reorg|` +
		`invalid_(first_block.fork|state_root_in_batch.fork_Prague|extra_data.fork_Prague)`)},
	"restart": {only: named(`transactions.fork_Osaka\]|storage.fork_Shanghai|long_chain|deep_reorg`)},
}

// RunsByDefault reports whether a run of all modes gives the test to the mode.
func RunsByDefault(id, mode string) bool {
	tests := defaultTests[mode]
	return (tests.only == nil || tests.only.MatchString(id)) && (tests.except == nil || !tests.except.MatchString(id))
}

var firstRelease = named(`(long_chain|large_bodies|single_block|execution_requests|invalid_requests_hash).fork_Prague\]|` +
	`(invalid_then_valid_sibling|invalid_first_block|invalid_excess_blob_gas).fork_Cancun\]|ommers.fork_London\]|` +
	`transactions.fork_(Frontier|Homestead|TangerineWhistle|SpuriousDragon|Byzantium|Constantinople(Fix)?|Istanbul|Berlin|London|Paris|` +
	`Shanghai|Cancun|Prague|Osaka|BPO[1-5]|Amsterdam(BPO(In|De)crease)?)\]|` +
	`fork_transition.fork_(BerlinToLondonAt5|(ParisToShanghai|ShanghaiToCancun|CancunToPrague|PragueToOsaka|OsakaToBPO1|BPO2ToBPO3|BPO2ToAmsterdam)AtTime15k)\]|` +
	`invalid_(state_root.fork_(Berlin|Paris|Prague|Amsterdam)|(gas_used|timestamp).fork_Shanghai|receipts_root.fork_Osaka|difficulty.fork_Byzantium|` +
	`base_fee.fork_(London|Cancun)|access_list_hash.fork_Amsterdam|transaction_nonce.fork_(Homestead|Prague))\]`)

// InFirstRelease reports whether the first release had the test. Its journals name no others.
func InFirstRelease(id string) bool { return firstRelease.MatchString(id) }
