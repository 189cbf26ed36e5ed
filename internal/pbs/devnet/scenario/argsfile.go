package scenario

import (
	"embed"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"text/template"
	"time"

	"assay/internal/launch"
	"assay/internal/pbs/commitboost"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/sidecar"
)

// Target is the ethereum-package that an args-file is written for.
type Target string

const (
	// Fork is Commit-Boost's, which pairs any relays with any sidecar.
	Fork Target = "fork"
	// Stock is ethpandaops', which pairs Commit-Boost with mev-boost-relay, and
	// can add a helix, but only with a config that today's helix refuses.
	Stock Target = "stock"
)

// Package is where `kurtosis run` finds the target, unless it is told otherwise.
func (t Target) Package() string {
	if t == Stock {
		return "github.com/ethpandaops/ethereum-package"
	}
	return "./ethereum-package"
}

// ErrNeedsFork marks a sound scenario that the stock package cannot set up.
var ErrNeedsFork = errors.New("this scenario needs --target fork")

// FitsStock says why the stock package cannot set the scenario up with its default images, if it cannot.
func (s Spec) FitsStock() error { return s.fitsStock(DefaultImages(Stock)) }

func (s Spec) fitsStock(images Images) error {
	switch {
	case s.Signer:
		return fmt.Errorf("the stock package starts no signer: %w", ErrNeedsFork)
	case s.GetHeader != HTTP:
		return fmt.Errorf("the stock package has no relay that can be set to stream headers: %w", ErrNeedsFork)
	case s.Topology == DivergentRelays:
		return fmt.Errorf("the stock package pays every relay the same subsidy: %w", ErrNeedsFork)
	case s.Topology == TwoRelays && images.Helix == "":
		return fmt.Errorf("the stock package's second relay is helix, with a config that helix has refused since February 2026; "+
			"unless HELIX_RELAY_IMAGE names an older one, %w", ErrNeedsFork)
	}
	return nil
}

// The devnet's constants, which the args-file and an inline chain must agree on.
const (
	chainID     = "3151908"
	slotSeconds = 12
	apiKeyFile  = "relay-api-key"
)

var muxKeys = sync.OnceValue(func() []evidence.Pubkey { return ValidatorKeys(keysPerMux * len(muxRelayIDs)) })

// commitBoostConfig has holes, which the package fills.
func (s Spec) commitBoostConfig(target Target, relays int, execution, consensus string) (string, error) {
	const ms = time.Millisecond
	settings := &sidecar.Settings{
		Vars: launch.Vars{Dir: "/config"}, Host: "0.0.0.0", ListenPort: "{{ .Port }}",
		Chain:        sidecar.Chain{GenesisTime: "{{ .Timestamp }}", File: "{{ .Network }}", SlotTime: slotSeconds * time.Second, GenesisVersion: "0x10000038", ID: chainID},
		ExecutionRPC: fmt.Sprintf("http://el-1-%s-%s:8545", execution, consensus),
		Timing:       sidecar.Timing{LateInSlot: 2000 * ms, HeaderTimeout: 950 * ms, MuxHeaderTimeout: 900 * ms, PayloadTimeout: 4000 * ms, FirstPoll: 100 * ms, PollInterval: 200 * ms},
	}
	if s.TimingGames {
		settings.HeaderTimeout, settings.MuxHeaderTimeout, settings.PayloadTimeout = 400*ms, 400*ms, 2000*ms
	}
	// Relays are numbered on from the participants: ours, and the builder.
	network := &Network{FirstRelayHost: "helix-relay-2:4040", Signer: sidecar.Signer{Port: 20000, ModuleID: commitboost.DevnetModuleID, Keystores: "/keystores"}}
	if target == Stock {
		// Its chain file lacks SECONDS_PER_SLOT, without which Commit-Boost cannot read it.
		settings.Chain.File, network.FirstRelayHost = "", "mev-relay-api:9062"
	}
	if s.Topology == Mux {
		network.Validators = muxKeys()
	}
	// Muxes may share a relay: each gives it an id of its own, and the log shows which was used.
	for i := range s.Relays() {
		network.RelayURLs = append(network.RelayURLs, fmt.Sprintf("{{ index .Relays %d }}", i%relays))
	}
	s.Configure(settings, network)
	return commitboost.ConfigText(settings)
}

// ArgsFile is the scenario as `kurtosis run --args-file` takes it.
func (s Spec) ArgsFile(target Target, images Images) (string, error) {
	err := s.Validate()
	if err == nil && target == Stock {
		err = s.fitsStock(images)
	}
	if err != nil {
		return "", err
	}
	args := struct {
		Spec
		Images                     Images
		Stock, AdmitStream         bool
		Mark, Execution, Consensus string
		ChainID, Mnemonic          string
		SlotSeconds, Launched      int
		APIKeyFile, APIKey         string
		Helix, CommitBoost         string
	}{
		Spec: s, Images: images, Stock: target == Stock, AdmitStream: s.StreamAdmitted(), Mark: strings.TrimSpace(specMark + " " + s.Settings()),
		ChainID: chainID, Mnemonic: Mnemonic, SlotSeconds: slotSeconds, APIKeyFile: apiKeyFile, APIKey: StreamAPIKey,
	}
	args.Execution, args.Consensus, _ = strings.Cut(string(s.Clients), "-")
	if args.Launched = s.Relays(); images.Helix == "" {
		args.Launched = 1
	}
	if args.CommitBoost, err = s.commitBoostConfig(target, args.Launched, args.Execution, args.Consensus); err != nil {
		return "", err
	}
	if args.Helix, err = execute("helix.yml.tmpl", args); err != nil {
		return "", err
	}
	return execute("args.yml.tmpl", args)
}

//go:embed templates
var templateFiles embed.FS

// Our own actions stand in <% %>, which leaves {{ }} to the ethereum-package.
var templates = template.Must(template.New("").Delims("<%", "%>").Funcs(template.FuncMap{"block_scalar": blockScalar}).ParseFS(templateFiles, "templates/*"))

func execute[T any](name string, data T) (string, error) {
	var text strings.Builder
	err := templates.ExecuteTemplate(&text, name, data)
	return text.String(), err
}

var lineWithText = regexp.MustCompile(`(?m)^.`)

// blockScalar is the YAML for a text that is a value of mev_params.
func blockScalar(text string) string {
	return "|\n" + lineWithText.ReplaceAllString(strings.TrimSpace(text), "    $0")
}

// specMark starts the comment by which an args-file keeps its expectation.
const specMark = "# assay-spec:"

// markedSpec is lenient: a control whose mark is missed would be expected to pass.
var markedSpec = regexp.MustCompile(`(?i)(?:^|[\r\n])[ \t]*#[ \t]*assay-spec[ \t]*:([^\r\n]*)`)

// SpecOf is the spec that an args-file was written from. For a file from
// elsewhere it is Basic, which expects a PASS and leaves features to the gate.
func SpecOf(argsFile []byte) (Spec, error) {
	spec := Basic()
	if mark := markedSpec.FindSubmatch(argsFile); mark != nil {
		if err := spec.Apply(string(mark[1])); err != nil {
			return spec, fmt.Errorf("%s %w", specMark, err)
		}
	}
	return spec, nil
}
