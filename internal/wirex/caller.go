package wirex

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ethereum/go-ethereum/rpc"

	"assay/internal/engine"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/judge"
)

// lastCallTime lets a call that starts as time runs out still be answered.
const lastCallTime = 5 * time.Second

// caller makes Engine API calls under a deadline, and keeps them as evidence.
type caller struct {
	session    *session
	options    *Options
	transcript *transcript
	deadline   time.Time
	seen       judge.Evidence
	// done says that there is nothing more to observe.
	done bool
}

func newCaller(s *session, options *Options, t *transcript) caller {
	return caller{session: s, options: options, transcript: t, deadline: after(options.SyncTimeout)}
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
func (c *caller) call(ctx context.Context, name string, send func(context.Context) error) *engine.Error {
	limit := max(time.Until(c.deadline), min(c.options.SyncTimeout, lastCallTime))
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := send(bounded)
	if refusal, refused := errors.AsType[*engine.Error](err); refused || err == nil {
		return refusal
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no answer in %s", limit.Round(time.Millisecond))
	}
	c.transcript.engine("%s: %v", name, err)
	c.stop(ctx, judge.CallFailed, fmt.Errorf("%s: %w", name, err))
	return nil
}

func (c *caller) stop(ctx context.Context, ending judge.Ending, cause error) {
	c.session.explain(ctx, &c.seen, ending, cause)
	c.done = true
}

// ask makes a call that is answered with a status.
func (c *caller) ask(ctx context.Context, method judge.Method, version int, subject string, send func(context.Context) (engine.PayloadStatus, error)) judge.Answer {
	name := fmt.Sprintf("%sV%d %s", method, version, subject)
	answer := judge.Answer{Method: method}
	answer.Error = c.call(ctx, name, func(ctx context.Context) (err error) {
		answer.PayloadStatus, err = send(ctx)
		return err
	})
	if c.done {
		return answer
	}
	c.transcript.engine("%s: %s", name, answer)
	repeated := false
	if n := len(c.seen.Answers); n > 0 && !answer.Refuses() && answer.Error == nil {
		last := c.seen.Answers[n-1]
		repeated = last.Method == method && last.Status == answer.Status && last.Error == nil
	}
	if !repeated {
		c.seen.Answers = append(c.seen.Answers, answer)
	}
	return answer
}

func (c *caller) newPayload(ctx context.Context, call *engine.NewPayload, subject string) judge.Answer {
	return c.ask(ctx, judge.NewPayload, call.Version, subject, func(ctx context.Context) (engine.PayloadStatus, error) {
		return c.session.engine.NewPayload(ctx, call)
	})
}

func (c *caller) forkchoice(ctx context.Context, version int, state engine.Forkchoice, subject string) judge.Answer {
	return c.ask(ctx, judge.ForkchoiceUpdated, version, subject, func(ctx context.Context) (engine.PayloadStatus, error) {
		return c.session.engine.ForkchoiceUpdated(ctx, version, state)
	})
}

// readBlock gives nil for a block that the client does not have, or will not show.
func (c *caller) readBlock(ctx context.Context, name string, read func(context.Context) (*engine.Block, error)) (block *engine.Block) {
	refusal := c.call(ctx, name, func(ctx context.Context) (err error) {
		block, err = read(ctx)
		return err
	})
	switch {
	case c.done:
	case refusal != nil:
		c.transcript.engine("%s: %v", name, refusal)
	case block == nil:
		c.transcript.engine("%s: null", name)
	default:
		c.transcript.engine("%s: #%d %s", name, block.Number, block.Hash.TerminalString())
	}
	return block
}

func (c *caller) canonical(ctx context.Context, number rpc.BlockNumber) *engine.Block {
	return c.readBlock(ctx, "getBlockByNumber "+number.String(), func(ctx context.Context) (*engine.Block, error) {
		return c.session.engine.BlockByNumber(ctx, number)
	})
}

func sendProbe(ctx context.Context, s *session, probe *chain.Probe, options *Options, t *transcript) *judge.Evidence {
	c := newCaller(s, options, t)
	c.newPayload(ctx, probe.Call, "(wrong as a call)")
	s.sawBadBlock = true
	return &c.seen
}
