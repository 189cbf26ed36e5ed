package commitboost_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"assay/internal/launch"
	"assay/internal/pbs/commitboost"
	"assay/internal/testenv"
)

// loads stands for the refused field of a config that has none.
const loads = "(it loads)"

// loadCases has configs, and the field for which each is refused.
func loadCases(relayAddress string) map[string]string {
	const (
		key    = "0xa55c1285d84ba83a5ad26420cd5ad3091e49c55a813eee651cd467db38a8c8e63192f47955e9376f6b42f6d190571cb5"
		head   = "chain = 'Hoodi'\n[pbs]\n"
		mux    = "[[mux]]\nid = 'a'\nvalidator_pubkeys = ['" + key + "']\n"
		signer = "[signer.local.loader]\nkey_path = 'keys.json'\n"
		custom = "chain = {genesis_time_secs = 1, slot_time_secs = 12, genesis_fork_version = '0x10000038', fulu_fork_slot = 0, chain_id = '7'}\n[pbs]\n"
	)
	url := "url = 'http://" + key + "@" + relayAddress + "'\n"
	relay, muxRelay := "[[relays]]\n"+url, "[[mux.relays]]\n"+url
	pbs := func(line string) string { return head + line + "\n" + relay }
	chain := func(from, to string) string { return strings.Replace(custom, from, to, 1) + relay }
	module := func(id, digit string) string {
		return fmt.Sprintf("[[modules]]\nid = '%s'\ntype = 'commit'\ndocker_image = 'x'\nsigning_id = '0x%s'\n", id, strings.Repeat(digit, 64))
	}
	plain := head + relay
	return map[string]string{
		plain:                      loads,
		custom + relay:             loads,
		chain("'7'", "'0x7'"):      loads,
		pbs("min_bid_eth = 0.99"):  loads,
		pbs("min_bid_eth = '0.5'"): loads,
		pbs("min_bid_eth = 0"):     loads,
		pbs("min_bid = 5"):         loads,
		pbs("validator_registration_batch_size = '5'"):                      loads,
		pbs("validator_registration_batch_size = ''"):                       loads,
		pbs("docker_image = 'ghcr.io/commit-boost/pbs:v0.10.0'"):            loads,
		plain + "headers = {X-Api-Key = 'k'}\nget_params = {a = 'b'}\n":     loads,
		plain + "enable_timing_games = true\ntarget_first_request_ms = 0\n": loads,
		plain + mux + muxRelay:                                              loads,
		plain + signer + module("M", "1") + module("N", "2"):                loads,

		"[pbs\n":                              "",
		"chain = 'Hoodi'\n" + relay:           "",
		"[pbs]\n" + relay:                     "chain",
		"chain = 'Goerli'\n[pbs]\n" + relay:   "chain",
		"chain = {path='x'}\n[pbs]\n" + relay: "chain.genesis_time_secs",
		chain("fulu_fork_slot = 0, ", ""):     "chain.fulu_fork_slot",
		chain("12", "'12'"):                   "chain.slot_time_secs",
		chain("0x10000038", "0x1000"):         "chain.genesis_fork_version",
		chain("'7'", "7"):                     "chain.chain_id",

		pbs("min_bid_eth = '1.0'"):                       "pbs.min_bid_eth",
		pbs("min_bid_eth = 'lots'"):                      "",
		pbs("skip_sigverify = 'true'"):                   "",
		pbs("late_in_slot_time_ms = 950"):                "pbs.timeout_get_header_ms",
		pbs("timeout_get_payload_ms = 0"):                "pbs.timeout_get_payload_ms",
		pbs("timeout_get_header_ms = 900.0"):             "pbs.timeout_get_header_ms",
		pbs("register_validator_retry_limit = '3'"):      "pbs.register_validator_retry_limit",
		pbs("validator_registration_batch_size = 'all'"): "pbs.validator_registration_batch_size",
		pbs("validator_registration_batch_size = 0"):     "pbs.validator_registration_batch_size",
		pbs("extra_validation_enabled = true"):           "pbs.rpc_url",
		pbs("rpc_url = '/geth'"):                         "pbs.rpc_url",
		pbs("host = 'localhost'"):                        "pbs.host",
		pbs("host = '::1'"):                              "pbs.host",
		pbs("port = '18550'"):                            "pbs.port",
		pbs("port = 65536"):                              "pbs.port",
		pbs("relay_check = 1"):                           "pbs.relay_check",
		pbs("http_timeout_seconds = -1"):                 "pbs.http_timeout_seconds",
		pbs("docker_image = 'my image'"):                 "pbs.docker_image",
		plain + "[metrics]\nstart_port = '9090'\n":       "metrics.start_port",
		plain + "[logs.stdout]\nuse_json = 'yes'\n":      "logs.stdout.use_json",

		head:                              "relays",
		plain + "skip_sigverify = true\n": "relays.skip_sigverify",
		plain + "validator_registration_batch_size = 5\n": "relays.validator_registration_batch_size",
		plain + "frequency_get_header_ms = '200'\n":       "relays.frequency_get_header_ms",
		plain + "get_header = 'ws'\n":                     "",
		plain + "headers = {'API key' = 'k'}\n":           "relays.headers",
		plain + "headers = {X-Api-Key = 7}\n":             "relays.headers",
		strings.Replace(plain, key+"@", "", 1):            "relays.url",
		strings.Replace(plain, "a55c", "0000", 1):         "relays.url",

		plain + mux: "mux.relays",
		plain + mux + muxRelay + "timing_games = true\n":                          "mux.relays.timing_games",
		plain + mux + muxRelay + strings.Replace(mux, "'a'", "'b'", 1) + muxRelay: "",
		plain + "[[mux]]\nid = 'a'\n" + muxRelay:                                  "mux.validator_pubkeys",
		plain + strings.Replace(mux, "a55c", "0000", 1) + muxRelay:                "mux.validator_pubkeys",
		plain + mux + "late_in_slot_time_ms = 9\n" + muxRelay:                     "mux.timeout_get_header_ms",

		plain + signer:                                                            "modules",
		plain + "[signer]\n" + module("M", "1"):                                   "signer",
		plain + "[signer]\nport = 0\n" + signer + module("M", "1"):                "signer.port",
		plain + "[signer.local.loader]\nkeys_path = 'k'\n" + module("M", "1"):     "signer.local.loader",
		plain + signer + module("M", ""):                                          "modules.signing_id",
		plain + signer + module("M", "0"):                                         "modules.signing_id",
		plain + signer + module("M", "1") + module("N", "1"):                      "modules.signing_id",
		plain + signer + module("M", "1") + module("M", "2"):                      "modules.id",
		plain + signer + strings.Replace(module("M", "1"), "commit", "events", 1): "modules.type",
	}
}

func TestLoadRules(t *testing.T) {
	for config, want := range loadCases("relay:4040") {
		got := loads
		if _, refusal := commitboost.CheckLoad(config); refusal != nil {
			got = refusal.Field
		}
		assert.Equal(t, want, got, config)
	}
}

func TestARealCommitBoostLoadsWhatTheRulesPass(t *testing.T) {
	relay := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer relay.Close()
	for _, program := range []string{"commit-boost-v0.10.0", "commit-boost-v0.11.0-rc1"} {
		t.Run(program, func(t *testing.T) {
			binary := testenv.Program(t, program)
			for config, field := range loadCases(relay.Listener.Addr().String()) {
				problem := tryConfig(t, binary, config)
				assert.Equal(t, field == loads, problem == "", "%s\n%s", config, problem)
			}
		})
	}
}

// tryConfig says what keeps a Commit-Boost from running as the config says, if anything does.
func tryConfig(t *testing.T, binary, config string) (problem string) {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "cb.toml"), []byte(config), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "keys.json"), []byte("[]"), 0o600))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	log := func(p *launch.Process) string { return strings.Join(p.LogSince(0), "\n") }
	start := func(service string) (*launch.Process, string) {
		port, err := launch.FreePort()
		require.NoError(t, err)
		address, cmd := fmt.Sprint("127.0.0.1:", port), exec.Command(binary, service)
		cmd.Dir, cmd.Env = dir, []string{"CB_CONFIG=cb.toml", "CB_PBS_ENDPOINT=" + address, "CB_SIGNER_ENDPOINT=" + address, "CB_JWTS=M=one,N=two", "CB_SIGNER_ADMIN_JWT=three"}
		process, err := launch.Start(cmd)
		require.NoError(t, err)
		return process, address
	}
	if strings.Contains(config, "[signer") {
		signer, address := start("signer")
		defer signer.Kill()
		if signer.AwaitListener(ctx, address) != nil {
			return "the signer did not start: " + log(signer)
		}
	}
	pbs, address := start("pbs")
	defer pbs.Kill()
	if pbs.AwaitListener(ctx, address) != nil {
		return "it did not start: " + log(pbs)
	}
	// It logs its muxes before this line.
	require.NoError(t, pbs.Await(ctx, func() bool { return strings.Contains(log(pbs), "starting PBS service") }))
	if strings.Contains(config, "[[mux]]") && !strings.Contains(log(pbs), "using mux") {
		return "it started without its muxes"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+address+"/eth/v1/builder/validators", strings.NewReader("[{}]"))
	require.NoError(t, err)
	request.Header = http.Header{"Content-Type": {"application/json"}, "User-Agent": {"assay"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "it dropped a registration: " + log(pbs)
	}
	defer response.Body.Close()
	require.Equal(t, http.StatusOK, response.StatusCode, log(pbs))
	return ""
}
