package conformance

import (
	"bytes"
	"encoding/hex"
	"slices"
)

// tag is in a case's parent hash or fee recipients, where a relay finds it in any
// encoding. It starts with a prefix that is random for each run.
type tag [tagPrefixSize + 4]byte

const tagPrefixSize = 8

func (t tag) String() string { return hex.EncodeToString(t[:]) }

// findTag reads bytes, or their hex.
func findTag(prefix, data []byte) (found tag, ok bool) {
	if i := bytes.Index(data, prefix); i >= 0 {
		return found, copy(found[:], data[i:]) == len(found)
	}
	if i := bytes.Index(data, hex.AppendEncode(nil, prefix)); i >= 0 && len(data[i:]) >= 2*len(found) {
		_, err := hex.Decode(found[:], data[i:][:2*len(found)])
		return found, err == nil
	}
	// Addresses may have a checksum in their letter case.
	if lower := bytes.ToLower(data); !slices.Equal(lower, data) {
		return findTag(prefix, lower)
	}
	return found, false
}
