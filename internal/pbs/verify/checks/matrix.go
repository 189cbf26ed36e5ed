package checks

import (
	"fmt"
	"maps"
	"slices"

	"assay/internal/each"
	"assay/internal/pbs/evidence"
	"assay/internal/plural"
	"assay/internal/verdict"
)

// maxClientSide is the share of requests that the sidecar may give up on.
const maxClientSide = 0.25

// bucket is a class of status codes.
type bucket string

const (
	ok        bucket = "200"
	accepted  bucket = "202"
	noBid     bucket = "204"
	refused   bucket = "4xx"
	broken    bucket = "5xx"
	timeout   bucket = "timeout"
	transport bucket = "transport"
	otherCode bucket = "other"
)

func bucketOf(code string) bucket {
	switch {
	case code == "200", code == "202", code == "204":
		return bucket(code)
	// Commit-Boost makes up these two for requests that got no answer.
	case code == "555":
		return timeout
	case code == "556":
		return transport
	case len(code) == 3 && (code[0] == '4' || code[0] == '5'):
		return bucket(code[:1] + "xx")
	default:
		return otherCode
	}
}

type codes map[bucket]uint64

func (c codes) unanswered() uint64 { return c[timeout] + c[transport] }

func (c codes) total() uint64 {
	var total uint64
	for _, count := range c {
		total += count
	}
	return total
}

func (c codes) String() string {
	return each.Join(slices.Sorted(maps.Keys(c)), ", ", func(b bucket) string { return fmt.Sprintf("%d × %s", c[b], b.label()) })
}

func (b bucket) label() string {
	switch b {
	case timeout:
		return "timeout"
	case transport:
		return "connection error"
	case otherCode:
		return "other status"
	default:
		return "HTTP " + string(b)
	}
}

// matrix is one endpoint's status codes, on both sides of the sidecar.
type matrix struct {
	Endpoint string `json:"endpoint"`
	Relay    struct {
		Totals  codes            `json:"totals"`
		ByRelay map[string]codes `json:"by_relay"`
	} `json:"relay_side"`
	Beacon struct {
		Totals codes `json:"totals"`
	} `json:"beacon_side"`
}

func matrixOf(metrics *evidence.Metrics, endpoint string) *matrix {
	m := &matrix{Endpoint: endpoint}
	m.Relay.Totals, m.Relay.ByRelay, m.Beacon.Totals = codes{}, map[string]codes{}, codes{}
	for _, sample := range metrics.Samples {
		if sample.Endpoint != endpoint || sample.Count == 0 {
			continue
		}
		switch bucket := bucketOf(sample.Code); sample.Metric {
		case evidence.BeaconStatus:
			m.Beacon.Totals[bucket] += sample.Count
		case evidence.RelayStatus:
			if m.Relay.ByRelay[sample.Relay] == nil {
				m.Relay.ByRelay[sample.Relay] = codes{}
			}
			m.Relay.ByRelay[sample.Relay][bucket] += sample.Count
			m.Relay.Totals[bucket] += sample.Count
		}
	}
	return m
}

// byRelay names each relay with its answers.
func (m *matrix) byRelay() string {
	relays := slices.Sorted(maps.Keys(m.Relay.ByRelay))
	return each.Join(relays, "; ", func(relay string) string { return fmt.Sprintf("from %s: %s", relay, m.Relay.ByRelay[relay]) })
}

type codeRule func(*facts, *matrix) *outcome

// matrixCheck judges an endpoint by the shared rules, and then by its own.
func matrixCheck(endpoint string, rule codeRule) func(*facts) *outcome {
	return measured(despiteFaults(func(b *facts) *outcome {
		m := matrixOf(b.Metrics, endpoint)
		found := skip("the metrics count no %s request", callNames[endpoint])
		// Every relay is sent each blinded block, and all but the winner refuse
		// it. What counts is what the beacon node got.
		if endpoint == evidence.SubmitEndpoint && len(m.Beacon.Totals) > 0 {
			found = payloadsServed(b, m)
		} else if len(m.Relay.Totals) > 0 {
			found = relayCodes(b, m, rule)
		}
		return found.noting(found.result != verdict.Pass && len(m.Relay.Totals) > 0, "%s", m.byRelay()).with(m)
	}))
}

func relayCodes(b *facts, m *matrix, rule codeRule) *outcome {
	c := m.Relay.Totals
	answered := c.total() - c.unanswered()
	errors := fmt.Sprintf("the relays answered 5xx to %s (%s)", partOf(c[broken], answered, callNames[m.Endpoint]+" request"), percent(ratio(c[broken], answered)))
	switch own := rule(b, m); {
	case ratio(c[broken], answered) > b.Rules.Max5xxRate:
		return fail("%s, which is over the threshold of %s", errors, percent(b.Rules.Max5xxRate))
	case c[broken] > 0 && b.Rules.Strict:
		return strictly(b, "%s", errors)
	case ratio(c.unanswered(), c.total()) > maxClientSide:
		return warn("%s got no answer: the sidecar's timeout is too short, or a relay is slow or unreachable", partOf(c.unanswered(), c.total(), callNames[m.Endpoint]+" request"))
	case c[broken] > 0 && own.result != verdict.Fail:
		return warn("%s, which is within the threshold of %s", errors, percent(b.Rules.Max5xxRate))
	default:
		return own
	}
}

func headerCodes(b *facts, m *matrix) *outcome {
	switch c := m.Relay.Totals; {
	case c[ok] > 0:
		return pass("the relays returned %s (all answers: %s)", plural.Of(c[ok], "bid"), c)
	case c[noBid] > 0:
		return strictly(b, "the relays answered %s requests with 204, and never with a bid", callNames[m.Endpoint]).absent()
	case c[refused] > 0:
		return fail("the relays rejected %s requests with 4xx, and never returned a bid", callNames[m.Endpoint])
	default:
		return warn("no relay returned a bid").absent()
	}
}

func registrationCodes(_ *facts, m *matrix) *outcome {
	switch c := m.Relay.Totals; {
	case c[ok] > 0 && c[refused] == 0:
		return pass("the relays accepted %s, and rejected none", plural.Of(c[ok], "registerValidator request"))
	case c[ok] > 0:
		return warn("the relays rejected %s with 4xx", partOf(c[refused], c[ok]+c[refused], "registerValidator request")).
			noting(m.Beacon.Totals[broken] > 0, "the sidecar answered the beacon node with 5xx %s", plural.Of(m.Beacon.Totals[broken], "time"))
	case c[refused] > 0:
		return fail("the relays rejected registerValidator requests with 4xx, and accepted none")
	default:
		return skip("no relay accepted or rejected a registerValidator request")
	}
}

func payloadsServed(b *facts, m *matrix) *outcome {
	switch c := m.Beacon.Totals; {
	// A fault, or a relay of ours that is late, causes one behind a correct sidecar too.
	case c[broken] > 0 && b.mockRelays:
		return warn("submitBlindedBlock returned no payload for %s; see sidecar.auctions and the fault checks for whether the sidecar or a relay is at fault", plural.Of(c[broken], "signed block"))
	case c[broken] > 0:
		return fail("submitBlindedBlock returned no payload for %s (the sidecar's answers to the beacon node: %s)", plural.Of(c[broken], "signed block"), c)
	case c[ok]+c[accepted] > 0:
		return pass("submitBlindedBlock succeeded for %s (the sidecar's answers to the beacon node: %s)", plural.Of(c[ok]+c[accepted], "signed block"), c)
	default:
		return strictly(b, "submitBlindedBlock never succeeded (the sidecar's answers to the beacon node: %s)", c).absent()
	}
}

func submissionCodes(b *facts, m *matrix) *outcome {
	switch c := m.Relay.Totals; {
	case c[ok]+c[accepted] > 0:
		return pass("the relays accepted %s (all answers: %s)", plural.Of(c[ok]+c[accepted], "submitBlindedBlock request"), c)
	// A block that is still on its way to the winner has been refused by all others.
	case c[refused] > 0 && b.mockRelays:
		return warn("the relays rejected submitBlindedBlock requests with 4xx, and accepted none; see sidecar.auctions for whether the sidecar or a relay is at fault")
	case c[refused] > 0:
		return fail("the relays rejected submitBlindedBlock requests with 4xx, and accepted none")
	default:
		return strictly(b, "no relay accepted a submitBlindedBlock request").absent()
	}
}

func statusCodes(_ *facts, m *matrix) *outcome {
	if c := m.Relay.Totals; c[ok] > 0 {
		return pass("the relays answered status requests with %s", c)
	}
	return skip("no relay answered a status request with 200")
}
