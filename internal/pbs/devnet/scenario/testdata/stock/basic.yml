# Written by assay. The next line tells `assay run` what to expect of this file.
# assay-spec:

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

mev_type: commit-boost

mev_params:
  mev_relay_image: "ethpandaops/mev-boost-relay:main"
  mev_boost_image: "ghcr.io/commit-boost/pbs:latest"
  mev_builder_image: "ethpandaops/reth-rbuilder:develop"
  mev_builder_cl_image: "sigp/lighthouse:latest"
  mev_builder_subsidy: 1

  commit_boost_config: |
    chain = { genesis_time_secs = {{ .Timestamp }}, slot_time_secs = 12, genesis_fork_version = "0x10000038", fulu_fork_slot = 0, chain_id = "3151908" }

    [pbs]
    host = "0.0.0.0"
    port = {{ .Port }}
    late_in_slot_time_ms = 2000
    timeout_get_header_ms = 950
    timeout_get_payload_ms = 4000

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
