package judge

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ethereum/go-ethereum/p2p"

	"assay/internal/devp2p"
	"assay/internal/plural"
	"assay/internal/wirex/chain"
)

// SnapSync is what was seen of a snap sync, besides the client's answers.
type SnapSync struct {
	devp2p.SnapRecord
	// Target is the last head that was announced.
	Target *chain.SyncTarget
	// Offered are the client's capabilities, and Agreed those that were in use, eth first.
	Offered, Agreed []p2p.Cap
	// Restarts counts how often the client was started again during the sync.
	Restarts int
}

// Snap judges a snap sync, and what was read back after it.
func Snap(seen *Evidence) Verdict {
	sync := &seen.Snap
	if len(sync.Agreed) == 1 {
		return Unsupported.Because("the client offers no version of snap that can sync this chain: it offers %v", sync.Offered)
	}
	if seen.Faults.Refusal != "" {
		return cmp.Or(sync.unverified(false), refusal(seen))
	}
	synced := Sync(sync.Target, seen)
	if sync.Repeated != "" && !seen.Imported && seen.Ending == Answered {
		synced = Timeout.Because("the client keeps repeating one request, although it gets the correct reply each time (%s)", sync.Repeated)
	}
	if synced.Class.Fails() {
		synced.Detail += "; " + sync.progress()
	}
	if synced.Class == Crashed || synced.Class == Handshake || synced.Class.CouldNotRun() {
		return synced
	}
	found := cmp.Or(synced, seen.State.Verdict(), seen.Audit.Verdict())
	if unverified := sync.unverified(found.Class != ""); unverified.Class != "" {
		if found.Class == Timeout {
			// A client that stands still may have refused the reply, and only not asked again.
			return Timeout.Because("%s; possible cause: %s", found.Detail, unverified.Detail)
		}
		if found.Class != "" {
			unverified.Detail += "; then " + found.Detail
		}
		return unverified
	}
	if found.Class == "" && sync.Served[devp2p.AccountRange] == 0 {
		return Unsupported.Because("the client was started for snap sync, but reached the head without downloading any account")
	}
	return found
}

// unverified finds a corrupted reply that the client took. One that refuses a reply may drop
// the peer or keep it, but if it keeps the peer, asking again is the only sign of the refusal.
// A reply that a pivot move overtook counts only if the sync has gone wrong.
func (s *SnapSync) unverified(failed bool) Verdict {
	for _, delivery := range s.Deliveries {
		if !delivery.Fault.KeepsData && !delivery.HungUp && !delivery.AskedAgain && (failed || !delivery.Overtaken) {
			return ForgeryKept.Because("the client accepted a corrupted reply (%s); expected it to drop the peer or to request the data again; the request was %s", delivery.Fault, delivery.Request)
		}
	}
	return Verdict{}
}

func (s *SnapSync) progress() string {
	text := "the client had downloaded " + s.Downloads()
	if n := len(s.Deliveries); n > 0 {
		text += fmt.Sprintf("; peers had sent %s, and the last was %s", plural.Of(n, "corrupted message"), s.Deliveries[n-1].Fault)
	}
	return text
}

// Downloads counts what the client was honestly served.
func (s *SnapSync) Downloads() string {
	var counts []string
	for _, served := range []struct {
		reply devp2p.SnapReply
		noun  string
	}{
		{devp2p.AccountRange, "account"}, {devp2p.StorageRanges, "storage slot"}, {devp2p.ByteCodes, "bytecode"},
		{devp2p.TrieNodes, "trie node"}, {devp2p.AccessLists, "access list"}, {devp2p.Receipts, "receipt"},
	} {
		if count := s.Served[served.reply]; count > 0 {
			counts = append(counts, plural.Of(count, served.noun))
		}
	}
	return cmp.Or(strings.Join(counts, ", "), "no state")
}
