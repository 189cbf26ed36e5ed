package profile

import (
	"fmt"

	"github.com/cespare/xxhash/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Digest covers what a profile says, but not its comments or where its binary lies.
func (p *Profile) Digest() (string, error) {
	described, digest := *p, xxhash.New()
	described.Binary = ""
	networkAsKey := json.MarshalFunc(func(n Network) ([]byte, error) { return json.Marshal(fmt.Sprint(n.before, " to ", n.after)) })
	err := json.MarshalWrite(digest, &described, json.Deterministic(true), json.WithMarshalers(networkAsKey), jsontext.AllowInvalidUTF8(true))
	return fmt.Sprintf("%016x", digest.Sum64()), err
}
