name: mev-boost
binary: mev-boost
download: https://github.com/flashbots/mev-boost/releases
releases:
  - {since: v0.0, oldest_fork: capella, newest_fork: capella}
  - {since: v1.7, oldest_fork: capella, newest_fork: deneb}
  - {since: v1.8, oldest_fork: deneb, newest_fork: deneb}
  - {since: v1.9, oldest_fork: capella, newest_fork: electra}
  - {since: v1.10, oldest_fork: capella, newest_fork: fulu}
features:
  v1-fallback: v1.10
  config-file: v1.11
  timing-games: v1.11
  mux: v1.12
reads:
  min_bid_eth: {flag: min-bid, env: MIN_BID_ETH, default: 0}
  timeout_get_header_ms: {flag: request-timeout-getheader, env: RELAY_TIMEOUT_MS_GETHEADER, key: timeout_get_header_ms, default: 950}
  timeout_get_payload_ms: {flag: request-timeout-getpayload, env: RELAY_TIMEOUT_MS_GETPAYLOAD, default: 4000}
  timeout_register_validator_ms: {flag: request-timeout-regval, env: RELAY_TIMEOUT_MS_REGVAL, default: 3000}
  late_in_slot_time_ms: {key: late_in_slot_time_ms, default: 2000}
  skip_sigverify: {env: SKIP_RELAY_SIGNATURE_CHECK, default: false}
  relay_check: {flag: relay-check, env: RELAY_STARTUP_CHECK, default: false}
  request_max_retries: {flag: request-max-retries, env: REQUEST_MAX_RETRIES, default: 5}
keeps: [relays.enable_timing_games, relays.target_first_request_ms, relays.frequency_get_header_ms]
reserved_flags: [addr, config, relay, relays, relay-monitor, relay-monitors, genesis-fork-version, genesis-timestamp]
env:
  SLOT_SEC: "{{.Chain.SlotTime.Seconds}}"
  # Its own limit is one second, in which a busy machine cannot send it 100,000 registrations.
  MEV_BOOST_SERVER_READ_TIMEOUT_MS: "{{with .RegisterTimeout}}{{if gt .Seconds 10.0}}{{.Milliseconds}}{{end}}{{end}}"
  SKIP_RELAY_SIGNATURE_CHECK: "{{if .SkipSigverify}}1{{else}}0{{end}}"
run:
  - -addr
  - "{{.Host}}:{{.ListenPort}}"
  - -loglevel
  - debug
  - -min-bid
  - "{{.MinBid}}"
  - -genesis-fork-version
  - "{{.Chain.GenesisVersion}}"
  - -genesis-timestamp
  - "{{.Chain.GenesisTime}}"
  - -request-timeout-getheader
  - "{{.HeaderTimeout.Milliseconds}}"
  - -request-timeout-getpayload
  - "{{.PayloadTimeout.Milliseconds}}"
  - "{{with .RegisterTimeout}}-request-timeout-regval={{.Milliseconds}}{{end}}"
  - "{{if .RelayCheck}}-relay-check{{end}}"
  # It answers a block only once it has retried the relays that lost, 100 ms apart.
  - -request-max-retries
  - "{{or .PayloadRetries 2}}"
  # Old releases read no config file, so it is given only for what flags cannot set.
  - "{{if or .Muxes .TimingGames .OwnConfig}}-config{{else}}-relays{{end}}"
  - "{{if or .Muxes .TimingGames .OwnConfig}}{{.Dir}}/mev-boost.yaml{{else}}{{range $i, $relay := .Relays}}{{if $i}},{{end}}{{.URL}}{{end}}{{end}}"
config: mev-boost.yaml
files:
  mev-boost.yaml: |
    timeout_get_header_ms: {{.HeaderTimeout.Milliseconds}}
    late_in_slot_time_ms: {{.LateInSlot.Milliseconds}}
    relays:
    {{- range .Relays}}
      - url: {{.URL}}
        {{- range .Kept}}
        {{.Key}}: {{.Value}}
        {{- else}}
        enable_timing_games: {{$.TimingGames}}
        target_first_request_ms: {{$.FirstPoll.Milliseconds}}
        frequency_get_header_ms: {{$.PollInterval.Milliseconds}}
        {{- end}}
    {{- end}}
    {{- if .Muxes}}
    mux:
    {{- end}}
    {{- range .Muxes}}
      - id: {{.ID}}
        timeout_get_header_ms: {{$.MuxHeaderTimeout.Milliseconds}}
        late_in_slot_time_ms: {{$.LateInSlot.Milliseconds}}
        validator_pubkeys:
        {{- range .Validators}}
          - "{{.}}"
        {{- end}}
        relays:
          - url: {{.Relay.URL}}
            enable_timing_games: {{$.TimingGames}}
            target_first_request_ms: {{$.FirstPoll.Milliseconds}}
            frequency_get_header_ms: {{$.PollInterval.Milliseconds}}
    {{- end}}
