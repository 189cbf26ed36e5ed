// Package devp2ptest is the client's end of a devp2p connection, for tests.
package devp2ptest

import (
	"crypto/ecdsa"
	"errors"
	"fmt"
	"net"
	"testing"

	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/p2p"
	"github.com/ethereum/go-ethereum/p2p/enode"
	"github.com/ethereum/go-ethereum/p2p/rlpx"
	"github.com/ethereum/go-ethereum/rlp"
)

// EthOffset is the wire code of eth's first message.
const EthOffset = 0x10

// Conn is a connection on which both handshakes are done.
type Conn struct {
	*rlpx.Conn
	// Status is the peer's, field by field.
	Status []rlp.RawValue
}

type hello struct {
	Version uint64
	Name    string
	Caps    []p2p.Cap
	Port    uint64
	ID      []byte
	Rest    []rlp.RawValue `rlp:"tail"`
}

// Listen accepts peers on loopback until the test ends. It offers a version of
// the base protocol and some of eth, and agrees with any status.
func Listen(tb testing.TB, baseVersion uint64, ethVersions []uint, serve func(*Conn)) *enode.Node {
	tb.Helper()
	return listen(tb, func(frames *rlpx.Conn, key *ecdsa.PrivateKey) {
		ours := hello{Version: baseVersion, Name: "devp2ptest", ID: crypto.FromECDSAPub(&key.PublicKey)[1:]}
		for _, version := range ethVersions {
			ours.Caps = append(ours.Caps, p2p.Cap{Name: "eth", Version: version})
		}
		if conn := (&Conn{Conn: frames}); conn.greet(&ours) == nil {
			serve(conn)
		} else {
			conn.Close()
		}
	})
}

// listen calls serve on each connection, after the RLPx handshake.
func listen(tb testing.TB, serve func(*rlpx.Conn, *ecdsa.PrivateKey)) *enode.Node {
	tb.Helper()
	key, keyErr := crypto.GenerateKey()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err := errors.Join(keyErr, err); err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { listener.Close() })
	go func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			go func() {
				frames := rlpx.NewConn(socket, nil)
				if _, err := frames.Handshake(key); err != nil {
					frames.Close()
					return
				}
				serve(frames, key)
			}()
		}
	}()
	return enode.NewV4(&key.PublicKey, net.IPv4(127, 0, 0, 1), listener.Addr().(*net.TCPAddr).Port, 0)
}

func (c *Conn) greet(ours *hello) error {
	if err := errors.Join(c.Send(0, ours), c.Receive(0, new(hello))); err != nil {
		return err
	}
	c.SetSnappy(ours.Version >= 5)
	if err := c.Receive(EthOffset, &c.Status); err != nil {
		return err
	}
	return c.Send(EthOffset, c.Status)
}

// Send writes a message.
func (c *Conn) Send(code uint64, packet any) error {
	data, err := rlp.EncodeToBytes(packet)
	if err == nil {
		_, err = c.Write(code, data)
	}
	return err
}

// Receive decodes the next message, which must have the code.
func (c *Conn) Receive(code uint64, packet any) error {
	got, data, _, err := c.Read()
	if err != nil {
		return err
	}
	if got != code {
		return fmt.Errorf("got message %#x, want %#x", got, code)
	}
	return rlp.DecodeBytes(data, packet)
}

// Ask sends an eth request, and decodes its answer.
func (c *Conn) Ask(ethCode uint64, request, answer any) error {
	if err := c.Send(EthOffset+ethCode, request); err != nil {
		return err
	}
	return c.Receive(EthOffset+ethCode+1, answer)
}
