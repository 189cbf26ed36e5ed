package cbconfig

// document is the keys that Commit-Boost v0.9 to v0.11 read. A field of type
// unread is known, and of no interest to any check.
type document struct {
	Chain   unread  `toml:"chain"`
	PBS     *pbs    `toml:"pbs"`
	Relays  []relay `toml:"relays"`
	Muxes   []mux   `toml:"mux"`
	Signer  *signer `toml:"signer"`
	Metrics metrics `toml:"metrics"`
	Logs    logs    `toml:"logs"`
	// A module's table holds that module's own keys too.
	Modules unread `toml:"modules"`
}

type unread any

type pbs struct {
	SkipSigverify   bool `toml:"skip_sigverify"`
	ExtraValidation bool `toml:"extra_validation_enabled"`
	// MinBid is a number or a string.
	MinBid any `toml:"min_bid_eth"`

	DockerImage        unread `toml:"docker_image"`
	WithSigner         unread `toml:"with_signer"`
	Host               unread `toml:"host"`
	Port               unread `toml:"port"`
	RelayCheck         unread `toml:"relay_check"`
	WaitAll            unread `toml:"wait_all_registrations"`
	HeaderTimeout      unread `toml:"timeout_get_header_ms"`
	PayloadTimeout     unread `toml:"timeout_get_payload_ms"`
	RegisterTimeout    unread `toml:"timeout_register_validator_ms"`
	LateInSlot         unread `toml:"late_in_slot_time_ms"`
	RPC                unread `toml:"rpc_url"`
	SSV                unread `toml:"ssv_api_url"`
	SSVNode            unread `toml:"ssv_node_api_url"`
	SSVPublic          unread `toml:"ssv_public_api_url"`
	HTTPTimeout        unread `toml:"http_timeout_seconds"`
	RegisterRetries    unread `toml:"register_validator_retry_limit"`
	RegisterBatch      unread `toml:"validator_registration_batch_size"`
	MuxRefreshInterval unread `toml:"mux_registry_refresh_interval_seconds"`
}

type relay struct {
	ID          string `toml:"id"`
	URL         string `toml:"url"`
	GetHeader   string `toml:"get_header"`
	TimingGames bool   `toml:"enable_timing_games"`
	// A header is its text, or a table that names a file or a variable.
	Headers   map[string]any    `toml:"headers"`
	GetParams map[string]string `toml:"get_params"`

	FirstRequest  unread `toml:"target_first_request_ms"`
	Frequency     unread `toml:"frequency_get_header_ms"`
	RegisterBatch unread `toml:"validator_registration_batch_size"`
}

type mux struct {
	ID         string   `toml:"id"`
	Validators []string `toml:"validator_pubkeys"`
	Relays     []relay  `toml:"relays"`

	Loader        unread `toml:"loader"`
	HeaderTimeout unread `toml:"timeout_get_header_ms"`
	LateInSlot    unread `toml:"late_in_slot_time_ms"`
}

type signer struct {
	Host         unread `toml:"host"`
	Port         unread `toml:"port"`
	DockerImage  unread `toml:"docker_image"`
	FailLimit    unread `toml:"jwt_auth_fail_limit"`
	FailTimeout  unread `toml:"jwt_auth_fail_timeout_seconds"`
	TLSMode      unread `toml:"tls_mode"`
	ReverseProxy unread `toml:"reverse_proxy"`
	Local        unread `toml:"local"`
	Remote       unread `toml:"remote"`
	Dirk         unread `toml:"dirk"`
}

type metrics struct {
	Enabled   unread `toml:"enabled"`
	Host      unread `toml:"host"`
	StartPort unread `toml:"start_port"`
}

type logs struct {
	Stdout struct {
		logOutput
		Color unread `toml:"color"`
	} `toml:"stdout"`
	File struct {
		logOutput
		Folder   unread `toml:"dir_path"`
		MaxFiles unread `toml:"max_files"`
	} `toml:"file"`
}

type logOutput struct {
	Enabled unread `toml:"enabled"`
	Level   unread `toml:"level"`
	UseJSON unread `toml:"use_json"`
}
