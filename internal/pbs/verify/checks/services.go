package checks

import (
	"fmt"
	"slices"
	"strings"

	"assay/internal/pbs/evidence"
	"assay/internal/plural"
)

func sidecarRunning(b *facts) *outcome {
	deaths := b.Dead(evidence.RoleSidecar)
	switch {
	case b.withoutSidecar:
		return skip(noSidecar)
	case b.Inventory == nil && len(deaths) > 0:
		return fail("%s", describeDeaths(deaths))
	case b.Inventory == nil:
		return needs("--enclave")
	case b.Inventory.Error != "":
		return fail("the enclave's services could not be listed: %s", b.Inventory.Error).unread()
	}
	var running []string
	for _, service := range b.Inventory.Services {
		hangs := isDead(b, service.Role, service.Name)
		if service.Role == evidence.RoleSidecar && service.Running && !hangs {
			running = append(running, service.Name)
		}
	}
	switch {
	case len(running) > 0:
		return pass("%s %s running", strings.Join(running, ", "), verb(len(running), "is", "are")).noting(len(deaths) > 0, "%s", describeDeaths(deaths))
	case len(deaths) > 0:
		return fail("%s", describeDeaths(deaths))
	default:
		return fail("no commit-boost service is running")
	}
}

func signerPubkeys(b *facts) *outcome {
	signer := b.Signer
	switch {
	case signer != nil:
	case b.Inventory == nil:
		return needs("--signer")
	case b.Config != nil && b.Config.Signer:
		return inconclusive("the config has a [signer], but the enclave has no cb-signer service")
	default:
		return nil
	}
	var expected int
	if b.Validators != nil {
		expected = b.Validators.Active
	}
	data := struct {
		Expected int `json:"expected_keys"`
		Loaded   int `json:"loaded_keys"`
	}{expected, signer.Keys}
	switch deaths := b.Dead(evidence.RoleSigner); {
	case signer.Error != "":
		found := fail("the signer did not list its keys: %s", signer.Error).noting(len(deaths) > 0, "%s", describeDeaths(deaths)).with(data)
		// A wrong address, or the lock-out that another's wrong tokens caused.
		found.sourceUnread = len(deaths) == 0 && slices.ContainsFunc([]string{"HTTP 404", "HTTP 429", "unreadable answer"}, func(start string) bool { return strings.HasPrefix(signer.Error, start) })
		return found
	case signer.Keys == 0:
		return fail("the signer holds no key. It ignores keystores that it cannot read. On a Kurtosis devnet only root can read secrets/, so mount teku-keys and teku-secrets instead").with(data)
	case b.Validators == nil:
		return skip("the signer holds %s; to compare them with the active validators, give --beacon", plural.Of(signer.Keys, "key")).with(data)
	case b.Validators.Scope == evidence.SignersOnly && expected > 0:
		const held = "%d of the signer's %d keys belong to active validators. The chain has too many validators to list, so give --validators to find out which keys the signer lacks"
		if expected < signer.Keys {
			return warn(held, expected, signer.Keys).with(data)
		}
		return pass(held, expected, signer.Keys).with(data)
	case expected == 0:
		found := inconclusive("the signer holds %s, but the beacon node listed no active validator", plural.Of(signer.Keys, "key")).with(data)
		found.sourceUnread = b.Validators.Error != ""
		return found.noting(found.sourceUnread, "%s", b.Validators.Error)
	case signer.ActiveKeys < expected:
		return warn("the signer holds the keys of only %d of %d active validators", signer.ActiveKeys, expected).with(data)
	default:
		return pass("the signer accepted the module's JWT, and holds the keys of %s", allOf(expected, "active validator")).with(data)
	}
}

func logReadable(b *facts) *outcome {
	switch {
	case b.Log == nil:
		return needs("--cb-log")
	case b.Log.Error != "":
		found := warn("%s", b.Log.Error)
		found.inconclusive = true
		return found
	default:
		return pass("the log shows %s and %s", plural.Of(seen(b.Log, evidence.MarkHeader, evidence.MarkStreamHeader), "bid"), plural.Of(seen(b.Log, evidence.MarkWinner), "auction winner"))
	}
}

func configKeys(b *facts) *outcome {
	if b.Config == nil || b.otherSidecar {
		return needs("--config")
	}
	var named []string
	slip := false
	for _, key := range b.Config.UnknownKeys {
		text := fmt.Sprintf("%s on line %d", key.Key, key.Line)
		if key.Meant != "" {
			text, slip = text+" (did you mean "+key.Meant+"?)", true
		}
		named = append(named, text)
	}
	found := pass("every key in the config is one that Commit-Boost knows")
	if len(named) > 0 {
		found = warn("the config has keys that Commit-Boost ignores: %s", strings.Join(named, ", "))
		// What the key was meant to turn on is off, and has no check.
		found.inconclusive = slip
	}
	return found.with(struct {
		Unknown []evidence.UnknownKey `json:"unknown_keys"`
	}{b.Config.UnknownKeys})
}
