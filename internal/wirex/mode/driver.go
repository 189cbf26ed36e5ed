package mode

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/rpc"

	"assay/internal/devp2p"
	"assay/internal/engine"
	"assay/internal/verdict"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/client"
	"assay/internal/wirex/judge"
)

// lastCallTime lets a call that starts as time runs out still be answered.
const lastCallTime = 5 * time.Second

// Driver makes the calls of one step under a deadline, and keeps them as evidence.
type Driver struct {
	*client.Session
	Seen judge.Evidence

	settings   *Settings
	transcript *Transcript
	// earlierPeers were the session's peer before another joined in this step.
	earlierPeers []*devp2p.Peer
	// connecting is the time that handshakes took.
	connecting time.Duration
	logMark    int64
	deadline   time.Time
	// done says that there is nothing more to observe.
	done bool
}

// Drive takes a step on a client, and returns what was seen.
func Drive(ctx context.Context, step *Step, session *client.Session, settings *Settings, transcript *Transcript, timing *verdict.Timing) *judge.Evidence {
	start := time.Now()
	d := Driver{Session: session, settings: settings, transcript: transcript, logMark: session.LogMark(), deadline: after(settings.SyncTimeout)}
	if transcript.Tracing {
		ctx = engine.WithTrace(ctx, transcript.traceCall)
	}
	step.Drive(ctx, &d)
	for _, peer := range d.earlierPeers {
		peer.Close()
	}
	if d.Seen.FirstInvalid() != nil {
		d.Seen.Exceptions = session.Exceptions(ctx)
	}
	session.Unresponsive = d.Seen.Ending != judge.Answered
	timing.Connect, timing.Sync = timing.Connect+Millis(d.connecting), timing.Sync+Millis(time.Since(start)-d.connecting)
	return &d.Seen
}

// aside makes calls about another block than the step's. Their answers are not kept
// as evidence, but a client that gives none ends the step.
func (d *Driver) aside(calls func(*Driver)) {
	other := Driver{Session: d.Session, settings: d.settings, transcript: d.transcript, logMark: d.logMark, deadline: after(d.settings.SyncTimeout)}
	if calls(&other); other.done {
		d.Seen.Ending, d.Seen.Cause, d.done = other.Seen.Ending, other.Seen.Cause, true
	}
}

// after is a deadline. For a limit of zero it never comes.
func after(limit time.Duration) time.Time {
	if limit == 0 {
		return time.Now().AddDate(100, 0, 0)
	}
	return time.Now().Add(limit)
}

// call returns the client's refusal, if it gave one. If the client gave no
// answer at all, that ends the observing.
func (d *Driver) call(ctx context.Context, name string, send func(context.Context) error) *engine.Error {
	limit := max(time.Until(d.deadline), min(d.settings.SyncTimeout, lastCallTime))
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := send(bounded)
	if refusal, refused := errors.AsType[*engine.Error](err); refused || err == nil {
		return refusal
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no answer in %s", limit.Round(time.Millisecond))
	}
	d.transcript.engine("%s: %v", name, err)
	d.stop(ctx, judge.CallFailed, fmt.Errorf("%s: %w", name, err))
	return nil
}

// stop records why observing ended, unless the client's death is the cause.
func (d *Driver) stop(ctx context.Context, ending judge.Ending, cause error) {
	d.Seen.Ending, d.Seen.Cause, d.done = ending, cause.Error(), true
	if (d.Monitor != nil && d.ExitsWithin(ctx, client.DeathLag)) || (d.Monitor == nil && d.HasDied(ctx)) {
		d.Seen.Ending, d.Seen.Cause = judge.Died, d.Death(d.logMark)
	}
}

// readLoggedReason waits for the log only if no answer gave a known reason.
func (d *Driver) readLoggedReason(ctx context.Context) {
	table, wait := d.Exceptions(ctx), client.LogLag
	if slices.ContainsFunc(d.Seen.Answers, func(answer judge.Answer) bool { return table.Lookup(answer.ValidationError) != nil }) {
		wait = 0
	}
	d.Seen.LoggedReason = d.LoggedReason(ctx, d.logMark, wait)
}

// ask makes a call that is answered with a status.
func (d *Driver) ask(ctx context.Context, method judge.Method, version int, block common.Hash, subject string, send func(context.Context) (engine.PayloadStatus, error)) judge.Answer {
	name := fmt.Sprintf("%sV%d %s", method, version, subject)
	answer := judge.Answer{Method: method, Block: block}
	answer.Error = d.call(ctx, name, func(ctx context.Context) (err error) {
		answer.PayloadStatus, err = send(ctx)
		return err
	})
	if d.done {
		return answer
	}
	d.transcript.engine("%s: %s", name, answer)
	repeated := false
	if n := len(d.Seen.Answers); n > 0 && !answer.IsInvalid() && answer.Error == nil {
		last := d.Seen.Answers[n-1]
		repeated = last.Method == method && last.Block == block && last.Error == nil && reflect.DeepEqual(last.PayloadStatus, answer.PayloadStatus)
	}
	if !repeated {
		d.Seen.Answers = append(d.Seen.Answers, answer)
	}
	return answer
}

func (d *Driver) newPayload(ctx context.Context, call *engine.NewPayload, block common.Hash, subject string) judge.Answer {
	return d.ask(ctx, judge.NewPayload, call.Version, block, subject, func(ctx context.Context) (engine.PayloadStatus, error) {
		return d.API.NewPayload(ctx, call)
	})
}

func (d *Driver) forkchoice(ctx context.Context, version int, state engine.Forkchoice, subject string) judge.Answer {
	return d.ask(ctx, judge.ForkchoiceUpdated, version, state.Head, subject, func(ctx context.Context) (engine.PayloadStatus, error) {
		return d.API.ForkchoiceUpdated(ctx, version, state)
	})
}

// announceOnce sends a head by newPayload and forkchoiceUpdated, and waits for no verdict. Only
// the answers that can be wrong at any time are kept: a VALID says nothing of a later head.
func (d *Driver) announceOnce(ctx context.Context, target *chain.SyncTarget) {
	head, earlier := target.Head(), len(d.Seen.Answers)
	if d.Announced[head.Hash] = true; !d.done {
		d.newPayload(ctx, target.Call, head.Hash, head.String())
	}
	if !d.done {
		d.forkchoice(ctx, target.ForkchoiceVersion, target.Forkchoice, head.String())
	}
	d.Seen.Answers = append(d.Seen.Answers[:earlier], slices.DeleteFunc(d.Seen.Answers[earlier:], judge.Answer.IsValid)...)
}

// readBlock gives nil for a block that the client does not have, or will not show.
func (d *Driver) readBlock(ctx context.Context, name string, read func(context.Context) (*engine.Block, error)) (block *engine.Block) {
	refusal := d.call(ctx, name, func(ctx context.Context) (err error) {
		block, err = read(ctx)
		return err
	})
	switch {
	case d.done:
	case refusal != nil:
		d.transcript.engine("%s: %v", name, refusal)
	case block == nil:
		d.transcript.engine("%s: null", name)
	default:
		d.transcript.engine("%s: #%d %s", name, block.Number, block.Hash.TerminalString())
	}
	return block
}

func (d *Driver) byHash(ctx context.Context, block *chain.Block) *engine.Block {
	return d.readBlock(ctx, "getBlockByHash "+block.String(), func(ctx context.Context) (*engine.Block, error) {
		return d.API.BlockByHash(ctx, block.Hash)
	})
}

func (d *Driver) canonical(ctx context.Context, number rpc.BlockNumber) *engine.Block {
	return d.readBlock(ctx, "getBlockByNumber "+number.String(), func(ctx context.Context) (*engine.Block, error) {
		return d.API.BlockByNumber(ctx, number)
	})
}
