package commitboost

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v4"

	"assay/internal/pbs/api"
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

// SignerKeys lists the validator keys that the signer loaded.
func SignerKeys(ctx context.Context, signer *api.Endpoint, module Module) ([]evidence.Pubkey, error) {
	const route = "/signer/v1/get_pubkeys"
	claims := jwt.MapClaims{"module": module.ID, "route": route, "exp": time.Now().Add(tokenLife).Unix(), "payload_hash": nil}
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(module.Secret))
	if err != nil {
		return nil, err
	}
	answer, err := api.GetWithToken[struct {
		Keys []struct {
			Consensus string `json:"consensus"`
		} `json:"keys"`
	}](ctx, signer, route, token)
	keys := make([]evidence.Pubkey, len(answer.Keys))
	for i, key := range answer.Keys {
		keys[i] = evidence.Pubkey(strings.ToLower(key.Consensus))
	}
	return keys, err
}
