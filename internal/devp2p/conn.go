package devp2p

import (
	"context"
	"crypto/ecdsa"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/p2p"
	"github.com/ethereum/go-ethereum/p2p/rlpx"
	"github.com/ethereum/go-ethereum/rlp"

	"assay/internal/wait"
)

// disconnectWait is how long RLPx has a peer wait for the other side to hang up after a Disconnect.
const disconnectWait = 2 * time.Second

// conn is one RLPx session.
type conn struct {
	socket      *net.TCPConn
	frames      *rlpx.Conn
	writer      *tamperingSocket
	pongs       chan struct{}
	remoteName  string
	baseVersion uint64
	// protocols are the capabilities in common, in the order of their codes.
	protocols []p2p.Cap
	greeting  Greeting
	trace     func(verb string, message Message)

	requests atomic.Uint64
	pending  atomic.Pointer[pendingRequest]

	// The cipher and MAC are stateful, so writes must not interleave.
	writeMu      sync.Mutex
	writeTimeout time.Duration
	// leaving says that we have sent Disconnect, so the hang-up is not the client's choice.
	leaving atomic.Bool
	// hangup is set before done is closed.
	hangup error
	done   chan struct{}
}

func dial(ctx context.Context, config *Config, key *ecdsa.PrivateKey, blocks []*Block, as *Presentation) (*conn, error) {
	ctx, cancel := context.WithTimeout(ctx, config.StepTimeout)
	defer cancel()
	address, ok := config.Remote.TCPEndpoint()
	if !ok {
		return nil, errors.New("the client's enode has no TCP endpoint")
	}
	dialer := net.Dialer{KeepAlive: -1}
	socket, err := dialer.DialContext(ctx, "tcp", address.String())
	if err != nil {
		return nil, err
	}
	writer := &tamperingSocket{Conn: socket}
	c := &conn{
		socket: socket.(*net.TCPConn), writer: writer, frames: rlpx.NewConn(writer, config.Remote.Pubkey()),
		writeTimeout: config.StepTimeout, trace: config.trace, pongs: make(chan struct{}, 1), done: make(chan struct{}),
	}
	stop := context.AfterFunc(ctx, c.close)
	err = c.handshake(config, key, blocks, as)
	if !stop() {
		return nil, fmt.Errorf("the handshake did not finish: %w", ctx.Err())
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *conn) handshake(config *Config, key *ecdsa.PrivateKey, blocks []*Block, as *Presentation) error {
	if _, err := c.frames.Handshake(key); err != nil {
		return fmt.Errorf("RLPx handshake: %w", err)
	}
	if err := c.exchangeHello(config, key, as.LaterHello); err != nil {
		return fmt.Errorf("hello: %w", err)
	}
	if err := c.exchangeStatus(config, blocks, as.AlterStatus); err != nil {
		return fmt.Errorf("status: %w", err)
	}
	return nil
}

func (c *conn) exchangeHello(config *Config, key *ecdsa.PrivateKey, later bool) error {
	ours := hello{Version: snappyVersion, Name: "assay", Caps: config.Protocols, ID: crypto.FromECDSAPub(&key.PublicKey)[1:]}
	if later {
		// The capability sorts before eth, so it would shift eth's codes if it were given any.
		ours.Version, ours.Rest, ours.Caps = ours.Version+1, []rlp.RawValue{encode("later")}, append(capabilities("abc", []uint{1}), ours.Caps...)
	}
	theirs, err := exchange(c, helloMsg, &ours)
	if err != nil {
		return err
	}
	for _, offered := range slices.SortedFunc(slices.Values(theirs.Caps), p2p.Cap.Cmp) {
		if slices.Contains(config.Protocols, offered) {
			// The highest version of each capability comes last, and wins.
			c.protocols = append(slices.DeleteFunc(c.protocols, func(lower p2p.Cap) bool { return lower.Name == offered.Name }), offered)
		}
	}
	if len(c.protocols) == 0 || c.protocols[0].Name != eth.ProtocolName {
		return fmt.Errorf("no eth version in common: assay offers %v, and the client offers %v", ours.Caps, theirs.Caps)
	}
	c.remoteName, c.baseVersion = theirs.Name, min(theirs.Version, ours.Version)
	c.greeting.Offered, c.greeting.Agreed = theirs.Caps, c.protocols
	c.frames.SetSnappy(c.baseVersion >= snappyVersion)
	return nil
}

func (c *conn) ethVersion() uint { return c.protocols[0].Version }

// exchange sends ours, and reads the client's message of the same code.
func exchange[T any](c *conn, code uint64, ours *T) (*T, error) {
	encoded, err := rlp.EncodeToBytes(ours)
	if err != nil {
		return nil, err
	}
	if err := c.write(code, encoded); err != nil {
		return nil, err
	}
	got, data, err := c.read()
	if err != nil {
		return nil, err
	}
	if got != code {
		return nil, fmt.Errorf("the client sent message %#x during the handshake; expected message %#x", got, code)
	}
	theirs := new(T)
	return theirs, rlp.DecodeBytes(data, theirs)
}

// read answers pings, and turns a Disconnect into an error. The data is valid
// until the next read.
func (c *conn) read() (code uint64, data []byte, err error) {
	for {
		if code, data, _, err = c.frames.Read(); err == nil && c.trace != nil {
			c.trace("received", c.message(code, data))
		}
		switch {
		case code == disconnectMsg && err != nil:
			return 0, nil, &Disconnect{Malformed: fmt.Errorf("is not compressed with Snappy, as was negotiated: %w", err)}
		case err != nil:
			return 0, nil, err
		case code == disconnectMsg:
			return 0, nil, decodeDisconnect(data)
		case code == pingMsg:
			if err := c.write(pongMsg, rlp.EmptyList); err != nil {
				return 0, nil, err
			}
		case code == pongMsg:
			wait.Signal(c.pongs)
		default:
			return code, data, nil
		}
	}
}

// message gives no protocol for a code that belongs to none.
func (c *conn) message(code uint64, data []byte) Message {
	offset := uint64(ethOffset)
	for _, protocol := range c.protocols {
		end := offset + codeCounts[protocol.String()]
		if offset <= code && code < end {
			return Message{protocol, code - offset, data}
		}
		offset = end
	}
	return Message{Code: code, Data: data}
}

func (c *conn) writeMessage(protocol string, code uint64, data []byte) error {
	code += ethOffset
	for _, shared := range c.protocols {
		if shared.Name == protocol {
			return c.write(code, data)
		}
		code += codeCounts[shared.String()]
	}
	return fmt.Errorf("the client and assay have no version of %s in common", protocol)
}

func (c *conn) write(code uint64, data []byte) error {
	c.writeMu.Lock()
	defer c.writeMu.Unlock()
	if c.trace != nil {
		c.trace("sent", c.message(code, data))
	}
	err := c.frames.SetWriteDeadline(time.Now().Add(c.writeTimeout))
	if err == nil {
		_, err = c.frames.Write(code, data)
	}
	if err != nil {
		c.close() // Half a frame cannot be resumed.
	}
	return err
}

func (c *conn) ended() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

// disconnect lets the client hang up first. Until it has noticed that a peer is gone, it may send
// that peer a request, and go-ethereum holds up forkchoiceUpdated for a minute while it waits for the reply.
func (c *conn) disconnect() {
	if c.ended() {
		return
	}
	c.leaving.Store(true)
	defer time.AfterFunc(disconnectWait, c.close).Stop()
	_ = c.write(disconnectMsg, encode([]p2p.DiscReason{p2p.DiscRequested})) // A failed write closes the connection.
	<-c.done
}

func (c *conn) close() {
	// A reset leaves no socket in TIME_WAIT. At hundreds of clients a second,
	// those would use up the machine's ports.
	_ = c.socket.SetLinger(0)
	_ = c.socket.Close()
}
