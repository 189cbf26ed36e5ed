package api

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v4"

	"assay/internal/pbs/evidence"
)

// tokenLife is what Commit-Boost gives its own tokens.
const tokenLife = 5 * time.Minute

// DevnetModuleID is the module that the ethereum-package gives its signer.
const DevnetModuleID = "TEST_MODULE"

// Module is a Commit-Boost module's identity at the signer.
type Module struct{ ID, Secret string }

// ParseModule takes the first module of a list in the form of CB_JWTS.
func ParseModule(list string) (Module, error) {
	first, _, _ := strings.Cut(list, ",")
	id, secret, _ := strings.Cut(strings.TrimSpace(first), "=")
	if id == "" || secret == "" {
		return Module{}, errors.New("want MODULE_ID=secret")
	}
	return Module{id, secret}, nil
}

// Signer is Commit-Boost's signer API.
type Signer struct{ *Endpoint }

// Pubkeys lists the validator keys that the signer loaded.
func (s Signer) Pubkeys(ctx context.Context, module Module) ([]evidence.Pubkey, error) {
	const route = "/signer/v1/get_pubkeys"
	claims := jwt.MapClaims{"module": module.ID, "route": route, "exp": time.Now().Add(tokenLife).Unix(), "payload_hash": nil}
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(module.Secret))
	if err != nil {
		return nil, err
	}
	var answer struct {
		Keys []struct {
			Consensus string `json:"consensus"`
		} `json:"keys"`
	}
	r := request{path: route, bearer: token}
	// The signer's 429 is a lock-out of five minutes, which no retry outlasts.
	err = s.once(ctx, r, decodeInto(&answer))
	if err != nil && !hasStatus(err, http.StatusTooManyRequests) && mayPass(err) {
		err = s.get(ctx, r, decodeInto(&answer))
	}
	keys := make([]evidence.Pubkey, len(answer.Keys))
	for i, key := range answer.Keys {
		keys[i] = evidence.Pubkey(strings.ToLower(key.Consensus))
	}
	return keys, err
}
