// Package validatorlist reads the files in which operators keep their validators.
package validatorlist

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/ethereum/go-ethereum/common"

	"assay/internal/bounded"
	"assay/internal/pbs/evidence"
	"assay/internal/plural"
)

// MaxValidators is a tenth of mainnet.
const MaxValidators = 100_000

// maxGasLimit is where a float64 stops being exact.
const maxGasLimit = 1 << 53

var (
	pubkeyPattern  = regexp.MustCompile(`^(?i)(?:0x)?([0-9a-f]{96})$`)
	addressPattern = regexp.MustCompile(`^(?i)(?:0x)?[0-9a-f]{40}$`)
	// A table with an empty cell is often saved with ".0" after each whole number.
	numberPattern = regexp.MustCompile(`^(\d{1,13})(?:\.0+)?$`)
	// groupedNumber has separators between its thousands.
	groupedNumber = regexp.MustCompile(`^\d{1,3}(?:[,._'\pZ]\d{3})+$`)
	nonDigits     = regexp.MustCompile(`\D`)
)

// Load reads a file. A validator that has no fee recipient or gas limit there gets the default.
func Load(path string, defaults evidence.Preferences) ([]evidence.Validator, error) {
	text, err := bounded.TextFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(text, defaults)
}

// Parse is Load for a text. No error quotes it, since the wrong file may hold a secret key.
func Parse(text []byte, defaults evidence.Preferences) ([]evidence.Validator, error) {
	read := tableEntries
	if start := bytes.TrimSpace(text); bytes.HasPrefix(start, []byte("{")) || bytes.HasPrefix(start, []byte("[")) {
		read = jsonEntries
	}
	entries, err := read(text)
	if err != nil {
		return nil, err
	}
	var validators []evidence.Validator
	type earlier struct {
		place string
		evidence.Preferences
	}
	seen := map[string]earlier{}
	for _, entry := range entries {
		validator, err := entry.validator()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", entry.place, err)
		}
		validator.FeeRecipient, validator.GasLimit = cmp.Or(validator.FeeRecipient, defaults.FeeRecipient), cmp.Or(validator.GasLimit, defaults.GasLimit)
		if first, repeated := seen[validator.ID()]; !repeated {
			seen[validator.ID()], validators = earlier{entry.place, validator.Preferences}, append(validators, validator)
		} else if !first.Equal(validator.Preferences) {
			return nil, fmt.Errorf("%s: the same validator is also listed at %s, with a different fee recipient or gas limit", entry.place, first.place)
		}
		if len(validators) > MaxValidators {
			return nil, fmt.Errorf("it has more validators than the limit of %d", MaxValidators)
		}
	}
	if len(validators) == 0 {
		return nil, errors.New("it lists no validator")
	}
	return validators, nil
}

// entry is one validator as a file spells it.
type entry struct {
	place string
	// id is a public key or an index.
	id, feeRecipient, gasLimit string
}

func (e *entry) validator() (validator evidence.Validator, err error) {
	if key := pubkeyPattern.FindStringSubmatch(e.id); key != nil {
		validator.Pubkey = evidence.Pubkey("0x" + strings.ToLower(key[1]))
	} else if index, valid := parseNumber(e.id); valid {
		validator.Index = &index
	} else {
		return validator, fmt.Errorf("expected a public key of 96 hex digits or a validator index in plain digits, but found something else, %s long", plural.Of(len([]rune(e.id)), "character"))
	}
	if e.feeRecipient != "" {
		if validator.FeeRecipient, err = ParseAddress(e.feeRecipient); err != nil {
			return validator, fmt.Errorf("the fee recipient: %w", err)
		}
	}
	if e.gasLimit != "" {
		if validator.GasLimit, err = ParseGasLimit(e.gasLimit); err != nil {
			return validator, fmt.Errorf("the gas limit: %w", err)
		}
	}
	return validator, nil
}

func parseNumber(text string) (uint64, bool) {
	match := numberPattern.FindStringSubmatch(text)
	// 12.000 may be twelve thousand.
	if match == nil || groupedNumber.MatchString(text) {
		return 0, false
	}
	number, err := strconv.ParseUint(match[1], 10, 64)
	return number, err == nil
}

// ParseAddress refuses an address in mixed case whose checksum is wrong, which is a typing mistake.
func ParseAddress(text string) (*common.Address, error) {
	if !addressPattern.MatchString(text) {
		return nil, errors.New("want an address of 40 hex digits")
	}
	address, digits := common.HexToAddress(text), text[len(text)-2*common.AddressLength:]
	if digits != strings.ToLower(digits) && digits != strings.ToUpper(digits) && digits != address.Hex()[len("0x"):] {
		return nil, errors.New("the address has a wrong checksum, so a digit may be mistyped")
	}
	return &address, nil
}

// ParseGasLimit also takes separators between the thousands, and a spreadsheet's 6E+07.
func ParseGasLimit(text string) (uint64, error) {
	if groupedNumber.MatchString(text) {
		text = nonDigits.ReplaceAllString(text, "")
	}
	if limit, err := strconv.ParseFloat(text, 64); err == nil && limit >= 1 && limit < maxGasLimit && limit == math.Trunc(limit) {
		return uint64(limit), nil
	}
	return 0, errors.New("want a whole number above 0, such as 60000000")
}
