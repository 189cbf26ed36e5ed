package verify

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"

	"assay/internal/pbs/commitboost"
	"assay/internal/pbs/evidence"
)

// sidecarLog digests one sidecar's log.
type sidecarLog struct {
	run     *run
	sidecar *Service
	digest  *commitboost.Digest
	err     error

	// In a watch, lines keeps a half-written line from the digest, which would take it for the log's last.
	lines *commitboost.Lines
}

func (l *sidecarLog) begin(r *run) {
	switch l.run = r; {
	case r.bundle.Window == nil:
		l.digest = commitboost.NewDigest(nil, r.bundle.Config)
	case !r.bundle.Watched:
		l.digest = commitboost.NewDigest(new(r.bundle.Span()), r.bundle.Config)
	case l.digest == nil:
		l.digest = commitboost.NewEpochDigest(r.bundle.Span(), r.bundle.Config)
		l.lines = commitboost.NewLines(func(line []byte) { fmt.Fprintf(l.digest, "%s\n", line) })
	default:
		l.digest.MoveTo(r.bundle.Span(), r.head >= r.lastAwaited())
	}
}

func (l *sidecarLog) readNew() error {
	if l.lines != nil {
		return l.sidecar.Log.Follow(l.lines)
	}
	return l.sidecar.Log.Follow(l.digest)
}

func (l *sidecarLog) poll(context.Context, uint64) {
	_ = l.readNew() // Finish meets any error that lasts.
}

func (l *sidecarLog) finish(ctx context.Context, _ uint64) {
	if l.run.bundle.Watched {
		l.err = l.readNew()
	} else {
		l.err = l.sidecar.Log.Finish(ctx, l.digest)
	}
}

func (l *sidecarLog) record(bundle *evidence.Bundle) {
	bundle.Log = cmp.Or(bundle.Log, &evidence.Log{})
	if err := cmp.Or(l.err, l.digest.AddTo(bundle.Log)); err != nil {
		problem := l.run.Redact(fmt.Sprintf("%s: %v", l.sidecar.Name, err))
		bundle.Log.Error = strings.TrimPrefix(bundle.Log.Error+"; "+problem, "; ")
	}
}

// apiKeys looks in the relays' logs for the key that each stream came with. It
// compares here, so that the key stays out of the bundle.
type apiKeys struct {
	relays []*Service
	key    string
	counts evidence.APIKeys
}

func (*apiKeys) poll(context.Context, uint64) {}

func (a *apiKeys) finish(ctx context.Context, _ uint64) {
	const field = " x_api_key="
	expected := []byte(field + `"` + a.key + `"`)
	lines := commitboost.NewLines(func(line []byte) {
		if !bytes.Contains(line, []byte("accepting header stream")) {
			return
		}
		a.counts.Admitted++
		if bytes.Contains(line, []byte(field)) {
			a.counts.WithAnyKey++
		}
		if bytes.Contains(line, expected) {
			a.counts.WithThisKey++
		}
	})
	for _, relay := range a.relays {
		if relay.Log != nil {
			_ = relay.Log.Finish(ctx, lines) // With no line, the check is inconclusive.
			lines.Flush()
		}
	}
}

func (a *apiKeys) record(bundle *evidence.Bundle) {
	a.counts.KeyBytes = len(a.key)
	bundle.APIKeys = &a.counts
}
