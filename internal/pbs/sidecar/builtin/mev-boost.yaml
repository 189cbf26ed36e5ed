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
  timing-games: v1.11
  mux: v1.12
env:
  SLOT_SEC: "{{.Chain.SlotTime.Seconds}}"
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
  # It answers a block only once it has retried the relays that lost, 100 ms apart.
  - -request-max-retries
  - "2"
  # Old releases read no config file, so it is given only for what flags cannot set.
  - "{{if or .Muxes .TimingGames}}-config{{else}}-relays{{end}}"
  - "{{if or .Muxes .TimingGames}}{{.Dir}}/mev-boost.yaml{{else}}{{range $i, $relay := .Relays}}{{if $i}},{{end}}{{.URL}}{{end}}{{end}}"
config: mev-boost.yaml
files:
  mev-boost.yaml: |
    timeout_get_header_ms: {{.HeaderTimeout.Milliseconds}}
    late_in_slot_time_ms: {{.LateInSlot.Milliseconds}}
    relays:
    {{- range .Relays}}
      - url: {{.URL}}
        enable_timing_games: {{$.TimingGames}}
        target_first_request_ms: {{$.FirstPoll.Milliseconds}}
        frequency_get_header_ms: {{$.PollInterval.Milliseconds}}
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
