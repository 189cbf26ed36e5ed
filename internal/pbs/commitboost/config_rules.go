package commitboost

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/params"
	blst "github.com/supranational/blst/bindings/go"
	"golang.org/x/net/http/httpguts"

	"assay/internal/pbs/evidence"
)

// Refusal is why Commit-Boost would not start, or would not run as it is told:
// for a mistake in one mux it drops them all, and says nothing.
type Refusal struct {
	// Field is empty if the reason names a line instead.
	Field  string
	Reason string
}

func refuse(field, format string, args ...any) *Refusal {
	return &Refusal{field, field + " " + fmt.Sprintf(format, args...)}
}

// Commit-Boost's defaults, in milliseconds.
const (
	defaultHeaderTimeout = 950
	defaultLateInSlot    = 2000
)

// CheckLoad applies the rules that Commit-Boost loads a config by, as far as
// they need no network. It also gives the keys that would be passed over.
func CheckLoad(config string) ([]evidence.UnknownKey, *Refusal) {
	var file configFile
	doc, err := file.decode([]byte(config))
	if err == nil {
		err = file.parse(config, nil, false)
	}
	if err != nil {
		return nil, &Refusal{Reason: "with its template placeholders filled in, " + err.Error()}
	}
	for _, key := range file.Features.UnknownKeys {
		if strings.HasPrefix(key.Key, "relays.") || strings.HasPrefix(key.Key, "mux.relays.") {
			return nil, refuse(key.Key, "is not a key of a relay")
		}
	}
	if !file.Features.MinBid.LtUint64(params.Ether) {
		return nil, refuse("pbs.min_bid_eth", "must be less than 1")
	}
	return file.Features.UnknownKeys, cmp.Or(checkTypes(reflect.ValueOf(doc), ""), checkChain(doc.Chain), doc.PBS.check(), checkRelays("relays", doc.Relays), doc.checkMuxes(), doc.checkSigner())
}

func checkChain(chain unread) *Refusal {
	if name, ok := chain.(string); ok {
		if !slices.Contains([]string{"mainnet", "holesky", "sepolia", "hoodi", "Mainnet", "Holesky", "Sepolia", "Hoodi"}, name) {
			return refuse("chain", "names no chain that Commit-Boost knows")
		}
		return nil
	}
	table, ok := chain.(map[string]any)
	if !ok {
		return refuse("chain", "must be a chain's name or a table")
	}
	needed := []string{"genesis_time_secs"}
	if table["path"] == nil {
		needed = append(needed, "slot_time_secs", "genesis_fork_version", "fulu_fork_slot", "chain_id")
	}
	for _, key := range needed {
		if table[key] == nil {
			return refuse("chain."+key, "is missing")
		}
		if want := chainKeys[key]; !want.accepts(table[key]) {
			return refuse("chain."+key, "must be %s", want.what)
		}
	}
	return nil
}

func (p *pbs) check() *Refusal {
	if p.ExtraValidation && p.RPC == nil {
		return refuse("pbs.rpc_url", "is needed with extra_validation_enabled")
	}
	// It starts with batches of 0, and then panics on each registration.
	if size, err := strconv.ParseUint(fmt.Sprint(p.RegisterBatch), 10, 64); p.RegisterBatch != nil && p.RegisterBatch != "" && (err != nil || size == 0) {
		return refuse("pbs.validator_registration_batch_size", "must be a whole number above 0")
	}
	return cmp.Or(
		checkPositive("pbs.timeout_get_payload_ms", p.PayloadTimeout),
		checkPositive("pbs.timeout_register_validator_ms", p.RegisterTimeout),
		checkPositive("pbs.register_validator_retry_limit", p.RegisterRetries),
		checkPositive("pbs.mux_registry_refresh_interval_seconds", p.MuxRefreshInterval),
		checkTimes("pbs", p.HeaderTimeout, p.LateInSlot))
}

// checkPositive passes a key that is left out.
func checkPositive(field string, value unread) *Refusal {
	if number, _ := value.(int64); value != nil && number <= 0 {
		return refuse(field, "must be a whole number above 0")
	}
	return nil
}

func checkTimes(table string, headerTimeout, lateInSlot unread) *Refusal {
	field := table + ".timeout_get_header_ms"
	if refusal := cmp.Or(checkPositive(field, headerTimeout), checkPositive(table+".late_in_slot_time_ms", lateInSlot)); refusal != nil {
		return refusal
	}
	timeout, _ := headerTimeout.(int64)
	late, _ := lateInSlot.(int64)
	if timeout, late = cmp.Or(timeout, defaultHeaderTimeout), cmp.Or(late, defaultLateInSlot); timeout >= late {
		return refuse(field, "is %d, and must be less than late_in_slot_time_ms, which is %d", timeout, late)
	}
	return nil
}

func checkRelays(table string, relays []relay) *Refusal {
	if len(relays) == 0 {
		return refuse(table, "must have at least one relay")
	}
	for _, relay := range relays {
		if address := relay.address(); address.Host == "" || !isPublicKey(address.User.Username()) {
			return refuse(table+".url", "must be http://<BLS public key>@host:port")
		}
		if table == "relays" && relay.RegisterBatch != nil && relay.RegisterBatch != "" {
			return refuse(table+".validator_registration_batch_size", "belongs in [pbs]")
		}
		for _, name := range slices.Sorted(maps.Keys(relay.Headers)) {
			value, isText := relay.Headers[name].(string)
			if _, isSource := relay.Headers[name].(map[string]any); !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) || !isText && !isSource {
				return refuse(table+".headers", "has %q, whose name or value is not valid in HTTP", name)
			}
		}
	}
	return nil
}

func isPublicKey(text string) bool {
	key := new(blst.P1Affine).Uncompress(common.FromHex(text))
	return key != nil && key.KeyValidate()
}

func (d *document) checkMuxes() *Refusal {
	for _, mux := range d.Muxes {
		if len(mux.Validators) == 0 && mux.Loader == nil {
			return refuse("mux.validator_pubkeys", "must have at least one key")
		}
		if i := slices.IndexFunc(mux.Validators, func(key string) bool { return !isPublicKey(key) }); i >= 0 {
			return refuse("mux.validator_pubkeys", "has %s, which is no BLS public key", mux.Validators[i])
		}
		times := checkTimes("mux", cmp.Or(mux.HeaderTimeout, d.PBS.HeaderTimeout), cmp.Or(mux.LateInSlot, d.PBS.LateInSlot))
		if refusal := cmp.Or(checkRelays("mux.relays", mux.Relays), times); refusal != nil {
			return refusal
		}
	}
	return nil
}

func (d *document) checkSigner() *Refusal {
	modules, _ := d.Modules.([]any)
	ids, signingIDs := map[string]bool{}, map[common.Hash]bool{}
	for _, module := range modules {
		table, _ := module.(map[string]any)
		text := map[string]string{}
		for _, key := range []string{"id", "type", "docker_image", "signing_id"} {
			var isText bool
			if text[key], isText = table[key].(string); !isText {
				return refuse("modules."+key, "is missing, or is not a string")
			}
		}
		bytes := common.FromHex(text["signing_id"])
		switch signingID := common.BytesToHash(bytes); {
		case text["type"] != "commit" && text["type"] != "Commit":
			return refuse("modules.type", `must be "commit"`)
		case len(bytes) != common.HashLength || (d.Signer != nil && signingID == common.Hash{}):
			return refuse("modules.signing_id", "must be 32 bytes of hex, not all zero")
		case d.Signer != nil && ids[text["id"]]:
			return refuse("modules.id", "is the same in two modules")
		case d.Signer != nil && signingIDs[signingID]:
			return refuse("modules.signing_id", "is the same in two modules")
		default:
			ids[text["id"]], signingIDs[signingID] = true, true
		}
	}
	if d.Signer == nil {
		return nil
	}
	if len(modules) == 0 {
		return refuse("modules", "must have at least one module, or the signer exits")
	}
	return cmp.Or(checkPositive("signer.port", d.Signer.Port), d.Signer.checkKeySource())
}

func (s *signer) checkKeySource() *Refusal {
	if s.Local == nil && s.Remote == nil && s.Dirk == nil {
		return refuse("signer", "needs a table local, remote or dirk")
	}
	local, _ := s.Local.(map[string]any)
	loader, _ := local["loader"].(map[string]any)
	if s.Local == nil || loader["key_path"] != nil {
		return nil
	}
	format, _ := loader["format"].(string)
	if loader["keys_path"] == nil || loader["secrets_path"] == nil || !slices.Contains([]string{"lighthouse", "teku", "lodestar", "prysm", "nimbus"}, strings.ToLower(format)) {
		return refuse("signer.local.loader", "needs key_path, or else keys_path, secrets_path and a client's name as the format")
	}
	return nil
}
