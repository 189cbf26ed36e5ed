package commitboost_test

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/holiman/uint256"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"assay/internal/pbs/commitboost"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/pbstest"
	"assay/internal/verdict"
)

type line = pbstest.Line

var (
	span    = &verdict.Window{Start: 10, End: 20}
	request = pbstest.Request{ID: "r1", Slot: 10, Validator: pbstest.Validator(0)}
	config  = &evidence.Config{MinBid: *uint256.NewInt(50), Muxes: []evidence.Mux{{ID: "one", Validators: []evidence.Pubkey{request.Validator}}}}
	formats = pbstest.LogFormats
)

const (
	underMinBid  = "failed validating relay response: bid below minimum: min: 50 got "
	badSignature = "failed validating relay response: failed signature verification"
)

func offer(r pbstest.Request, message, relay string, wei uint64) line {
	return r.Bid(message, relay, evidence.Delivery{BlockHash: pbstest.PayloadHash(wei, 0), Value: *uint256.NewInt(wei)})
}

func header(relay string, wei uint64) line { return offer(request, "received new header", relay, wei) }

func pollFailure(err string) line {
	return request.Line("ERROR", "TG: error sending header request", pbstest.Field{Name: "relay_id", Value: `"a"`}, pbstest.Field{Name: "err", Value: err})
}

func render(lines []line, format func(line) string, prefix, end string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(prefix + format(line) + end)
	}
	return text.String()
}

func digest(text string, chunk int) (*evidence.Log, error) {
	d, log := commitboost.NewDigest(span, config), &evidence.Log{}
	for piece := range slices.Chunk([]byte(text), chunk) {
		_, _ = d.Write(piece)
	}
	return log, d.AddTo(log)
}

func TestWhichBidsStand(t *testing.T) {
	later, outside := request, request
	later.ID, outside.Slot = "r2", 21
	for name, c := range map[string]struct {
		lines []line
		want  string
	}{
		"two relays":                {[]line{header("b", 60), header("a", 70)}, "a=70 b=60;"},
		"a streamed bid":            {[]line{offer(request, "received new header from ws stream", "a", 70)}, "a=70;"},
		"the last poll":             {[]line{header("a", 90), header("a", 70)}, "a=70;"},
		"a rejected bid":            {[]line{header("a", 90), header("b", 60), request.Failure("a", badSignature)}, "b=60;"},
		"a poll under the min-bid":  {[]line{header("a", 60), header("a", 40), pollFailure(underMinBid + "40")}, "a=60;"},
		"some poll badly signed":    {[]line{header("a", 60), header("a", 90), pollFailure(badSignature)}, ""},
		"and then its relay wins":   {[]line{header("a", 60), header("a", 90), pollFailure(badSignature), offer(request, "auction winner", "a", 60)}, "a=60;"},
		"a poll that failed":        {[]line{header("a", 60), pollFailure("relay response error. Code: 500")}, "a=60;"},
		"another request's error":   {[]line{header("a", 60), later.Failure("a", `"Timed Out"`)}, "a=60;"},
		"two requests":              {[]line{header("a", 60), offer(later, "received new header", "a", 70)}, "a=60;a=70;"},
		"outside the window":        {[]line{offer(outside, "received new header", "a", 70)}, ""},
		"an error of several lines": {[]line{header("a", 60), header("b", 70), request.Failure("b", "rejected with 502: <html>\n</html>\n")}, "a=60;"},
		"an error that holds keys":  {[]line{header("a", 60), header("b", 70), request.Failure("b", `raw: relay_id="a" method=x slot=99`)}, "a=60;"},
	} {
		for formatName, format := range formats {
			log, err := digest(render(c.lines, format, "", "\n"), 1<<16)
			got := ""
			for _, auction := range log.Auctions {
				for _, bid := range auction.Bids {
					got += fmt.Sprintf("%s=%s ", bid.Relay, bid.Value.Dec())
				}
				got = strings.TrimSpace(got) + ";"
			}
			if err != nil || got != c.want {
				t.Errorf("%s, as %s: got %q (%v), want %q", name, formatName, got, err, c.want)
			}
		}
	}
}

var sampleLines = []line{
	{Level: "INFO", Message: "relay header loaded from a secret source"},
	request.Line("INFO", "new request", pbstest.Field{Name: "ua", Value: `"auction winner {\"a\"}"`}),
	request.Route("one"),
	request.Route(""),
	request.Line("DEBUG", "TG: sending multiple header requests"),
	request.Line("DEBUG", "fetching parent block"),
	request.Line("WARN", "parent block not found, skipping extra validation"),
	request.Line("WARN", "stream failed, falling back to http get_header"),
	header("a", 40),
	request.Failure("a", underMinBid+"40"),
	offer(request, "auction winner", "b", 49),
	offer(request, "auction winner", "b", 50),
}

func TestCounts(t *testing.T) {
	log, err := digest(render(sampleLines, line.Text, "", "\n"), 1<<16)
	want := map[evidence.Marker]int{
		evidence.MarkSecretHeader: 1, evidence.MarkMux: 1, evidence.MarkNoMux: 1, evidence.MarkTimingGames: 1, evidence.MarkFetchingParent: 1,
		evidence.MarkValidationSkipped: 1, evidence.MarkStreamFallback: 1, evidence.MarkHeader: 1, evidence.MarkRejected: 1, evidence.MarkUnderMinBid: 1,
		evidence.MarkWinner: 2, evidence.MarkFetchedParent: 0, evidence.MarkStreamHeader: 0, evidence.MarkNoHeader: 0,
	}
	routes := []evidence.Route{
		{Validator: request.Validator, FirstSlot: 10, Count: 1},
		{Validator: request.Validator, Relay: "a", FirstSlot: 10, Count: 1},
		{Validator: request.Validator, Mux: "one", FirstSlot: 10, Count: 1},
	}
	if err != nil || !reflect.DeepEqual(log.Markers, want) || log.Wins["b"] != 2 || log.WinsUnderMinBid != 1 || !slices.Equal(log.Routes, routes) {
		t.Errorf("got %+v (%v)", log, err)
	}
}

func TestTheFormOfALogChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(rapid.SampledFrom(sampleLines), 1, 30).Draw(t, "lines")
		want, _ := digest(render(lines, line.Text, "", "\n"), 1<<16)
		text := render(lines, formats[rapid.SampledFrom([]string{"text", "coloured", "json"}).Draw(t, "format")],
			rapid.SampledFrom([]string{"", "[commit-boost-1] ", "\x1b[34m[cb]\x1b[0m ", "cb_pbs  | ", "2026-08-20T10:00:00.123456789Z "}).Draw(t, "prefix"),
			rapid.SampledFrom([]string{"\n", "\r\n", " \n\n"}).Draw(t, "end"))
		got, err := digest(strings.TrimSuffix(text, rapid.SampledFrom([]string{"", "\n"}).Draw(t, "cut")), rapid.IntRange(1, 2000).Draw(t, "chunk"))
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v (%v), want %+v", got, err, want)
		}
	})
}

func TestADamagedLineSparesTheNext(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		damaged := []byte(formats[rapid.SampledFrom([]string{"text", "coloured", "json"}).Draw(t, "format")](rapid.SampledFrom(sampleLines).Draw(t, "line")))
		for range rapid.IntRange(0, 4).Draw(t, "changes") {
			damaged[rapid.IntRange(0, len(damaged)-1).Draw(t, "at")] = rapid.SampledFrom([]byte("\x1b\"={} \\\xff")).Draw(t, "byte")
		}
		damaged = damaged[:rapid.IntRange(0, len(damaged)).Draw(t, "length")]
		if log, _ := digest(string(damaged)+"\n"+request.Line("DEBUG", "fetched parent block").Text(), 64); log.Markers[evidence.MarkFetchedParent] != 1 {
			t.Fatalf("%q took the next line with it", damaged)
		}
	})
}

func TestAnUnknownFormatIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"": "the log is empty",
		`time="2026-08-20T10:00:00Z" level=info msg="auction winner"`:            "not recognised",
		`{"level":"info","msg":"best bid","time":"2026-08-20T10:00:00Z"}`:        "not recognised",
		`2026-08-20T10:00:00Z  INFO get_header{req_id=1}: received header`:       "Commit-Boost of 2024",
		`2026-08-20T10:00:00Z  INFO : auction winner relay="a" method=x slot=10`: "relay_id is missing from",
		strings.Repeat("x", 1<<20): "not recognised",
	} {
		if _, err := digest(text, 1<<12); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %s", text, err, want)
		}
	}
}

func TestAMissingFieldIsNotReadAsZero(t *testing.T) {
	for _, c := range []struct {
		line  line
		field string
	}{
		{request.Route("one"), "mux_id"},
		{request.Route("one"), "pubkey"},
		{request.Route(""), "pubkey"},
		{header("a", 60), "value_eth"},
		{header("a", 60), "relay_id"},
		{header("a", 60), "validator"},
		{header("a", 60), "slot"},
		{request.Line("DEBUG", "TG: sending multiple header requests"), "slot"},
		{request.Failure("a", badSignature), "relay_id"},
		{request.Failure("a", underMinBid+"40"), "slot"},
	} {
		named := func(f pbstest.Field) bool { return f.Name == c.field }
		c.line.Fields, c.line.Span = slices.DeleteFunc(c.line.Fields, named), slices.DeleteFunc(c.line.Span, named)
		for name, format := range formats {
			log, err := digest(format(c.line), 1<<16)
			if err == nil || !strings.Contains(err.Error(), c.field+" is missing from ") || len(log.Routes)+len(log.Auctions) > 0 {
				t.Errorf("%q without %s, as %s: got %+v (%v)", c.line.Message, c.field, name, log, err)
			}
		}
	}
}

func TestAnEpochDigestGivesEachEpochWhatADigestOfItsOwnWould(t *testing.T) {
	const length = 4
	rapid.Check(t, func(t *rapid.T) {
		// In any order, as when the logs of two containers follow each other.
		var text []byte
		for _, slot := range rapid.SliceOfN(rapid.Uint64Range(0, 6*length), 1, 12).Draw(t, "slots") {
			text = append(text, pbstest.BusySlot(slot, line.Text)...)
		}
		epochs := commitboost.NewEpochDigest(verdict.Window{Start: length, End: 2*length - 1}, config)
		_, _ = epochs.Write(text)
		for first := uint64(length); first < 8*length; first += length {
			alone := commitboost.NewDigest(&verdict.Window{Start: first, End: first + length - 1}, config)
			_, _ = alone.Write(text)
			var want, got evidence.Log
			require.NoError(t, alone.AddTo(&want))
			require.NoError(t, epochs.AddTo(&got))
			require.Equal(t, want, got)
			epochs.MoveTo(verdict.Window{Start: first + length, End: first + 2*length - 1}, true)
		}
		epochs.MoveTo(verdict.Window{Start: 9 * length, End: 10*length - 1}, false)
		require.EqualError(t, epochs.AddTo(&evidence.Log{}), "the log is empty", "an epoch that is watched as it passes must add a line")
	})
}

func TestMemoryDoesNotGrowWithTheLog(t *testing.T) {
	// Most of the lines are for later epochs, as when a watch catches up.
	d, written := commitboost.NewEpochDigest(*span, config), 0
	heapAfter := func(rounds int) int64 {
		for slot := range uint64(100) {
			text := []byte(pbstest.BusySlot(slot, line.Coloured))
			for range rounds {
				n, _ := d.Write(text)
				written += n
			}
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	if before, after := heapAfter(5), heapAfter(120); after-before > 64<<10 {
		t.Errorf("%d MB of log left %d bytes more in use", written>>20, after-before)
	}
	runtime.KeepAlive(d)
}
