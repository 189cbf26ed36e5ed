package checks

import (
	"assay/internal/pbs/evidence"
	"assay/internal/plural"
)

const (
	// allowedFallbacks is the first request, which may come before its proposer
	// has registered.
	allowedFallbacks = 1
	refusedByDesign  = "in this scenario, the relay is configured to refuse header streams"
)

func streams(config *evidence.Config) bool { return config.Stream }

func headerStream(b *facts) *outcome {
	if b.Config.StreamRefused {
		return skip(refusedByDesign)
	}
	return marked(b, feature{"ws header stream", "get_header"}, "no bid came over the stream", evidence.MarkStreamHeader)
}

// streamUse is what the log and the metrics, either of which will do, say of the stream.
type streamUse struct {
	// Logged and Counted are nil for a source that cannot tell.
	Logged  *int    `json:"streamed_log_markers"`
	Counted *uint64 `json:"streamed_bids_metric"`

	bids, fallbacks int
}

func streamUseOf(b *facts) streamUse {
	var use streamUse
	if b.Log != nil {
		use.bids, use.fallbacks = seen(b.Log, evidence.MarkStreamHeader), seen(b.Log, evidence.MarkStreamFallback)
		// A log with no header request, as at level warn, would not show a bid either.
		if use.bids > 0 || (b.Log.Error == "" && seen(b.Log, evidence.MarkHeader, evidence.MarkNoHeader) > 0) {
			use.Logged = new(use.bids)
		}
	}
	// Counters from before the window would hide a stream that has died since.
	if b.Metrics != nil && (!b.Metrics.Lifetime || use.Logged == nil) {
		if codes := matrixOf(b.Metrics, evidence.StreamEndpoint).Relay.Totals; len(codes) > 0 {
			use.Counted = new(codes[ok])
			use.bids = max(use.bids, int(codes[ok]))
		}
		use.fallbacks = max(use.fallbacks, int(countByRelay(b.Metrics.Samples, evidence.StreamFallbacks).Total))
	}
	return use
}

func streamServed(b *facts) *outcome {
	if b.Log == nil && b.Metrics == nil {
		return needs("--cb-log or --cb-metrics")
	}
	use, refused := streamUseOf(b), b.Config.StreamRefused
	data := struct {
		feature
		streamUse
		Admission string `json:"relay_admission"`
		Readable  bool   `json:"evidence_readable"`
	}{feature{"ws bid stream", "get_header"}, use, "admit_all", use.Logged != nil || use.Counted != nil || use.fallbacks > 0}
	if refused {
		data.Admission = "refuse_all"
	}
	var found *outcome
	switch {
	case use.bids > 0 && refused:
		found = fail("the relay is configured to refuse header streams, but sent %s over a stream", plural.Of(use.bids, "bid"))
	case use.bids > 0:
		found = pass("%s came over the header stream", plural.Of(use.bids, "bid"))
	case !data.Readable:
		found = inconclusive("neither the log nor the metrics show whether the header stream was used")
		if b.Log != nil {
			found.noting(b.Log.Error != "", "%s", b.Log.Error)
		}
	case !refused:
		found = fail("no bid came over the header stream, and %s fell back to HTTP", plural.Of(use.fallbacks, "getHeader request")).absent()
	case use.fallbacks == 0:
		found = inconclusive("the relay is configured to refuse header streams, but the sidecar was not seen to try one")
	default:
		found = pass("the relay refused header streams, as it is configured to, and %s fell back to HTTP", plural.Of(use.fallbacks, "getHeader request"))
	}
	return found.with(data)
}

func streamFallback(b *facts) *outcome {
	if b.Log == nil && b.Metrics == nil {
		return needs("--cb-log or --cb-metrics")
	}
	use := streamUseOf(b)
	data := struct {
		Streamed  int             `json:"streamed_headers"`
		Fallbacks int             `json:"fallbacks"`
		Marker    evidence.Marker `json:"fallback_marker"`
	}{use.bids, use.fallbacks, evidence.MarkStreamFallback}
	switch {
	case use.bids+use.fallbacks == 0:
		return skip("no bid came over the header stream, and no request fell back to HTTP").with(data)
	case use.bids == 0 || use.fallbacks > allowedFallbacks:
		return warn("%s fell back to HTTP, and %s came over the header stream", plural.Of(use.fallbacks, "getHeader request"), plural.Of(use.bids, "bid")).with(data)
	default:
		return pass("%s came over the header stream, and %s fell back to HTTP", plural.Of(use.bids, "bid"), plural.Of(use.fallbacks, "getHeader request")).with(data)
	}
}

func streamMatrix(b *facts) *outcome {
	if b.Config.StreamRefused {
		return skip(refusedByDesign)
	}
	return matrixCheck(evidence.StreamEndpoint, headerCodes)(b)
}

func streamWindow(b *facts) *outcome {
	updates := histogramOf(b.Metrics, evidence.StreamUpdates)
	data := struct {
		Streams uint64 `json:"streams"`
		Updated uint64 `json:"streams_with_several_updates"`
		Invalid uint64 `json:"invalid_frames"`
	}{updates.total(), updates.total() - updates.atMost(1), countByRelay(b.Metrics.Samples, evidence.StreamInvalid).Total}
	switch {
	case data.Invalid > 0:
		return warn("the header streams had %s", plural.Of(data.Invalid, "invalid frame")).with(data)
	case data.Streams == 0:
		return skip("the metrics count no header stream; Commit-Boost has that metric from v0.11.0-rc2 on").with(data)
	case data.Updated == 0 && b.mockRelays:
		return skip("no frame was invalid, but assay's relays make only one bid a slot, so streams with several bids cannot be checked").with(data)
	case data.Updated == 0:
		return warn("assay saw %s and none carried more than one bid, so streaming gained nothing over HTTP", plural.Of(data.Streams, "stream")).with(data).absent()
	default:
		return pass("%d of %s carried several bids, and no frame was invalid", data.Updated, plural.Of(data.Streams, "stream")).with(data)
	}
}
