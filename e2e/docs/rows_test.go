package docs_test

// row says what becomes of a command of the manual.
type row struct {
	// line is the command. One that ends in "…" stands for all that start so.
	line  string
	needs []need
	// program is a need from ASSAY_PROGRAMS. Without it only this command is skipped, so no later one may use its files.
	program need
	// narrow is appended to a command that would take too long as it stands.
	narrow string
	// inClone runs it in the checkout, with the test's own environment.
	inClone bool
	exit    int
	// prints is a pattern for its output.
	prints string
	// omits, if set, is text that the output must not hold.
	omits string
	// cannot is why it is not run. If it calls assay, its flags are still parsed.
	cannot string
}

const (
	allPassed     = `(?m)^PASS: [1-9]\d* passed, 0 failed`
	oneCase       = "--case bid.wrong-parent$"
	casesPassed   = `(?m)^bid +1 passed`
	setsVariable  = "it only sets a variable"
	needsFork     = "it changes the checkout, and needs the reader's own go-ethereum"
	needsKurtosis = "it needs Kurtosis and Docker; e2e/pbs runs the like on stand-ins"
)

var rows = []row{
	// README.md
	{line: "go run gotest.tools/gotestsum@…", cannot: "it is the test suite itself"},
	{line: "go test …", cannot: "it is the test suite itself, or one of its long benchmarks"},
	{line: "go run ./cmd/assay wirex", inClone: true, program: onlyInCI, prints: allPassed},
	{line: "assay wirex --client geth=build/bin/geth --sim.limit transactions.fork_Osaka", needs: []need{realGeth}, prints: allPassed},
	{line: "assay run --sidecar mev-boost=./mev-boost --case 'one-wei-apart|wrong-parent|wrong-transactions'", program: realMevBoost, exit: 1},
	{line: "assay run --sidecar mev-boost=./mev-boost", program: wholeSuite(realMevBoost), exit: 1},
	{line: `assay verify --beacon "$BEACON" --relay "$RELAY" --execution "$EXECUTION" --validators validators.txt --fee-recipient "$FEE_RECIPIENT"`},

	// test-your-client.md
	{line: "assay wirex --client geth=build/bin/geth --output-dir results --html report.html", program: wholeSuite(realGeth), prints: allPassed},
	{line: "assay wirex --client geth=build/bin/geth --mode full --sim.limit invalid_early_empty_requests_hash --output-dir failed", needs: []need{realGeth}, exit: 1},
	{line: "assay wirex --client geth=build/bin/geth --input fixtures.tar.gz --quick", needs: []need{corpus, realGeth}, prints: `quick: \d+ of \d+ tests`},

	// install.md and development.md
	{line: `docker run --rm --user "$(id -u)" -v "$PWD:/data" assay wirex --output-dir results`, cannot: "it needs Docker"},
	{line: "assay doctor wirex local", prints: `ready +wirex(?s:.*)ready +local`},
	{line: "assay completion bash > assay.bash"},
	{line: "LODESTAR_PRESET=mainnet go test …", cannot: "it is the test suite itself"},
	{line: "go run ./e2e/seed", cannot: "it builds a geth and runs the suite on each bug; CI runs a sample"},
	{line: "goreleaser release --snapshot --clean", cannot: "it writes into the checkout; e2e/release runs it in a clone"},

	// NOTICE.md
	{line: "go mod edit -replace github.com/ethereum/go-ethereum=../go-ethereum", cannot: needsFork},
	{line: "go mod tidy", cannot: needsFork},
	{line: "go build ./cmd/assay", cannot: needsFork},

	// wirex.md, inputs.md and modes.md
	{line: "assay wirex --mode full --fork London", prints: allPassed},
	{line: "assay wirex --input fixtures.tar.gz --fork Prague --sim.limit eip3855", needs: []need{corpus}, prints: allPassed},
	{line: "assay wirex --input tests@v20.0.0", needs: []need{corpus, mockGitHub}, narrow: "--sim.limit eip3855", prints: allPassed},

	{line: "assay wirex --mode engine --fork BPO1", prints: allPassed},
	{line: "assay wirex --input fixtures.tar.gz --quick --mode full,engine --sim.limit eip3855", needs: []need{corpus}, prints: `PASS: .* quick: \d+ of \d+ tests`},

	// suite.md
	{line: "assay wirex --list --fork Osaka", prints: "invalid_block_size"},
	{line: "assay wirex --mode snap --sim.limit id:single_block", prints: allPassed},

	{line: "assay wirex --mode reorg --sim.limit transactions.fork_Osaka", prints: allPassed},
	{line: "assay wirex --client geth --mode restart --sim.limit single_block", needs: []need{realGeth}, prints: allPassed},

	// clients.md
	{line: "assay wirex --client geth --fork Cancun --mode full", needs: []need{realGeth}, prints: allPassed},
	{line: "assay wirex --client reth=target/release/reth", program: realReth, narrow: "--mode full --sim.limit id:single_block", prints: allPassed},
	{line: "shared=…", cannot: setsVariable},
	{line: "invalid=…", cannot: setsVariable},
	{line: "spread=…", cannot: setsVariable},
	{line: `assay wirex --input fixtures.tar.gz --sim.limit "$shared|$invalid|$spread" …`, cannot: "it takes a quarter of an hour"},
	{line: "assay wirex --client geth@old=./geth-old --client geth@new=build/bin/geth --client ethereumjs --mode full --sim.limit invalid_base_fee", needs: []need{realGeth, realEthereumJS}, exit: 1},
	{line: "assay genesis --client geth --sim.limit 'id:invalid_state_root[fork_Prague]' --output-dir debug", needs: []need{realGeth}, prints: "--attach"},
	{line: "assay wirex --client-profile mine.yaml --client mine --fork Cancun --mode full", needs: []need{realGeth}, prints: allPassed},

	// modes.md
	{line: "assay wirex --mode serve --sim.limit 'receipts.fork_Prague'", prints: allPassed},
	{line: "assay wirex --mode faulty --sim.limit id:storage", prints: allPassed},
	{line: "assay wirex --mode faulty --sim.limit id:single_block --wirex-faults transaction-changed,bodies-empty", prints: allPassed},
	{line: "assay wirex --mode faulty --sim.limit id:single_block --wirex-faults headers-silence …", program: onlyInCI, prints: allPassed},

	// defects.md
	defect("--input fixtures.tar.gz --fork Prague --sim.limit test_init_collision_create_tx", "FAIL rejected: 6 tests", nil, wholeCorpus),
	defect("--input fixtures.tar.gz --fork Prague --sim.limit test_invalid_layout", "FAIL wrong-reason: 20 tests", nil, wholeCorpus),
	defect("--mode full --sim.limit invalid_early_empty_requests_hash", "FAIL accepted: 1 test", nil),
	defect("--mode reorg --sim.limit deep_reorg_deletes_account", "FAIL wrong-reply: 1 test", nil),
	defect("--client reth --mode serve,reorg --sim.limit ::transactions.fork_Osaka", "FAIL (handshake|wrong-head): 1 test(?s:.*)FAIL (handshake|wrong-head): 1 test", realReth),
	defect("--client erigon --mode serve --sim.limit fork_transition.fork_IstanbulToBerlin", "FAIL (no-reply|handshake): 1 test", realErigon),
	defect("--client reth --mode full --sim.limit invalid_difficulty.fork_Byzantium", "FAIL accepted: 1 test", realReth),
	defect("--client reth --mode full --sim.limit invalid_high_signature.fork_Prague", "FAIL (crashed|engine-error): 1 test", realReth),
	defect("--client reth --mode full --sim.limit 'invalid_empty_system_contract|invalid_deposit_log_length'", "FAIL accepted: 2 tests", realReth),
	defect("--client erigon --mode full --sim.limit 'invalid_receipts_root.fork_Homestead|invalid_block_size'", "FAIL accepted: 1 test(?s:.*)FAIL timeout: 1 test", realErigon),
	defect("--client erigon --mode full -n1 --sim.limit '(fork_transition|invalid_dao_extra_data).fork_HomesteadToDao'", "FAIL engine-error: 1 test(?s:.*)caused by an earlier test", realErigon),
	defect("--client ethereumjs --mode full --sim.limit invalid_nonce_after_merge.fork_Prague --wirex-sync-timeout 20", "FAIL (timeout|disconnected): 1 test", nil, realEthereumJS),
	defect("--client reth --input fixtures.tar.gz --fork Prague --sim.limit test_init_collision_create_tx", "FAIL rejected: 6 tests", realReth, wholeCorpus),
	defect("--client reth --input fixtures.tar.gz --fork Prague --sim.limit test_invalid_log_length", "FAIL wrong-reason: 2 tests", realReth, wholeCorpus),
	defect("--client reth --input fixtures.tar.gz --fork Prague --sim.limit HighGasPriceParis", "FAIL disconnected: 1 test", realReth, wholeCorpus),
	defect("--client reth --mode serve --sim.limit ::receipts.fork_Homestead", "FAIL wrong-reply: 1 test", realReth),
	defect("--client reth --mode full --sim.limit ::storage.fork_Shanghai", "FAIL rejected: 1 test", realReth),
	defect("--client erigon --mode reorg --sim.limit invalid_state_root_in_batch.fork_Prague", "FAIL engine-error: 1 test", realErigon),
	defect("--client erigon --mode reorg --sim.limit invalid_extra_data.fork_Prague", "FAIL wrong-chain: 1 test", realErigon),
	defect("--client erigon --input fixtures.tar.gz --fork Prague --sim.limit emptyBlobhashList", "FAIL timeout: 1 test", realErigon, wholeCorpus),
	defect("--client erigon --input fixtures.tar.gz --fork Shanghai --sim.limit 'test_large_amount|same_address.*single' --wirex-no-sort-by-chain-length", "empty branch data", realErigon, wholeCorpus),
	defect("--client ethereumjs --mode full --sim.limit invalid_base_fee", "FAIL wrong-blame: 1 test", nil, realEthereumJS),
	defect("--client ethereumjs --input fixtures.tar.gz --fork Prague --sim.limit NonEmptyAccount_send_Paris", "FAIL wrong-reason: 1 test", nil, wholeCorpus, realEthereumJS),
	defect("--client ethereumjs --input fixtures.tar.gz --fork Cancun --sim.limit ::CallEcrecover0_gas3000", "FAIL rejected: 1 test", nil, wholeCorpus, realEthereumJS),
	defect("--client ethereumjs --input fixtures.tar.gz --fork Shanghai --sim.limit 'test_contract_creating_tx.*over_limit_ones'", "FAIL disconnected: 1 test", nil, wholeCorpus, realEthereumJS),
	defect("--client ethereumjs --input fixtures.tar.gz --fork Cancun --sim.limit 'test_valid_mcopy.*-two_words_backward_overwrite]'", "FAIL handshake: 1 test", nil, wholeCorpus, realEthereumJS),
	defect("--client ethereumjs --mode full --sim.limit ::invalid_state_root.fork_Prague", "FAIL wrong-chain: 1 test", nil, realEthereumJS),
	defect("--client ethereumjs --mode serve --sim.limit ::transactions.fork_Shanghai", "FAIL wrong-reply: 1 test", nil, realEthereumJS),
	{line: "assay run --sidecar commit-boost --case 'always-500…", program: realCommitBoost, exit: 1, prints: "8 failed"},
	{line: "assay run --sidecar mev-boost=./mev-boost --case 'wrong-(transactions|withdrawals)|register.ssz'", program: realMevBoost, exit: 1, prints: "3 failed"},

	// ci.md
	{line: "assay wirex --mode full --fork London --output-dir london", prints: allPassed},
	{line: "assay wirex --input fixtures.tar.gz --fork Prague --client geth --expect known.yaml --output-dir results", needs: []need{corpus, realGeth}, prints: "PASS: 39 passed", omits: "STALE"},
	{line: "assay wirex --input fixtures.tar.gz --fork Prague --output-dir failed", needs: []need{corpus}, exit: 1, prints: "FAIL: 39 passed, 10 failed"},
	{line: "assay wirex --rerun-failed failed/report.json --confirm 2", exit: 1, prints: "FAIL: 0 passed, 10 failed"},
	{line: "assay wirex --resume results", prints: "PASS: 39 passed"},
	{line: "assay wirex --mode engine --fork Cancun --shard 1/2 --output-dir shard-1", prints: allPassed},
	{line: "assay wirex --mode engine --fork Cancun --shard 2/2 --output-dir shard-2", prints: allPassed},
	{line: "assay merge shard-*/ --junit junit.xml", prints: allPassed},

	// hive.md
	{line: "./hive --sim assay …", cannot: "it needs Hive and Docker"},
	{line: "HIVE_SIMULATOR=http://127.0.0.1:3000 assay wirex --wirex-bals both", cannot: "it needs Hive; e2e/hive runs the like on a stand-in"},

	// sidecars.md and sidecar-setup.md
	{line: "assay run --sidecar mev-boost=./mev-boost --results-dir results --html report.html", program: wholeSuite(realMevBoost), exit: 1, prints: "(?m)^FAIL: .* 3 failed"},
	{line: "assay run --sidecar mev-boost=./mev-boost --case 'wrong-parent|wrong-transactions' --expect known.yaml --junit junit.xml", program: realMevBoost, prints: "WARN +payload.wrong-transactions: known failure"},
	{line: "assay run --sidecar mev-boost=./mev-boost --sidecar-arg=-min-bid=0.05 --case 'choice.*min-bid'", program: realMevBoost},
	{line: "assay run --list --case 'one-wei-apart|wrong-parent'"},
	{line: "assay run --sidecar mev-boost --sidecar-arg=-min-bid=0.05 …", program: realMevBoost, narrow: oneCase, prints: casesPassed},
	{line: "assay run --sidecar-config cb-config.toml", program: realCommitBoost, needs: []need{commitBoostConfig}, narrow: oneCase, prints: casesPassed},
	{line: "assay run --sidecar-profile mine.yaml", program: realMevBoost, narrow: oneCase, prints: casesPassed},
	{line: "assay run --sidecar commit-boost --attach 18550 --case bid.wrong-parent", cannot: "it needs a fixed port, and the reader to start the sidecar; e2e/sidecar runs the like"},

	// scenarios.md
	{line: "assay run --window-slots 8 --results-dir results", prints: "PASS: \\d+ passed"},
	{line: "assay run cb-basic cb-mux", program: realCommitBoost, prints: "PASS: 2 of 2 scenarios"},
	{line: "unshare -rn sh -c …", program: realCommitBoost, needs: []need{namespaceTools}, prints: `PASS +tier 2 +cb_get_header_matrix`},
	{line: "assay run cb-min-bid --sidecar mev-boost=./mev-boost --window-slots 8", program: realMevBoost, prints: `PASS .* feature.min_bid`},
	{line: "assay run cb-basic --beacon-node prysm=./prysm --fork-epoch 1 --target-epoch 4", cannot: "it needs Prysm, and takes nine minutes; e2e/pbs runs the like with -finality"},
	{line: "assay run --beacon-node lodestar --target-epoch 4", cannot: "it takes over three minutes; e2e/pbs runs the like with -finality"},
	{line: "assay scenario --list", prints: "cb-mux"},
	{line: "assay scenario --base cb-mux --set clients=geth-teku,signer=true --out mux-teku.yml"},
	{line: `echo '{"topology": "two-relays", "min_bid": 0.25}' > spec.json`},
	{line: "assay scenario --spec spec.json --show-spec", prints: "min_bid_eth = 0.25"},
	{line: "assay run --window-slots 4 --fault underpay@1:2..3", exit: 1},
	{line: "assay run --sidecar mev-boost=./mev-boost --window-slots 8 --fault slow@1:2..4", program: realMevBoost, prints: `PASS +tier 1 +fault.slow`},
	{line: `ASSAY_BUILDER_KEY="$KEY" assay relay …`, cannot: "it serves a devnet until it is interrupted; e2e/pbs runs the like with a real geth"},

	// kurtosis.md, on a desk that has neither Kurtosis nor Docker
	{line: "assay doctor kurtosis", exit: 1, prints: `missing +kurtosis`},
	{line: "assay generate"},
	{line: "assay preflight configs/generated/cb-mux.yml", prints: `helix.*inconclusive(?s:.*)commit-boost.*pass`},
	{line: "assay run --backend kurtosis cb-mux --target-epoch 1 --min-epochs 1", cannot: needsKurtosis},
	{line: "assay run configs/generated --jobs 2 --results-dir results", cannot: needsKurtosis},

	// pbs.md, with stand-ins for the beacon node and the relay
	{line: `assay verify --beacon "$BEACON" --relay "$RELAY" --slots 200..264 --output-dir results`, prints: `PASS .* payload_hash_match`},
	{line: "assay verify --replay results/evidence.json --mev-threshold 0.9", prints: `PASS .* payload_hash_match`},
	{line: "assay verify --enclave CB-Testnet --config cb-mux.yml", cannot: needsKurtosis},
	{line: "assay checks", prints: "proposer_paid"},

	// validators.md, with the same stand-ins
	{line: `printf '%s\n' 3 5 > validators.txt`},
	{line: `assay verify --beacon "$BEACON" --relay "$RELAY" --execution "$EXECUTION" --validators validators.txt --fee-recipient "$FEE_RECIPIENT" --gas-limit 45000000 --html report.html`, exit: 1},
	{line: `assay verify --beacon "$BEACON" --relay "$RELAY" --execution "$EXECUTION" --validators validators.txt --fee-recipient "$FEE_RECIPIENT" --watch`, cannot: "it runs until it is stopped; e2e/pbs runs the like"},

	// validators-reference.md
	{line: `printf '%s\n' validator_index,fee_recipient,gas_limit …`},
	{line: `assay verify --beacon "$BEACON" --relay "$RELAY" --validators validators.csv`},

	// reports.md
	{line: "assay wirex --mode full --fork London --output-dir results", prints: allPassed},
	{line: `jq -r 'select(.check.id // "" | contains("ommers")) | .transcript[].text' results/journal.jsonl`, needs: []need{jq}, prints: "forkchoiceUpdated"},
	{line: "assay report results", prints: "report.html"},
	{line: "assay wirex --mode full --fork London --output-dir after", prints: allPassed},
	{line: "assay diff results after", prints: "PASS -> PASS: 0 regressions"},
}
