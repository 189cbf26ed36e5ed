package judge

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"assay/internal/devp2p"
	"assay/internal/wirex/chain"
)

// Faults is what faulty peers did to a client, and what the client kept of it.
type Faults struct {
	// Delivered are in the order in which they began.
	Delivered []*devp2p.Delivery
	Stored    []StoredBlock
	// Refusal is why the client turned a further peer away, if it did.
	Refusal string
	// BodyServed says that the client got the test's own unusable body, and AskedAgain
	// that it then asked for that body once more.
	BodyServed, AskedAgain bool
}

// StoredBlock is a block as the client served it back. A part that it did not serve is nil.
type StoredBlock struct {
	Block        *devp2p.Block
	Header, Body []byte
}

// Faulty judges a sync in which faulty peers came before an honest one. It does not ask
// why the client rejected a block, as its log also has what it made of the faults.
func Faulty(target *chain.SyncTarget, seen *Evidence) Verdict {
	var wrongAnswer, noAnswer Verdict
	if target.Want == chain.WantInvalid {
		wrongAnswer, noAnswer = acceptance(target, seen), cmp.Or(rejection(target, seen), InvalidHead(target, seen.Canonical))
	} else {
		wrongAnswer, noAnswer = wrongRejection(target, seen), canonicalHead(target, seen)
	}
	found := cmp.Or(wrongAnswer, Breakdown(seen), payloadError(seen), refusal(seen), noAnswer, forgeryKept(seen), seen.Audit.Verdict())
	if delivered := seen.Faults.Delivered; found.Class.Fails() && len(delivered) > 0 {
		found.Detail = "after a peer sent the fault " + delivered[len(delivered)-1].String() + ", " + found.Detail
		if len(delivered) > 1 {
			found.Detail += " (earlier faults: " + strings.Join(FaultNames(delivered[:len(delivered)-1]), ", ") + ")"
		}
	}
	return found
}

// FaultNames names the faults that were delivered.
func FaultNames(delivered []*devp2p.Delivery) (names []string) {
	for _, delivery := range delivered {
		names = append(names, delivery.Fault.Name)
	}
	return names
}

// refusal is no failure: a client may ban the address that all our peers share.
func refusal(seen *Evidence) Verdict {
	if seen.Faults.Refusal == "" {
		return Verdict{}
	}
	return Unsupported.Because("the client refused a new peer, and may have banned the IP address that all of assay's peers share: %s", seen.Faults.Refusal)
}

// forgeryKept fails a client that would pass a forged block on to its own peers.
func forgeryKept(seen *Evidence) Verdict {
	for _, stored := range seen.Faults.Stored {
		if stored.Header != nil && !bytes.Equal(stored.Header, stored.Block.RawHeader) {
			return ForgeryKept.Because("GetBlockHeaders for block %s returned a header with a different hash; expected the client to have discarded the forged header", stored.Block)
		}
		if stored.Body != nil && !bytes.Equal(stored.Body, stored.Block.RawBody) {
			return ForgeryKept.Because("GetBlockBodies for block %s returned a body that does not match the header; expected the client to have discarded the forged body", stored.Block)
		}
	}
	return Verdict{}
}

// ReplacedHead fails a client that has imported the block which a peer gave it in place of the head.
func ReplacedHead(head, replacement *chain.Block, seen *Evidence) Verdict {
	if seen.ByHash == nil {
		return Verdict{}
	}
	return ForgeryKept.Because("the client imported block %s, whose header a peer sent when it was asked for %s; expected the client to check the hash of that header", replacement, head)
}

// Unserved reports whether the client held back a part of a block that it was asked for.
func (f *Faults) Unserved() bool {
	return slices.ContainsFunc(f.Stored, func(stored StoredBlock) bool { return stored.Header == nil || stored.Body == nil })
}

// Mismatch judges a sync to a block whose body does not match its header. The client
// may ask for the body again, or call the block invalid.
func Mismatch(target *chain.SyncTarget, seen *Evidence) Verdict {
	var undecided Verdict
	if !seen.Faults.AskedAgain || seen.FirstInvalid() != nil {
		undecided = cmp.Or(rejection(target, seen), coverage(seen))
	}
	found := cmp.Or(acceptance(target, seen), Breakdown(seen), payloadError(seen), refusal(seen), undecided, InvalidHead(target, seen.Canonical))
	if found.Class.Fails() {
		found.Detail = "after a peer sent a body that does not match the header of block " + target.Invalid.String() + ", " + found.Detail
	}
	return found
}
