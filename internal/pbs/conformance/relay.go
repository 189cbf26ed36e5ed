package conformance

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"assay/internal/bounded"
	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
	"assay/internal/wait"
)

// turnGap lets a sidecar read one relay's answer before the next one comes.
const turnGap = 10 * time.Millisecond

// relay is a server that answers each request as the script of its case says.
type relay struct {
	index         int
	name, address string
	key           *builderapi.Key
	board         *board
	close         func()
	open, dialed  atomic.Int64
}

func newRelay(index int, listener net.Listener, board *board) *relay {
	name := fmt.Sprint("relay-", index)
	r := &relay{index: index, name: name, address: listener.Addr().String(), key: builderapi.DevKey([]byte(name)), board: board}
	r.serve(listener)
	return r
}

// reopen may have to wait for a program that was being started, which holds the old listener until its exec.
func (r *relay) reopen() error {
	listener, err := backoff.Retry(context.Background(), func() (net.Listener, error) { return net.Listen("tcp", r.address) },
		backoff.WithBackOff(backoff.NewConstantBackOff(turnGap)), backoff.WithMaxElapsedTime(3*time.Second))
	if err != nil {
		return fmt.Errorf("%s cannot listen again: %w", r.name, err)
	}
	r.serve(listener)
	return nil
}

func (r *relay) serve(listener net.Listener) {
	server := &http.Server{Handler: r, ErrorLog: log.New(io.Discard, "", 0), ConnState: func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			r.dialed.Add(1)
			r.open.Add(1)
		case http.StateClosed:
			r.open.Add(-1)
		}
	}}
	// The server may not know of its listener yet when it is closed.
	r.close = func() { _, _ = server.Close(), listener.Close() }
	go func() { _ = server.Serve(listener) }() // It fails only once it is closed.
}

// incoming is a sidecar's request to a relay.
type incoming struct {
	*http.Request
	relay *relay
	// body is nil for registrations, which are too many to hold.
	body []byte
	// knowsSSZ is the relay's part in the case.
	knowsSSZ bool
	flaw     string
}

// reject notes what the sidecar got wrong, and refuses the request as a real relay would.
func (in *incoming) reject(format string, args ...any) *reply {
	in.flaw = fmt.Sprintf(format, args...)
	return refusal(http.StatusBadRequest, in.flaw)
}

// refusesEncoding gives nil if the relay can read the body.
func (in *incoming) refusesEncoding() *reply {
	switch encoding, err := builderapi.EncodingOf(in.Header); {
	case err != nil:
		return in.reject("its Content-Type is %.60q, but should be that of JSON or SSZ", in.Header.Get("Content-Type"))
	case encoding == builderapi.SSZ && !in.knowsSSZ:
		return refusal(http.StatusUnsupportedMediaType, "only JSON is supported")
	}
	return nil
}

func (in *incoming) respond(message builderapi.Message) *reply {
	encoding, err := builderapi.Negotiate(in.Header, in.knowsSSZ)
	if err != nil {
		return refusal(http.StatusNotAcceptable, err.Error())
	}
	answer := plainReply(http.StatusOK)
	if err := message.Respond(answer, encoding); err != nil {
		return refusal(http.StatusInternalServerError, err.Error())
	}
	return answer
}

func (r *relay) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	arrived, in := time.Now(), &incoming{Request: request, relay: r}
	kind, searched := evidence.GetHeader, []byte(strings.ToLower(request.URL.Path))
	switch {
	case strings.HasSuffix(request.URL.Path, "/status"):
		kind = evidence.GetStatus
		defer r.board.statusCalled.close()
	case strings.HasSuffix(request.URL.Path, "/validators"):
		buffered := bufio.NewReader(request.Body)
		kind, request.Body = evidence.RegisterValidator, io.NopCloser(buffered)
		searched, _ = buffered.Peek(buffered.Size()) // A short body will do.
	case request.Method == http.MethodPost:
		var err error
		// A sidecar hangs up on the other relays once one has delivered.
		if in.body, err = io.ReadAll(bounded.Reply.Reader(request.Body)); err != nil {
			panic(http.ErrAbortHandler)
		}
		kind, searched = evidence.SubmitBlockV1, in.body
	}
	switch x := r.board.find(kind, searched); {
	case x != nil:
		x.serve(w, in, arrived)
	case request.URL.Path == statusPath:
	case request.URL.Path == registerPath:
		_, _ = io.Copy(io.Discard, request.Body) // They are the proposer's own, or those of a case that is over.
	default:
		builderapi.Fail(w, http.StatusBadRequest, "no such auction")
	}
}

// scripted is the honest answer, as the relay's script changes it.
func (x *exchange) scripted(in *incoming) *reply {
	s := x.scripts[in.relay.index]
	in.knowsSSZ = x.relaysKnowSSZ && !s.jsonOnly
	answer := x.answer(in)
	switch {
	// A refusal of the request itself is not the failure that a case is about.
	case answer.status == http.StatusUnsupportedMediaType || in.flaw != "":
	case s.failure != nil && (s.failures == 0 || int(x.failed[in.relay.index].Add(1)) <= s.failures):
		s.failure(answer)
	case s.garble != nil && answer.status == http.StatusOK:
		s.garble(answer)
	}
	if s.compresses && len(answer.body) > 0 && strings.Contains(in.Header.Get("Accept-Encoding"), "gzip") {
		answer.compress()
	}
	return answer
}

// serve answers for one relay, and records the call.
func (x *exchange) serve(w http.ResponseWriter, in *incoming, arrived time.Time) {
	index := in.relay.index
	call := evidence.HTTPCall{Request: describeRequest(in.Request), At: evidence.InMillis(arrived.Sub(x.began)), Open: true}
	nth := x.addCall(index, call)
	answer := x.scripted(in)
	call.Flaw = in.flaw
	x.updateCall(index, nth, call)

	waiting, stop := context.WithCancel(in.Context())
	defer stop()
	defer context.AfterFunc(x.life, stop)()
	held := time.Now()
	note := func(open bool) {
		call.Open, call.Took, call.Held = open, evidence.InMillis(time.Since(arrived)), evidence.InMillis(time.Since(held))
		x.updateCall(index, nth, call)
	}
	if answer.status != http.StatusUnsupportedMediaType {
		x.awaitTurn(waiting, x.scripts[index])
		defer x.answered[index].close()
		if fallsBack := x.scripts[index].v1Only && answer.status == http.StatusNotFound; !fallsBack {
			defer x.watchForIdle(index)
		}
	}
	if answer.ending == endSilent {
		<-waiting.Done()
	}
	if waiting.Err() != nil || answer.ending == endHangUp {
		if waiting.Err() == nil {
			call.Text = hungUp
		}
		note(false)
		panic(http.ErrAbortHandler)
	}
	// The call is recorded before the sidecar can act on the answer.
	if call.Status, call.ContentType = answer.status, answer.header.Get("Content-Type"); answer.sent != nil {
		answer.sent()
	}
	note(answer.ending == endStall)
	answer.writeTo(w)
	switch answer.ending {
	case endStall:
		<-waiting.Done()
		note(false)
		panic(http.ErrAbortHandler)
	case endCut:
		panic(http.ErrAbortHandler)
	}
}

// awaitTurn does not wait long for another relay, which the sidecar need not have called yet.
func (x *exchange) awaitTurn(ctx context.Context, s script) {
	if s.turn > 0 {
		others, cancel := context.WithTimeout(ctx, x.timeout/3)
		defer cancel()
		for i, other := range x.scripts {
			if other.turn > 0 && other.turn < s.turn {
				select {
				case <-x.answered[i].closed:
				case <-others.Done():
				}
			}
		}
	}
	delay := x.delayOf(s)
	if s.turn > 1 {
		delay += turnGap
	}
	wait.For(ctx, delay)
}

func (x *exchange) delayOf(s script) time.Duration {
	return time.Duration(s.delay * float64(x.timeout))
}

func (r *reply) writeTo(w http.ResponseWriter) {
	maps.Copy(w.Header(), r.header)
	if r.status != http.StatusNoContent && r.ending != endChunked {
		w.Header().Set("Content-Length", strconv.Itoa(len(r.body)))
	}
	w.WriteHeader(r.status)
	send := func(part []byte) {
		_, _ = w.Write(part) // A sidecar may stop reading.
		_ = http.NewResponseController(w).Flush()
	}
	if r.ending == endWhole {
		send(r.body)
		return
	}
	half := len(r.body) / 2
	if send(r.body[:half]); r.ending == endChunked {
		time.Sleep(turnGap)
		send(r.body[half:])
	}
}

// describeRequest shortens hashes and keys, and leaves out all headers that may hold a secret.
func describeRequest(request *http.Request) string {
	parts := strings.Split(request.URL.Path, "/")
	for i, part := range parts {
		if len(part) > 24 {
			parts[i] = part[:6] + "…" + part[len(part)-4:]
		}
	}
	words := []string{request.Method + " " + strings.Join(parts, "/")}
	for _, name := range []string{"Content-Type", builderapi.VersionHeader, "Accept"} {
		if value := request.Header.Get(name); value != "" {
			words = append(words, fmt.Sprintf("%s: %.80s", name, value))
		}
	}
	return strings.Join(words, ", ")
}

// checkTiming reads the headers by which a relay decides how long to hold its bid back.
func (in *incoming) checkTiming(timeout time.Duration) *reply {
	if text := in.Header.Get("X-Timeout-Ms"); text != "" {
		if millis, err := strconv.ParseInt(text, 10, 64); err != nil || millis < 0 || millis > timeout.Milliseconds() {
			return in.reject("X-Timeout-Ms is %.30q, but should be a number no higher than the sidecar's timeout of %d ms", text, timeout.Milliseconds())
		}
	}
	text := cmp.Or(in.Header.Get("Date-Milliseconds"), strconv.FormatInt(time.Now().UnixMilli(), 10))
	if millis, err := strconv.ParseInt(text, 10, 64); err != nil || time.Since(time.UnixMilli(millis)).Abs() > time.Hour {
		return in.reject("Date-Milliseconds is %.30q, but should be the current Unix time in milliseconds", text)
	}
	return nil
}
