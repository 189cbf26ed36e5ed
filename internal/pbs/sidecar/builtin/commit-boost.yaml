name: commit-boost
binary: commit-boost
download: https://github.com/Commit-Boost/commit-boost-client/releases
# Before v0.10, PBS and the signer were two binaries, with other arguments.
releases:
  - {since: v0.10, oldest_fork: electra, newest_fork: fulu}
  - {since: v0.11, oldest_fork: fulu, newest_fork: fulu, lacks: [v1-fallback]}
features:
  mux: v0.10
  timing-games: v0.10
  wrong-relay-key: v0.10
  signer: v0.10
  extra-validation: v0.10
  registration-batches: v0.10
  v1-fallback: v0.10
  bid-timestamp-check: v0.10
  late-in-slot: v0.10
  bid-fork-check: v0.11
  header-stream: v0.11
  header-file: v0.11
unreleased: [header-file]
checks_relays: true
float_min_bid: true
reads:
  min_bid_eth: {key: pbs.min_bid_eth, default: 0}
  timeout_get_header_ms: {key: pbs.timeout_get_header_ms, default: 950}
  timeout_get_payload_ms: {key: pbs.timeout_get_payload_ms, default: 4000}
  timeout_register_validator_ms: {key: pbs.timeout_register_validator_ms, default: 3000}
  late_in_slot_time_ms: {key: pbs.late_in_slot_time_ms, default: 2000}
  skip_sigverify: {key: pbs.skip_sigverify, default: false}
  relay_check: {key: pbs.relay_check, default: true}
  extra_validation: {key: pbs.extra_validation_enabled, default: false}
keeps:
  - pbs.wait_all_registrations
  - pbs.register_validator_retry_limit
  - pbs.validator_registration_batch_size
  - pbs.http_timeout_seconds
  - relays.enable_timing_games
  - relays.target_first_request_ms
  - relays.frequency_get_header_ms
run: [pbs]
env:
  CB_CONFIG: "{{.Dir}}/commit-boost.toml"
  # The config's [metrics] table alone starts nothing.
  CB_METRICS_PORT: "{{with .MetricsPort}}{{.}}{{end}}"
  # With the user's RUST_BACKTRACE, the first error that it answers with would take most of a slot.
  RUST_LIB_BACKTRACE: "0"
signer:
  name: cb-signer
  run: [signer]
  env:
    CB_CONFIG: "{{.Dir}}/commit-boost.toml"
    CB_JWTS: "{{.Signer.ModuleID}}={{.Signer.ModuleSecret}}"
    CB_SIGNER_ADMIN_JWT: "{{.Signer.AdminSecret}}"
  files:
    keys.json: '[{{range $i, $key := .Signer.Keys}}{{if $i}},{{end}}"{{printf "%#x" $key.Secret}}"{{end}}]'
config: commit-boost.toml
files:
  relay-api-key: "{{.APIKey}}"
  commit-boost.toml: |
    {{- define "relay options" -}}
    {{- if .TimingGames}}
    enable_timing_games = true
    target_first_request_ms = {{.FirstPoll.Milliseconds}}
    frequency_get_header_ms = {{.PollInterval.Milliseconds}}
    {{- end}}
    {{- if .Stream}}
    get_header = "stream"
    {{- end}}
    {{- if .APIKeyInFile}}
    headers = { X-Api-Key = { file = {{printf "%s/relay-api-key" .Dir | printf "%q"}} } }
    {{- else if .APIKey}}
    headers = { X-Api-Key = "{{.APIKey}}" }
    {{- end}}
    {{- end -}}

    {{with .Chain -}}
    chain = { genesis_time_secs = {{.GenesisTime}},
    {{- if .File}} path = "{{.File}}"
    {{- else}} slot_time_secs = {{.SlotTime.Seconds}}, genesis_fork_version = "{{.GenesisVersion}}", fulu_fork_slot = {{.FuluSlot}}, chain_id = "{{.ID}}"
    {{- end}} }
    {{- end}}

    [pbs]
    host = "{{.Host}}"
    port = {{.ListenPort}}
    late_in_slot_time_ms = {{.LateInSlot.Milliseconds}}
    timeout_get_header_ms = {{.HeaderTimeout.Milliseconds}}
    timeout_get_payload_ms = {{.PayloadTimeout.Milliseconds}}
    {{- if .SkipSigverify}}
    skip_sigverify = true
    {{- end}}
    {{- if .MinBid}}
    min_bid_eth = {{.MinBid}}
    {{- end}}
    {{- if .ExtraValidation}}
    extra_validation_enabled = true
    rpc_url = "{{.ExecutionRPC}}"
    {{- end}}
    {{- if .RegistrationBatches}}
    relay_check = true
    validator_registration_batch_size = 5
    register_validator_retry_limit = 5
    timeout_register_validator_ms = 8000
    {{- else}}
    {{- if .Fixes "relay_check"}}
    relay_check = {{.RelayCheck}}
    {{- end}}
    {{- with .RegisterTimeout}}
    timeout_register_validator_ms = {{.Milliseconds}}
    {{- end}}
    {{- range .Kept}}
    {{.Key}} = {{.Value}}
    {{- end}}
    {{- end}}

    # Most features are proven by lines of this level.
    [logs.stdout]
    level = "debug"

    [logs.file]
    enabled = false

    [metrics]
    enabled = true
    host = "{{.Host}}"
    start_port = 9090
    {{- range .Relays}}

    [[relays]]
    id = "{{.ID}}"
    url = "{{.URL}}"
    {{- range .Kept}}
    {{.Key}} = {{.Value}}
    {{- end}}
    {{- template "relay options" $}}
    {{- end}}
    {{- with .Signer}}

    [signer]
    host = "{{$.Host}}"
    port = {{.Port}}

    [signer.local.loader]
    {{- if .Keystores}}
    format = "teku"
    keys_path = {{printf "%s/teku-keys" .Keystores | printf "%q"}}
    secrets_path = {{printf "%s/teku-secrets" .Keystores | printf "%q"}}
    {{- else}}
    key_path = {{printf "%s/keys.json" $.Dir | printf "%q"}}
    {{- end}}

    # The signer exits if it has no module to serve. This one is never started.
    [[modules]]
    id = "{{.ModuleID}}"
    type = "commit"
    docker_image = "unused"
    signing_id = "0x0000000000000000000000000000000000000000000000000000006173736179"
    {{- end}}
    {{- range .Muxes}}

    [[mux]]
    id = "{{.ID}}"
    timeout_get_header_ms = {{$.MuxHeaderTimeout.Milliseconds}}
    validator_pubkeys = [
    {{- range .Validators}}
      "{{.}}",
    {{- end}}
    ]

    [[mux.relays]]
    id = "{{.Relay.ID}}"
    url = "{{.Relay.URL}}"
    {{- template "relay options" $}}
    {{- end}}
