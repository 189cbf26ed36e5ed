package client

import (
	"context"
	"errors"
	"io"
	"slices"
	"syscall"
	"time"

	"github.com/ethereum/go-ethereum/common"

	"assay/internal/devp2p"
	"assay/internal/engine"
	"assay/internal/launch"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/exception"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/profile"
)

const (
	// sideCallTime is for a call that is no part of a test, such as the check on a client before it is dropped.
	sideCallTime = 10 * time.Second
	// stopTime is how long a client that is no longer needed has to shut down before it is killed.
	// One that has failed to answer gets hungStopTime.
	stopTime, hungStopTime = 10 * time.Second, time.Second
	// DeathLag is how long a broken connection may precede the process's exit.
	DeathLag = time.Second
	// LogLag is how long a log line may trail the answer that it explains, on a busy machine.
	LogLag = 2 * time.Second
)

// Session is one running client, and what tests have done to it.
type Session struct {
	*Instance
	Profile *profile.Profile
	Genesis *fixture.Genesis
	// Features are those with which the client was started.
	Features profile.Features
	API      *engine.Client
	// Peer is nil until a test connects one.
	Peer *devp2p.Peer
	// Unresponsive marks a client that left a call unanswered.
	Unresponsive bool

	// Longest is the longest chain that the client may have made canonical.
	Longest     []*chain.Block
	SawBadBlock bool
	// Audited is the chain that the client last showed as canonical, block by block.
	Audited []*chain.Block
	// Announced has the blocks that the client got through the Engine API.
	Announced map[common.Hash]bool
}

// Open starts a client. The context bounds only the start.
func Open(ctx context.Context, source Source, genesis *fixture.Genesis, features profile.Features) (*Session, error) {
	instance, err := source.Start(ctx, genesis, features)
	if err != nil {
		return nil, err
	}
	api, err := instance.Dial(ctx)
	if err != nil {
		instance.Release(false)
		return nil, err
	}
	return &Session{Instance: instance, Profile: source.Profile(), Genesis: genesis, Features: features, API: api, Announced: map[common.Hash]bool{}}, nil
}

// Close ends the client, and deletes its data.
func (s *Session) Close() {
	s.Peer.Close()
	s.API.Close()
	s.Release(!s.Unresponsive)
}

// Exceptions falls back on the client's own name, as an attached one has no profile.
func (s *Session) Exceptions(ctx context.Context) exception.Table {
	if s.Profile.Exceptions != nil {
		return s.Profile.Exceptions
	}
	name, _ := s.Peer.Remote()
	if name == "" {
		call, cancel := context.WithTimeout(ctx, sideCallTime)
		defer cancel()
		name, _ = s.API.ClientName(call) // The reasons of a client with no name are counted as not checked.
	}
	return profile.ExceptionsOf(name)
}

// Exited is nil, and so never ready, if the process is not ours to see.
func (s *Session) Exited() <-chan struct{} {
	if s.Monitor == nil {
		return nil
	}
	return s.Monitor.Exited()
}

// ExitsWithin waits for the client's process to end.
func (s *Session) ExitsWithin(ctx context.Context, wait time.Duration) bool {
	select {
	case <-s.Exited():
		return true
	case <-ctx.Done():
	case <-time.After(wait):
	}
	return false
}

// Retry tries for the last time after the lag, so that a stall of our own cannot cost a verdict.
func (s *Session) Retry(ctx context.Context, lag time.Duration, try func() (settled bool)) {
	deadline := time.Now().Add(lag)
	for pause := time.Millisecond; ; pause = min(2*pause, lag/8) {
		if last := time.Now().After(deadline); try() || last || s.ExitsWithin(ctx, pause) || ctx.Err() != nil {
			return
		}
	}
}

// HasDied makes one more call, which a client that is going down cannot answer.
// If its process is not ours to see, the sign is that nothing listens any more.
func (s *Session) HasDied(ctx context.Context) bool {
	call, cancel := context.WithTimeout(ctx, sideCallTime)
	defer cancel()
	err := s.API.Ping(call)
	if s.Unresponsive = err != nil; s.Monitor != nil {
		return err != nil && s.ExitsWithin(ctx, DeathLag)
	}
	if errors.Is(err, syscall.ECONNRESET) || errors.Is(err, io.EOF) {
		err = s.API.Ping(call) // That call met the process as it ended.
	}
	return errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.EHOSTUNREACH)
}

// Death says how the client ended, and why if its log after the mark tells.
func (s *Session) Death(mark int64) string {
	if s.Monitor == nil {
		return "its Engine API no longer takes connections"
	}
	return launch.Death(s.Monitor.ExitStatus(), s.LogSince(mark))
}

// LogMark is the present end of the client's log.
func (s *Session) LogMark() int64 {
	if s.Monitor == nil {
		return 0
	}
	return s.Monitor.LogMark()
}

// LogSince is nil if the log is not ours to see.
func (s *Session) LogSince(mark int64) []string {
	if s.Monitor == nil {
		return nil
	}
	return s.Monitor.LogSince(mark)
}

// WholeLog is all that the client has logged since it started, or the last 64 MiB of that.
func (s *Session) WholeLog() []byte {
	if s.Monitor == nil {
		return nil
	}
	return s.Monitor.LogTail(s.LogStart, 64<<20)
}

// LoggedReason waits for the client to log why it rejected a block.
func (s *Session) LoggedReason(ctx context.Context, mark int64, wait time.Duration) (reason string) {
	pattern := s.Profile.Quirks.RefusalLog
	if pattern == nil || s.Monitor == nil {
		return ""
	}
	s.Retry(ctx, wait, func() bool {
		for _, line := range slices.Backward(s.LogSince(mark)) {
			if match := pattern.FindStringSubmatch(line); match != nil {
				reason = match[1]
				return true
			}
		}
		return false
	})
	return reason
}
