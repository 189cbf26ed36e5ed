package hivetest

import (
	"cmp"
	"strings"

	json "github.com/go-json-experiment/json/v1"
)

// numericKeys maps each key of geth's chain config to its variable.
var numericKeys = map[string]string{
	"chainId":             "HIVE_CHAIN_ID",
	"homesteadBlock":      "HIVE_FORK_HOMESTEAD",
	"daoForkBlock":        "HIVE_FORK_DAO_BLOCK",
	"eip150Block":         "HIVE_FORK_TANGERINE",
	"eip155Block":         "HIVE_FORK_SPURIOUS",
	"eip158Block":         "HIVE_FORK_SPURIOUS",
	"byzantiumBlock":      "HIVE_FORK_BYZANTIUM",
	"constantinopleBlock": "HIVE_FORK_CONSTANTINOPLE",
	"petersburgBlock":     "HIVE_FORK_PETERSBURG",
	"istanbulBlock":       "HIVE_FORK_ISTANBUL",
	"muirGlacierBlock":    "HIVE_FORK_MUIR_GLACIER",
	"berlinBlock":         "HIVE_FORK_BERLIN",
	"londonBlock":         "HIVE_FORK_LONDON",
	"arrowGlacierBlock":   "HIVE_FORK_ARROW_GLACIER",
	"grayGlacierBlock":    "HIVE_FORK_GRAY_GLACIER",
	"mergeNetsplitBlock":  "HIVE_MERGE_BLOCK_ID",
	"shanghaiTime":        "HIVE_SHANGHAI_TIMESTAMP",
	"cancunTime":          "HIVE_CANCUN_TIMESTAMP",
	"pragueTime":          "HIVE_PRAGUE_TIMESTAMP",
	"osakaTime":           "HIVE_OSAKA_TIMESTAMP",
	"amsterdamTime":       "HIVE_AMSTERDAM_TIMESTAMP",
	"bpo1Time":            "HIVE_BPO1_TIMESTAMP",
	"bpo2Time":            "HIVE_BPO2_TIMESTAMP",
	"bpo3Time":            "HIVE_BPO3_TIMESTAMP",
	"bpo4Time":            "HIVE_BPO4_TIMESTAMP",
	"bpo5Time":            "HIVE_BPO5_TIMESTAMP",
}

type blobs struct {
	Target   json.Number `json:"target"`
	Max      json.Number `json:"max"`
	Fraction json.Number `json:"baseFeeUpdateFraction"`
}

// defaultBlobs are the wrapper's, which from bpo3 on are not the fixtures'.
var defaultBlobs = map[string]blobs{
	"cancun":    {"3", "6", "3338477"},
	"prague":    {"6", "9", "5007716"},
	"osaka":     {"6", "9", "5007716"},
	"amsterdam": {"14", "21", "11684671"},
	"bpo1":      {"10", "15", "8346193"},
	"bpo2":      {"14", "21", "11684671"},
	"bpo3":      {"9", "14", "8832827"},
	"bpo4":      {"9", "14", "8832827"},
	"bpo5":      {"9", "14", "8832827"},
}

// ChainConfig is the JSON that Hive's go-ethereum wrapper makes of a node's
// variables. A value that is no decimal number is an error.
func ChainConfig(variables map[string]string) ([]byte, error) {
	number := func(name string, unset json.Number) json.Number { return cmp.Or(json.Number(variables[name]), unset) }
	schedule := map[string]blobs{}
	for fork, unset := range defaultBlobs {
		prefix := "HIVE_" + strings.ToUpper(fork) + "_BLOB_"
		schedule[fork] = blobs{number(prefix+"TARGET", unset.Target), number(prefix+"MAX", unset.Max), number(prefix+"BASE_FEE_UPDATE_FRACTION", unset.Fraction)}
	}
	config := map[string]any{
		"ethash":                        struct{}{},
		"terminalTotalDifficulty":       number("HIVE_TERMINAL_TOTAL_DIFFICULTY", "9223372036854775807"),
		"terminalTotalDifficultyPassed": true,
		"blobSchedule":                  schedule,
		"depositContractAddress":        cmp.Or(variables["HIVE_DEPOSIT_CONTRACT_ADDRESS"], "0x00000000219ab540356cBB839Cbe05303d7705Fa"),
	}
	if vote, set := variables["HIVE_FORK_DAO_VOTE"]; set {
		config["daoForkSupport"] = vote == "1"
	}
	for key, name := range numericKeys {
		if value := number(name, ""); value != "" {
			config[key] = value
		}
	}
	return json.Marshal(config)
}
