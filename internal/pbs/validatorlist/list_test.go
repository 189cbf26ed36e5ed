package validatorlist_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"assay/internal/pbs/evidence"
	"assay/internal/pbs/validatorlist"
)

// In a test's text, K and L stand for two keys, and A for an address.
var (
	k, l, address = "0x" + strings.Repeat("a1", 48), "0x" + strings.Repeat("b2", 48), "0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed"
	expand        = strings.NewReplacer("$K", k, "$L", l, "$BARE", strings.ToUpper(k[2:]), "$A", address)
)

func parse(text string, defaults evidence.Preferences) (string, error) {
	validators, err := validatorlist.Parse([]byte(expand.Replace(text)), defaults)
	var all []string
	for _, v := range validators {
		one := v.ID()
		if v.FeeRecipient != nil {
			one += " " + v.FeeRecipient.Hex()
		}
		if v.GasLimit != 0 {
			one += fmt.Sprint(" ", v.GasLimit)
		}
		all = append(all, one)
	}
	return strings.Join(all, ", "), err
}

func TestTheFormsThatOperatorsKeep(t *testing.T) {
	for text, want := range map[string]string{
		"# mine\r\n$BARE\r\n\r\n  $L  # second\r\n12\r\n$K\r\n": "$K, $L, 12",
		"1, 2,3":         "1, 2, 3",
		"$K,$L\n":        "$K, $L",
		"$K,\n$L,\n":     "$K, $L",
		"$K $A\n$L $A":   "$K $A, $L $A",
		"5,$K\n6,$L":     "$K, $L",
		"5,$A,36000000":  "5 $A 36000000",
		"node a,$K,$A\n": "$K $A",

		"Validators\n\nIndex;Public Key;Fee Recipient;Gas Limit;Note\n1;$K;$A;60,000,000;a, b\n2.0;;;;\n": "$K $A 60000000, 2",
		"index\tvalidator_index\tbalance\n0\t77\t32\n":                                                    "77",
		"\"pubkey\",\"suggested_fee_recipient\"\n\"$K\",\"$A\"\n":                                         "$K $A",

		`{"data":[{"validating_pubkey":"$K","derivation_path":"m/12381/3600/0/0/0","readonly":false}]} {"data":[{"pubkey":"$L","url":"https://signer"}]}`: "$K, $L",

		`{"data":{"pubkey":"$K","ethaddress":"$A"}}`:           "$K $A",
		`{"data":[{"index":"4","validator":{"pubkey":"$K"}}]}`: "$K",
		`["$K", 7, "8"]`: "$K, 7, 8",
		`[{"pubkey":"$BARE","amount":32000000000},{"index":3,"gas_limit":9}]`: "$K, 3 9",
	} {
		got, err := parse(text, evidence.Preferences{})
		require.NoError(t, err, text)
		require.Equal(t, expand.Replace(want), got, text)
	}
	got, err := parse("pubkey,gas_limit\n$K,6E+07\n$L,\n", evidence.Preferences{GasLimit: 9})
	require.NoError(t, err)
	require.Equal(t, expand.Replace("$K 60000000, $L 9"), got)
}

func TestWhatCouldBeMisreadIsRefused(t *testing.T) {
	secret := "0x" + strings.Repeat("5e", 32)
	for text, want := range map[string]string{
		"# none\n":      "lists no validator",
		"$K\n" + k[:97]: "line 2: expected a public key",
		secret:          "line 1: expected a public key",
		"$K," + secret:  "cannot tell what column 2 holds",
		"1,32\n2,32":    "line 1: assay cannot tell",
		"$K,60000000":   "Add a header",
		"index\n12.000": "line 2",
		"index\n1,234":  "more cells than the header",
		"$K,$A\n$K":     "line 2: the same validator is also listed at line 1",
		"$K,0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAee": "checksum",
		"pubkey,gas_limit\n$K,60M":                      "the gas limit",
		"pubkey,public_key\n$K,$L":                      "columns 1 and 2 are names for the same field",
		`{"message":"Unauthorized"}`:                    "entry 1 has no",
		"[\n\"" + secret + "\" oops]":                   "line 2 is not valid JSON",
		strings.Repeat("word ", 24):                     "line 1",
	} {
		_, err := parse(text, evidence.Preferences{})
		require.ErrorContains(t, err, want, text)
		require.NotRegexp(t, "5e5e|word", err.Error())
	}
}

func TestEverySpellingOfATableGivesItsValidators(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		indices := rapid.SliceOfNDistinct(rapid.IntRange(0, 3_000_000), 1, 20, rapid.ID).Draw(t, "indices")
		order := rapid.Permutation([]int{0, 1, 2, 3}).Draw(t, "columns")
		separator, quote := rapid.SampledFrom([]string{",", ", ", ";", "\t", "|"}).Draw(t, "separator"), rapid.SampledFrom([]string{"", `"`}).Draw(t, "quote")
		line := func(cells ...string) string {
			ordered := make([]string, len(cells))
			for i, from := range order {
				ordered[i] = quote + cells[from] + quote
			}
			return strings.Join(ordered, separator) + rapid.SampledFrom([]string{"\n", "\r\n", "\n\n"}).Draw(t, "end")
		}
		text, want := line("Validator Index", "feeRecipient", "gas-limit", "name"), []string{}
		for _, index := range indices {
			text += line(fmt.Sprint(index), address, fmt.Sprint(index+1), "a node")
			want = append(want, fmt.Sprint(index, " ", address, " ", index+1))
		}
		got, err := parse(text, evidence.Preferences{})
		require.NoError(t, err, text)
		require.Equal(t, strings.Join(want, ", "), got)
	})
}
