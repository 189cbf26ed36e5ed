package wirex

import (
	"context"
	"crypto/ecdsa"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/ethereum/go-ethereum/common"

	"assay/internal/engine"
	"assay/internal/launch"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/client"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/judge"
	"assay/internal/wirex/peer"
	"assay/internal/wirex/profile"
)

const (
	// startTimeout is Hive's own limit for a client to come up.
	startTimeout = 3 * time.Minute
	// stepTimeout is for a new client to open its devp2p port, for a handshake,
	// and for taking one message.
	stepTimeout = 10 * time.Second
	// deathLag is how long a broken connection may precede the process's exit.
	deathLag = time.Second
	// logLag is how long a log line may trail the answer that it explains, on a busy machine.
	logLag = 2 * time.Second

	// maxReorg is the depth to which every client keeps the state to reorg.
	maxReorg = 64
	// maxHeldBytes bounds the chains that one client and its peer accumulate.
	maxHeldBytes = 64 << 20
)

// session is one running client, with its peer and what it has been through.
type session struct {
	*client.Instance
	quirks  *profile.Quirks
	engine  *engine.Client
	peer    *peer.Peer
	logMark int64
	// suspect marks a client that stopped answering.
	suspect bool

	// jobs are those that the client has finished.
	jobs []*Job
	// lastTest is the last one to have used it.
	lastTest      *trial
	pausesAtStart int
	// tip is the longest chain that the client may have made its own.
	tip         []*chain.Block
	sawBadBlock bool
	// announced has the blocks that the client got through the Engine API.
	announced map[common.Hash]bool
}

func newSession(ctx context.Context, key *ecdsa.PrivateKey, options *Options, job *Job, genesis *fixture.Genesis) (*session, error) {
	startTimeout, stepTimeout := startTimeout, stepTimeout
	if options.SyncTimeout == 0 {
		startTimeout, stepTimeout = time.Until(after(0)), time.Until(after(0))
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	instance, err := job.Client.Start(ctx, genesis)
	if err != nil {
		return nil, err
	}
	engineAPI, err := instance.Dial(ctx)
	if err != nil {
		instance.Stop(false)
		return nil, err
	}
	return &session{
		Instance:  instance,
		quirks:    &job.Client.Profile().Quirks,
		engine:    engineAPI,
		announced: map[common.Hash]bool{},
		peer: peer.New(peer.Config{
			Key:              key,
			Remote:           instance.Enode,
			Rules:            genesis.Rules.ChainConfig(),
			Versions:         options.EthVersions,
			StepTimeout:      stepTimeout,
			ServeAccessLists: job.AccessLists == Serve,
		}),
	}, nil
}

func (s *session) close() {
	s.peer.Close()
	s.engine.Close()
	s.Stop(!s.suspect)
}

const belowHead = "the target is below the client's head"

// unfitFor says why the client cannot give a fair verdict on a goal, or is empty.
func (s *session) unfitFor(goal *chain.Goal, options *Options) string {
	shared := 0
	for shared < min(len(s.tip), len(goal.Blocks)) && s.tip[shared].Hash == goal.Blocks[shared].Hash {
		shared++
	}
	switch {
	case len(goal.Blocks) < len(s.tip) && (goal.Expect == chain.Reject || !options.Unsorted):
		return belowHead
	case s.sawBadBlock && goal.Expect == chain.Adopt && !options.Unsorted:
		return "a bad block may hold up a valid chain"
	case len(s.tip)-shared > maxReorg:
		return fmt.Sprintf("the chain would reorg more than %d blocks", maxReorg)
	case s.holdsUnfetched(goal):
		return "the client would not fetch a block that it got through the Engine API"
	case s.peer.HeldBytes() > maxHeldBytes:
		return "it holds enough blocks"
	}
	return ""
}

func (s *session) holdsUnfetched(goal *chain.Goal) bool {
	wanted := goal.Blocks[1:]
	if goal.Call != nil {
		wanted = wanted[:len(wanted)-1]
	}
	for _, block := range wanted {
		if !s.announced[block.Hash] {
			continue
		}
		headers, bodies := s.peer.Unserved([]*chain.Block{block}, []*chain.Block{block})
		if len(headers) > 0 || (len(bodies) > 0 && !block.Header.EmptyBody()) {
			return true
		}
	}
	return false
}

func (s *session) remember(goal *chain.Goal) {
	if goal.Call != nil {
		s.announced[goal.Head().Hash] = true
	}
	switch {
	case goal.Expect == chain.Reject:
		s.sawBadBlock = true
	case goal.Expect == chain.Adopt, len(goal.Blocks) >= len(s.tip):
		s.tip = goal.Blocks
	}
}

// connect dials until the client listens: its Engine API may open first.
func (s *session) connect(ctx context.Context) error {
	deadline := time.Now().Add(stepTimeout)
	for pause := time.Millisecond; ; pause = min(2*pause, time.Second) {
		err := s.peer.Connect(ctx)
		if !errors.Is(err, syscall.ECONNREFUSED) || time.Now().After(deadline) || s.exitedWithin(ctx, pause) || ctx.Err() != nil {
			return err
		}
	}
}

// checkGenesis returns an error only if the client is known to have another one.
func (s *session) checkGenesis(ctx context.Context, genesis *chain.Block) error {
	ctx, cancel := context.WithTimeout(ctx, deathLag)
	defer cancel()
	if block, _ := s.engine.BlockByNumber(ctx, 0); block != nil && block.Hash != genesis.Hash {
		return fmt.Errorf("the client's genesis is %s, and the test's %s", block.Hash, genesis.Hash)
	}
	return nil
}

// explain records why observing stopped, unless the client's death is the cause.
func (s *session) explain(ctx context.Context, seen *judge.Evidence, ending judge.Ending, cause error) {
	seen.Ending, seen.Cause = ending, cause.Error()
	if s.Monitor != nil && s.exitedWithin(ctx, deathLag) {
		seen.Ending, seen.Cause = judge.Died, launch.Death(s.Monitor.ExitStatus(), s.log())
	}
}

// exited is nil, and so never ready, if the process is not ours to see.
func (s *session) exited() <-chan struct{} {
	if s.Monitor == nil {
		return nil
	}
	return s.Monitor.Exited()
}

func (s *session) exitedWithin(ctx context.Context, wait time.Duration) bool {
	if wait > 0 {
		select {
		case <-s.exited():
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
	select {
	case <-s.exited():
		return true
	default:
		return false
	}
}

// hasDied makes one more call, which a client that is going down cannot answer.
func (s *session) hasDied(ctx context.Context) bool {
	if s.Monitor == nil || s.lastTest == nil || ctx.Err() != nil {
		return false
	}
	call, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	err := s.engine.Ping(call)
	s.suspect = err != nil
	return s.suspect && s.exitedWithin(ctx, deathLag)
}

func (s *session) markLog() {
	if s.Monitor != nil {
		s.logMark = s.Monitor.LogMark()
	}
}

// log is what the client has logged since the mark.
func (s *session) log() []string {
	if s.Monitor == nil {
		return nil
	}
	return s.Monitor.LogSince(s.logMark)
}

// loggedRefusal waits for the client to log why it refused a block.
func (s *session) loggedRefusal(ctx context.Context) string {
	if s.quirks.RefusalLog == nil || s.Monitor == nil {
		return ""
	}
	for pause := time.Millisecond; ; pause *= 2 {
		for _, line := range slices.Backward(s.log()) {
			if match := s.quirks.RefusalLog.FindStringSubmatch(line); match != nil {
				return clip(match[1])
			}
		}
		if pause > logLag/2 || s.exitedWithin(ctx, pause) {
			return ""
		}
	}
}
