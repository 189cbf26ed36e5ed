# Written by assay. The next line tells `assay run` what to expect of this file.
# assay-spec: extra_validation=true

participants:
  - el_type: geth
    cl_type: lighthouse

additional_services: [dora, spamoor, prometheus]

network_params:
  network: kurtosis
  network_id: "3151908"
  deposit_contract_address: "0x00000000219ab540356cBB839Cbe05303d7705Fa"
  seconds_per_slot: 12
  slot_duration_ms: 12000
  num_validator_keys_per_node: 128
  preregistered_validator_keys_mnemonic: giant issue aisle success illegal bike spike question tent bar rely arctic volcano long crawl hungry vocal artwork sniff fantasy very lucky have athlete
  # The builder pays its subsidy from this account.
  prefunded_accounts: '{"0xb9e79d19f651a941757b35830232E7EFC77E1c79": {"balance": "100000ETH"}}'

mev_type: custom

mev_params:
  mev_relay: helix
  mev_sidecar: commit-boost
  mev_builder: flashbots
  helix_relay_image: "ghcr.io/gattaca-com/helix-relay@sha256:9e5ea856d51afbb0639ebf42adb54092bbbf582acbf6553e997b82170a4cd57e"
  mev_boost_image: "commit-boost/commit-boost:kurtosis"
  mev_builder_image: "ethpandaops/reth-rbuilder:develop"
  mev_builder_cl_image: "sigp/lighthouse:latest"
  mev_builder_subsidy: 1

  helix_relay_config: |
    instance_id: helix-kurtosis-test
    is_submission_instance: true
    is_registration_instance: true
    is_local_dev: false
    gossip_payload_on_header: false
    target_get_payload_propagation_duration_ms: 500
    logging: { type: Console }

    beacon_clients:
      - url: "{{ .BEACON_URI }}"
    simulators:
      - { url: "{{ .BLOCKSIM_URI }}", namespace: flashbots, max_concurrent_tasks: 32 }
    postgres:
      hostname: "{{ .POSTGRES_HOST_NAME }}"
      port: {{ .POSTGRES_PORT }}
      db_name: "{{ .POSTGRES_DB }}"
      user: "{{ .POSTGRES_USER }}"
      # Only an older helix reads this; a newer one takes POSTGRES_PASSWORD.
      password: "{{ .POSTGRES_PASS }}"
      region: 0
      region_name: LOCAL

    router_config:
      shutdown_delay_ms: 12000
      enabled_routes:
        # For the builder.
        - route: GetValidators
        - route: SubmitBlock
        - route: GetTopBid
        # For the sidecar. Prysm loses every block without GetPayloadV2.
        - route: Status
        - route: RegisterValidators
        - { route: GetHeader, rate_limit: { replenish_ms: 50, burst_size: 20 } }
        - route: HeaderStream
        - route: GetPayload
        - route: GetPayloadV2
        # For the checks.
        - route: ProposerPayloadDelivered
        - route: BuilderBidsReceived
        - route: ValidatorRegistration

    cores:
      tokio: [0]
      reg_workers: [0]
      decoder: [0]
      auctioneer: 0
      simulator: 0
      top_bid: 0
      data_gatherer: 0
      block_merging: 0
      housekeeper: 0
      tcp_bid_submissions_tile: 2

  commit_boost_config: |
    chain = { genesis_time_secs = {{ .Timestamp }}, path = "{{ .Network }}" }

    [pbs]
    host = "0.0.0.0"
    port = {{ .Port }}
    late_in_slot_time_ms = 2000
    timeout_get_header_ms = 950
    timeout_get_payload_ms = 4000
    extra_validation_enabled = true
    rpc_url = "http://el-1-geth-lighthouse:8545"

    # Most features are proven by lines of this level.
    [logs.stdout]
    level = "debug"

    [logs.file]
    enabled = false

    [metrics]
    enabled = true
    host = "0.0.0.0"
    start_port = 9090

    [[relays]]
    id = "mev_relay_0"
    url = "{{ index .Relays 0 }}"
