package client

import (
	"fmt"
	"io"
	"os"

	"github.com/cespare/xxhash/v2"
)

// Identity tells one build and set-up of a client from another.
type Identity struct {
	// Binary is a digest of the program, which for the embedded client is assay. It
	// is empty for a client that somebody else starts.
	Binary  string `json:"binary,omitempty"`
	Profile string `json:"profile"`
}

// Identify reads the client's binary.
func Identify(source Source) (identity Identity, err error) {
	if identity.Profile, err = source.Profile().Digest(); err != nil {
		return identity, err
	}
	var path string
	switch source := source.(type) {
	case *Process:
		path = source.binary
	case *Embedded:
		if path, err = os.Executable(); err != nil {
			return identity, err
		}
	default:
		return identity, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return identity, err
	}
	defer file.Close()
	// A client is some hundred megabytes, and nobody forges this digest.
	digest := xxhash.New()
	_, err = io.Copy(digest, file)
	identity.Binary = fmt.Sprintf("%016x", digest.Sum64())
	return identity, err
}
