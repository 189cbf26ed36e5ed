// Package commitboost has what is particular to Commit-Boost: its config, its
// log, its metrics and its signer.
package commitboost

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/holiman/uint256"
	"github.com/pelletier/go-toml/v2"

	"assay/internal/bounded"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/sidecar"
	"assay/internal/verdict"
)

// devnetRelayKey is the public key of every relay in the ethereum-package.
const devnetRelayKey = "0xa55c1285d84ba83a5ad26420cd5ad3091e49c55a813eee651cd467db38a8c8e63192f47955e9376f6b42f6d190571cb5"

// configFile is a config while it is read.
type configFile sidecar.Config

var builtinProfile = sync.OnceValues(func() (*sidecar.Profile, error) { return sidecar.Profiles.Builtin(evidence.CommitBoost) })

// ConfigText is the TOML that gives Commit-Boost these settings.
func ConfigText(settings *sidecar.Settings) (string, error) {
	profile, err := builtinProfile()
	if err != nil {
		return "", err
	}
	return fill(profile.Config, profile.Files[profile.Config], settings)
}

// LoadConfig reads a config. On a devnet of the ethereum-package we know the relays'
// key, and so a URL that has another; an args-file implies such a devnet.
func LoadConfig(name string, devnet bool) (*sidecar.Config, error) {
	file, err := load(name, devnet)
	if err != nil {
		return nil, fmt.Errorf("config %s: %w", name, err)
	}
	return (*sidecar.Config)(file), nil
}

func load(name string, devnet bool) (*configFile, error) {
	extension := strings.ToLower(filepath.Ext(name))
	if !slices.Contains([]string{".toml", ".yml", ".yaml"}, extension) {
		return nil, errors.New("want a Commit-Boost config (.toml) or a Kurtosis args-file (.yml, .yaml)")
	}
	read := bounded.YAMLFile
	if extension == ".toml" {
		read = bounded.TextFile
	}
	text, err := read(name)
	if err != nil {
		return nil, err
	}
	file := &configFile{Provenance: verdict.Provenance{ConfigPath: name, ConfigHash: fmt.Sprintf("%.6x", sha256.Sum256(text))}}
	if extension == ".toml" {
		return file, file.parse(string(text), nil, devnet)
	}
	args, err := parseArgsFile(text)
	if err != nil {
		return nil, err
	}
	file.Provenance.Images = args.images()
	file.Features.StreamRefused = args.streamRefused()
	for _, content := range args.ExtraFiles {
		file.Secrets = append(file.Secrets, strings.TrimSpace(content))
	}
	return file, file.parse(args.sidecarConfig(), args, true)
}

func (f *configFile) parse(template string, args *mevParams, devnet bool) error {
	text := []byte(fillHoles(template))
	doc, err := f.decode(text)
	if err != nil {
		return err
	}
	config := &f.Features
	config.SkipSigverify, config.ExtraValidation, config.Signer = doc.PBS.SkipSigverify, doc.PBS.ExtraValidation, doc.Signer != nil
	var valid bool
	if config.MinBid, valid = minBidInWei(doc.PBS.MinBid); !valid {
		return errorAt(text, `(?m)^[^#\n]*min_bid_eth`, "min_bid_eth is not an amount of ether")
	}
	if config.Muxes, err = muxes(text, doc.Muxes); err != nil {
		return err
	}
	relays := doc.Relays
	for _, mux := range doc.Muxes {
		relays = append(relays, mux.Relays...)
	}
	for _, relay := range relays {
		if !slices.Contains([]string{"", "http", "stream"}, relay.GetHeader) {
			return errorAt(text, `get_header\s*=\s*.`+regexp.QuoteMeta(relay.GetHeader), `get_header must be "http" or "stream"`)
		}
		f.addRelay(relay, devnet)
		f.addHeaders(relay, args)
	}
	return nil
}

func (f *configFile) decode(text []byte) (*document, error) {
	walk, err := walkKeys(text)
	if err != nil {
		return nil, err
	}
	f.Features.UnknownKeys = walk.unknown
	// The decoder would take a key in the wrong case for the right one.
	text = bytes.Clone(text)
	for _, span := range walk.spans {
		key := text[span.Offset : span.Offset+span.Length]
		for i, c := range key {
			if 'A' <= c && c <= 'Z' {
				key[i] = '0' + c%10
			}
		}
	}
	var doc document
	err = toml.Unmarshal(text, &doc)
	if broken, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := broken.Position()
		return nil, fmt.Errorf("line %d: %s", line, strings.TrimPrefix(broken.Error(), "toml: "))
	}
	if err == nil && doc.PBS == nil {
		err = errors.New("there is no [pbs] table, which Commit-Boost requires")
	}
	return &doc, err
}

// errorAt names the line of the pattern's last match.
func errorAt(text []byte, pattern, problem string) error {
	matches := regexp.MustCompile(pattern).FindAllIndex(text, -1)
	if len(matches) == 0 {
		return errors.New(problem)
	}
	return fmt.Errorf("line %d: %s", bytes.Count(text[:matches[len(matches)-1][1]], []byte("\n"))+1, problem)
}

// minBidInWei takes what TOML decodes to.
func minBidInWei(value any) (wei uint256.Int, valid bool) {
	switch ether := value.(type) {
	case string:
		return evidence.ParseEther(ether)
	case int64:
		return sidecar.Ether(ether).Wei()
	case float64:
		return sidecar.Ether(ether).Wei()
	}
	return wei, value == nil
}

var pubkeyPattern = regexp.MustCompile(`^0x[0-9a-f]{96}$`)

func muxes(text []byte, tables []mux) ([]evidence.Mux, error) {
	var muxes []evidence.Mux
	owner := map[string]string{}
	for _, table := range tables {
		mux := evidence.Mux{ID: table.ID}
		if table.ID == "" {
			return nil, errorAt(text, `\[\[\s*mux\s*\]\]`, "every mux needs an id")
		}
		for _, written := range table.Validators {
			key := "0x" + strings.TrimPrefix(strings.ToLower(written), "0x")
			if !pubkeyPattern.MatchString(key) {
				return nil, errorAt(text, `["']`+regexp.QuoteMeta(written)+`["']`, "mux "+table.ID+" has a validator key that is not 48 bytes of hex")
			}
			if other, taken := owner[key]; taken {
				return nil, errorAt(text, regexp.QuoteMeta(written), "mux "+table.ID+" repeats a validator key of mux "+other)
			}
			owner[key] = table.ID
			mux.Validators = append(mux.Validators, evidence.Pubkey(key))
		}
		for _, relay := range table.Relays {
			mux.Relays = append(mux.Relays, relay.name())
		}
		if slices.ContainsFunc(mux.Relays, func(id string) bool { return id == "" || strings.Contains(id, filler) }) {
			mux.Relays = nil
		}
		muxes = append(muxes, mux)
	}
	return muxes, nil
}

func (r *relay) address() *url.URL {
	address, err := url.Parse(r.URL)
	if err != nil {
		return &url.URL{}
	}
	return address
}

// name is the relay's id in logs and metrics.
func (r *relay) name() string { return cmp.Or(r.ID, r.address().Hostname()) }

func (f *configFile) addRelay(relay relay, devnet bool) {
	config := &f.Features
	config.TimingGames = config.TimingGames || relay.TimingGames
	config.Stream = config.Stream || relay.GetHeader == "stream"
	key := strings.ToLower(relay.address().User.Username())
	if devnet && pubkeyPattern.MatchString(key) && key != devnetRelayKey {
		config.PoisonedRelays = append(config.PoisonedRelays, relay.name())
	}
	f.Secrets = slices.AppendSeq(f.Secrets, maps.Values(relay.GetParams))
}

func (f *configFile) addHeaders(relay relay, args *mevParams) {
	for name, header := range relay.Headers {
		switch header := header.(type) {
		case string:
			f.Secrets = append(f.Secrets, header)
		case map[string]any:
			f.Features.SecretHeader = true
			if source, ok := header["file"].(string); ok && args != nil && strings.EqualFold(name, "X-Api-Key") {
				f.Features.APIKeyFile = true
				f.APIKey = strings.TrimSpace(args.ExtraFiles[path.Base(source)])
			}
		}
	}
}
