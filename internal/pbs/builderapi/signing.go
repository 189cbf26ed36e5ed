package builderapi

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"

	"github.com/attestantio/go-eth2-client/spec/phase0"
	"github.com/ethereum/go-ethereum/common"
	blst "github.com/supranational/blst/bindings/go"

	"assay/internal/pbs/evidence"
)

var ciphersuite = []byte("BLS_SIG_BLS12381G2_XMD:SHA-256_SSWU_RO_POP_")

// Domain keeps a signature from being valid for another purpose or chain.
type Domain = phase0.Domain

func newDomain(purpose phase0.DomainType, version phase0.Version, validatorsRoot common.Hash) (domain Domain) {
	root, _ := (&phase0.ForkData{CurrentVersion: version, GenesisValidatorsRoot: phase0.Root(validatorsRoot)}).HashTreeRoot() // Its size is fixed.
	copy(domain[copy(domain[:], purpose[:]):], root[:])
	return domain
}

// BuilderDomain is for registrations and bids, at every fork.
func BuilderDomain(genesisVersion phase0.Version) Domain {
	return newDomain(phase0.DomainType{0, 0, 0, 1}, genesisVersion, common.Hash{})
}

// ProposerDomain is for the blocks of one fork.
func ProposerDomain(version phase0.Version, validatorsRoot common.Hash) Domain {
	return newDomain(phase0.DomainType{}, version, validatorsRoot)
}

// SigningRoot is what a signature of the container with this root covers.
func SigningRoot(root common.Hash, domain Domain) common.Hash {
	signing, _ := (&phase0.SigningData{ObjectRoot: phase0.Root(root), Domain: domain}).HashTreeRoot() // Its size is fixed.
	return signing
}

// Key is a BLS key pair.
type Key struct {
	secret *blst.SecretKey
	Public phase0.BLSPubKey
}

func newKey(secret *blst.SecretKey) *Key {
	return &Key{secret, phase0.BLSPubKey(new(blst.P1Affine).From(secret).Compress())}
}

// ParseKey takes a secret key of 32 big-endian bytes.
func ParseKey(secret []byte) (*Key, error) {
	parsed := new(blst.SecretKey).Deserialize(secret)
	if parsed == nil {
		return nil, errors.New("it is not a BLS secret key")
	}
	return newKey(parsed), nil
}

// DevKey is a key that anyone can derive from its name.
func DevKey(name []byte) *Key {
	digest := sha256.Sum256(name)
	return newKey(new(blst.SecretKey).FromLEndian(digest[:]))
}

// InteropKey is the key that consensus clients give a validator on a dev chain.
func InteropKey(index uint64) *Key {
	var name [32]byte
	binary.LittleEndian.PutUint64(name[:], index)
	return DevKey(name[:])
}

// PublicKeys gives many distinct valid keys far quicker than DevKey can, by adding the generator to a first one.
func PublicKeys(name []byte, count int) []phase0.BLSPubKey {
	// One inversion serves a whole chunk.
	const chunk = 1000
	keys, point := make([]phase0.BLSPubKey, 0, count), blst.P1Generator().Mult(DevKey(name).secret)
	for len(keys) < count {
		points := make(blst.P1s, min(chunk, count-len(keys)))
		for i := range points {
			points[i] = *point.AddAssign(blst.P1Generator())
		}
		for _, affine := range points.ToAffine() {
			keys = append(keys, phase0.BLSPubKey(affine.Compress()))
		}
	}
	return keys
}

// Secret is the key as ParseKey takes it.
func (k *Key) Secret() []byte { return k.secret.Serialize() }

// Sign signs the container with this root.
func (k *Key) Sign(root common.Hash, domain Domain) phase0.BLSSignature {
	return phase0.BLSSignature(new(blst.P2Affine).Sign(k.secret, SigningRoot(root, domain).Bytes(), ciphersuite).Compress())
}

// Verify says whether a key signed the container with this root.
func Verify(public phase0.BLSPubKey, signature phase0.BLSSignature, root common.Hash, domain Domain) bool {
	return new(blst.P2Affine).VerifyCompressed(signature[:], true, public[:], true, SigningRoot(root, domain).Bytes(), ciphersuite)
}

// Pubkey is a public key as evidence holds it.
func Pubkey(key phase0.BLSPubKey) evidence.Pubkey { return evidence.Pubkey(key.String()) }
