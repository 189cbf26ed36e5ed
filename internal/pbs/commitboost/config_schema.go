package commitboost

// document is the keys that Commit-Boost v0.9 to v0.11 read. A field of type
// unread is known, and of no interest to any check. See types.go for its like.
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

	DockerImage        image  `toml:"docker_image"`
	WithSigner         flag   `toml:"with_signer"`
	Host               ipv4   `toml:"host"`
	Port               port   `toml:"port"`
	RelayCheck         flag   `toml:"relay_check"`
	WaitAll            flag   `toml:"wait_all_registrations"`
	HeaderTimeout      number `toml:"timeout_get_header_ms"`
	PayloadTimeout     number `toml:"timeout_get_payload_ms"`
	RegisterTimeout    number `toml:"timeout_register_validator_ms"`
	LateInSlot         number `toml:"late_in_slot_time_ms"`
	RPC                link   `toml:"rpc_url"`
	SSV                unread `toml:"ssv_api_url"`
	SSVNode            link   `toml:"ssv_node_api_url"`
	SSVPublic          link   `toml:"ssv_public_api_url"`
	HTTPTimeout        number `toml:"http_timeout_seconds"`
	RegisterRetries    number `toml:"register_validator_retry_limit"`
	RegisterBatch      unread `toml:"validator_registration_batch_size"`
	MuxRefreshInterval number `toml:"mux_registry_refresh_interval_seconds"`
}

type relay struct {
	ID          string `toml:"id"`
	URL         string `toml:"url"`
	GetHeader   string `toml:"get_header"`
	TimingGames bool   `toml:"enable_timing_games"`
	// A header is its text, or a table that names a file or a variable.
	Headers   map[string]any    `toml:"headers"`
	GetParams map[string]string `toml:"get_params"`

	FirstRequest  number `toml:"target_first_request_ms"`
	Frequency     number `toml:"frequency_get_header_ms"`
	RegisterBatch unread `toml:"validator_registration_batch_size"`
}

type mux struct {
	ID         string   `toml:"id"`
	Validators []string `toml:"validator_pubkeys"`
	Relays     []relay  `toml:"relays"`

	Loader        unread `toml:"loader"`
	HeaderTimeout number `toml:"timeout_get_header_ms"`
	LateInSlot    number `toml:"late_in_slot_time_ms"`
}

type signer struct {
	Host         ipv4   `toml:"host"`
	Port         port   `toml:"port"`
	DockerImage  image  `toml:"docker_image"`
	FailLimit    number `toml:"jwt_auth_fail_limit"`
	FailTimeout  number `toml:"jwt_auth_fail_timeout_seconds"`
	TLSMode      unread `toml:"tls_mode"`
	ReverseProxy unread `toml:"reverse_proxy"`
	Local        unread `toml:"local"`
	Remote       unread `toml:"remote"`
	Dirk         unread `toml:"dirk"`
}

type metrics struct {
	Enabled   flag `toml:"enabled"`
	Host      ipv4 `toml:"host"`
	StartPort port `toml:"start_port"`
}

type logs struct {
	Stdout struct {
		logOutput
		Color flag `toml:"color"`
	} `toml:"stdout"`
	File struct {
		logOutput
		Folder   word   `toml:"dir_path"`
		MaxFiles number `toml:"max_files"`
	} `toml:"file"`
}

type logOutput struct {
	Enabled flag `toml:"enabled"`
	Level   word `toml:"level"`
	UseJSON flag `toml:"use_json"`
}
