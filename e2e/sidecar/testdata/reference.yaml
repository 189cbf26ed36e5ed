# The sidecar of reference_test.go. The tests put it on PATH.
name: reference
binary: reference
releases:
  - {oldest_fork: capella, newest_fork: fulu}
features:
  mux: v0
  v1-fallback: v0
  bid-fork-check: v0
  bid-timestamp-check: v0
  kzg-check: v0
  late-in-slot: v0
reads:
  min_bid_eth: {flag: min-bid, default: 0}
  timeout_get_header_ms: {flag: header-timeout, default: 950}
  timeout_get_payload_ms: {flag: payload-timeout, default: 4000}
  timeout_register_validator_ms: {flag: register-timeout, default: 3000}
run:
  - -listen={{.Host}}:{{.ListenPort}}
  - -genesis-time={{.Chain.GenesisTime}}
  - -genesis-version={{.Chain.GenesisVersion}}
  - -slot-seconds={{.Chain.SlotTime.Seconds}}
  - -forks={{range .Chain.Forks}}{{.Fork}}={{.Slot}} {{end}}
  - -min-bid={{.MinBid}}
  - -header-timeout={{.HeaderTimeout.Milliseconds}}
  - -payload-timeout={{.PayloadTimeout.Milliseconds}}
  - "{{with .RegisterTimeout}}-register-timeout={{.Milliseconds}}{{end}}"
  - -skip-sigverify={{.SkipSigverify}}
  - -relay-check={{.RelayCheck}}
  - -relays={{range .Relays}}{{.URL}} {{end}}
  - -mux={{range $mux := .Muxes}}{{range .Validators}}{{.}}={{$mux.Relay.URL}} {{end}}{{end}}
