package cbconfig_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/pbs/cbconfig"
)

func TestLoadRules(t *testing.T) {
	const (
		key    = "0xa55c1285d84ba83a5ad26420cd5ad3091e49c55a813eee651cd467db38a8c8e63192f47955e9376f6b42f6d190571cb5"
		url    = "url = 'http://" + key + "@relay:4040'\n"
		relay  = "[[relays]]\n" + url
		head   = "chain = 'Hoodi'\n[pbs]\n"
		mux    = "[[mux]]\nid = 'a'\nvalidator_pubkeys = ['" + key + "']\n"
		module = "[[modules]]\nid = 'M'\ntype = 'commit'\ndocker_image = 'x'\n"
	)
	signingID := func(digit string) string { return "signing_id = '0x" + strings.Repeat(digit, 64) + "'\n" }
	_, refusal := cbconfig.CheckLoad(head + "min_bid_eth = 0.99\n" + relay + mux + "[[mux.relays]]\n" + url + "[signer]\n" + module + signingID("1"))
	require.Nil(t, refusal)

	for config, field := range map[string]string{
		"[pbs\n":                               "",
		"[pbs]\n" + relay:                      "chain",
		"chain = 'Goerli'\n[pbs]\n" + relay:    "chain",
		"chain = {path='x'}\n[pbs]\n" + relay:  "chain.genesis_time_secs",
		head:                                   "relays",
		head + "min_bid_eth = '1.0'\n" + relay: "pbs.min_bid_eth",
		head + "late_in_slot_time_ms = 950\n" + relay:            "pbs.timeout_get_header_ms",
		head + "timeout_get_payload_ms = 0\n" + relay:            "pbs.timeout_get_payload_ms",
		head + "register_validator_retry_limit = '3'\n" + relay:  "pbs.register_validator_retry_limit",
		head + "extra_validation_enabled = true\n" + relay:       "pbs.rpc_url",
		head + relay + "skip_sigverify = true\n":                 "relays.skip_sigverify",
		head + relay + "validator_registration_batch_size = 5\n": "relays.validator_registration_batch_size",
		head + "[[relays]]\nurl = 'http://relay'\n":              "relays.url",
		head + strings.Replace(relay, "a55c", "0000", 1):         "relays.url",
		head + relay + mux: "mux.relays",
		head + relay + "[[mux]]\nid = 'a'\n[[mux.relays]]\n" + url:              "mux.validator_pubkeys",
		head + relay + mux + "late_in_slot_time_ms = 9\n[[mux.relays]]\n" + url: "mux.timeout_get_header_ms",
		head + relay + "[signer]\n":                                             "modules",
		head + relay + "[signer]\n" + module:                                    "modules.signing_id",
		head + relay + "[signer]\n" + module + signingID("0"):                   "modules.signing_id",
	} {
		_, refusal := cbconfig.CheckLoad(config)
		require.NotNil(t, refusal, config)
		require.Equal(t, field, refusal.Field, config)
	}
}
