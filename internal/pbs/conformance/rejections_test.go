package conformance

import (
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"assay/internal/pbs/evidence"
	"assay/internal/verdict"
)

// timedOut has the sidecar give an error at its timeout, after the only relay with the payload sent a bad one.
func timedOut(changes ...change) evidence.Exchange {
	return healthy(evidence.SubmitBlockV1, slices.Concat([]change{answers(502), serves(0), takes(1005), offers(evidence.OfferInvalid, evidence.OfferNone)}, changes)...)
}

func seen(busy bool, idleAt evidence.Millis) change {
	return func(x *evidence.Exchange) { x.Relays[0].SidecarBusy, x.Relays[0].SidecarIdleAt = busy, idleAt }
}

// overloaded has the times of mev-boost on a busy machine, where its timeout came before it had decoded a payload that it would have returned.
func overloaded() evidence.Exchange {
	return timedOut(offers(evidence.OfferUnchecked), takes(1654.8), paused(116.8), calls(0, evidence.HTTPCall{At: 162.8, Took: 270.3, Status: 200}),
		func(x *evidence.Exchange) { x.Timeout = 1500 })
}

func TestATimeoutIsNoRejection(t *testing.T) {
	sentAt := func(at evidence.Millis, status int) evidence.HTTPCall {
		return evidence.HTTPCall{At: at, Took: 1, Status: status}
	}
	failing := func(x *evidence.Exchange) { x.Relays[0].Offer, x.Relays[0].Fails = evidence.OfferNone, true }
	badBid := func(changes ...change) evidence.Exchange {
		return healthy(evidence.GetHeader, slices.Concat([]change{offers(evidence.OfferInvalid), serves(1), takes(1005)}, changes)...)
	}
	for name, row := range map[string]struct {
		exchange evidence.Exchange
		want     grade
	}{
		"mev-boost under load":          {overloaded(), spoiled},
		"on a calm machine":             {timedOut(), right},
		"assay was paused":              {timedOut(paused(200)), spoiled},
		"the sidecar was queued":        {timedOut(queued(200)), spoiled},
		"the sidecar's timer was late":  {timedOut(takes(1200)), spoiled},
		"the payload came late":         {timedOut(calls(0, sentAt(990, 200))), spoiled},
		"the payload never came":        {timedOut(calls(0, evidence.HTTPCall{Took: 1000})), spoiled},
		"an error before the timeout":   {timedOut(takes(800), paused(600)), right},
		"busy to the end":               {timedOut(seen(true, 0)), spoiled},
		"idle in time":                  {timedOut(seen(true, 700), paused(400)), right},
		"idle only after the timeout":   {timedOut(seen(true, 1001)), spoiled},
		"retried":                       {timedOut(paused(400), calls(0, sentAt(300, 200), sentAt(500, 200))), right},
		"sent again after a 415":        {timedOut(calls(0, sentAt(1, 415), sentAt(800, 200))), spoiled},
		"an optional payload came late": {timedOut(offers(evidence.OfferOptional), calls(0, sentAt(990, 200))), spoiled},
		"an error came in time":         {timedOut(failing, calls(0, sentAt(1, 500))), right},
		"an error came late":            {timedOut(failing, calls(0, sentAt(990, 500))), spoiled},
		"an error in older evidence":    {timedOut(offers(evidence.OfferNone), calls(0, sentAt(990, 500))), spoiled},
		"a hang-up came in time":        {timedOut(failing, calls(0, evidence.HTTPCall{At: 1, Took: 1, Text: hungUp})), right},
		"cancelled before the error":    {healthy(evidence.SubmitBlockV1, failing, serves(1), calls(0, sentAt(1, 0))), spoiled},
		"late after a 404 to v2":        {timedOut(failing, seen(false, 200), calls(0, evidence.HTTPCall{Request: "v2", Status: 404}, sentAt(990, 400))), spoiled},
		"a silent relay":                {timedOut(offers(evidence.OfferNone), paused(400), calls(0, evidence.HTTPCall{Open: true})), right},
		"delivered before the error":    {healthy(evidence.SubmitBlockV1, failing, serves(1), calls(0, evidence.HTTPCall{Open: true})), spoiled},
		"a bad bid came in time":        {badBid(), right},
		"a bad bid came late":           {badBid(calls(0, sentAt(990, 200))), spoiled},
		"a bad bid was being checked":   {badBid(seen(true, 0)), spoiled},
	} {
		found := judgeExchange(&row.exchange, new(evidence.SidecarConfig))
		assert.Equal(t, row.want, found.grade, "%s: %s", name, found.text)
	}

	var config evidence.SidecarConfig
	config.MinBid.SetUint64(3)
	low := healthy(evidence.GetHeader, answers(204), takes(1005), calls(0, sentAt(990, 200)))
	assert.Contains(t, judgeExchange(&low, &config).text, "may not have had time to check a's answer: in this case a bids less than the min-bid")
}

func TestAnUnprovenRejectionIsRepeatedOrGivesNoVerdict(t *testing.T) {
	attempts := []evidence.Attempt{{Exchanges: []evidence.Exchange{overloaded()}}}
	result := func() *verdict.Report {
		return judged(t, &evidence.Suite{Cases: []evidence.CaseRun{{ID: "payload.x", Variants: []evidence.Variant{{Attempts: attempts}}}}})
	}
	require.False(t, conclude(attempts).settled)
	require.Equal(t, verdict.NoVerdict, result().Result)
	attempts = append(attempts, evidence.Attempt{Exchanges: []evidence.Exchange{healthy(evidence.SubmitBlockV1, offers(evidence.OfferUnchecked))}})
	require.Equal(t, verdict.Warn, result().Checks[0].Result)
}

func TestOnlyASleepingProcessIsIdle(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows a process's threads")
	}
	began := time.Now()
	require.False(t, (&activity{pid: os.Getpid()}).idleSince(began), "the thread that looks is running")

	sleeper := exec.CommandContext(t.Context(), "sleep", "60")
	require.NoError(t, sleeper.Start())
	t.Cleanup(func() { _ = sleeper.Wait() }) // The context kills it.
	asleep := &activity{pid: sleeper.Process.Pid}
	require.Eventually(t, func() bool { return asleep.idleSince(began) }, 10*time.Second, idlePoll)
}

func TestTheLogLeavesOutOtherCases(t *testing.T) {
	in := &instance{runner: &runner{prefix: [tagPrefixSize]byte{0xab, 0xcd}}}
	a := &attempt{instance: in, sidecar: &Running{Redact: strings.Clone}}
	own, other, plain := "parent=0x"+a.ownTag().String(), "parent=0x"+in.newTag().String(), "cannot decode the request"
	assert.Equal(t, []string{own}, a.ownLines([]string{other, own, plain}))
	assert.Equal(t, []string{plain}, a.ownLines([]string{other, plain}))
	a.record.Crash = "panic"
	assert.Equal(t, []string{other, own}, a.ownLines([]string{other, own}))
}
