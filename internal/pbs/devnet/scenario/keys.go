package scenario

import (
	"crypto/sha512"
	"fmt"

	blst "github.com/supranational/blst/bindings/go"
	"golang.org/x/crypto/pbkdf2"

	"assay/internal/pbs/evidence"
)

// Mnemonic is where the ethereum-package's validators come from. It is public.
const Mnemonic = "giant issue aisle success illegal bike spike question tent bar rely arctic " +
	"volcano long crawl hungry vocal artwork sniff fantasy very lucky have athlete"

// keysPerMux is also the size of a network with no mux.
const keysPerMux = 128

// Validators is how many validators the network has.
func (s Spec) Validators() int {
	if s.Topology == Mux {
		return keysPerMux * s.Relays()
	}
	return keysPerMux
}

// ValidatorKeys are the first validators' public keys: BIP-39's seed, and then
// EIP-2333 along m/12381/3600/i/0/0.
func ValidatorKeys(count int) []evidence.Pubkey {
	seed := pbkdf2.Key([]byte(Mnemonic), []byte("mnemonic"), 2048, sha512.Size, sha512.New)
	accounts := blst.DeriveMasterEip2333(seed).DeriveChildEip2333(12381).DeriveChildEip2333(3600)
	keys := make([]evidence.Pubkey, count)
	for i := range keys {
		secret := accounts.DeriveChildEip2333(uint32(i)).DeriveChildEip2333(0).DeriveChildEip2333(0)
		keys[i] = evidence.Pubkey(fmt.Sprintf("%#x", new(blst.P1Affine).From(secret).Compress()))
	}
	return keys
}
