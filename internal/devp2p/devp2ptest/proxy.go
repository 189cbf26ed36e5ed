package devp2ptest

import (
	"crypto/ecdsa"
	"errors"
	"net"
	"testing"

	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/p2p"
	"github.com/ethereum/go-ethereum/p2p/enode"
	"github.com/ethereum/go-ethereum/p2p/rlpx"
	"github.com/ethereum/go-ethereum/rlp"
)

// Relayed is a message on its way through a Proxy, after the Hello.
type Relayed struct {
	// FromClient is false for a message of the peer that dialled.
	FromClient bool
	// Code is the one on the wire.
	Code uint64
	// Fields are the items of the message's list.
	Fields []rlp.RawValue
	// Caps are those that the peer offered, and PeerID is its public key.
	Caps   []p2p.Cap
	PeerID []byte
	// Drop keeps the message from its receiver.
	Drop bool
	// Before, if set, is a further message that is sent ahead of this one.
	Before *Packet
}

// Packet is a message that is yet to be encoded.
type Packet struct {
	Code uint64
	Data any
}

// Proxy stands in for a client until the test ends, and lets alter change the
// messages of both sides. It calls alter from several goroutines.
func Proxy(tb testing.TB, client *enode.Node, alter func(*Relayed)) *enode.Node {
	tb.Helper()
	target, _ := client.TCPEndpoint()
	return listen(tb, func(near *rlpx.Conn, key *ecdsa.PrivateKey) {
		defer near.Close()
		socket, err := net.Dial("tcp", target.String())
		if err != nil {
			return
		}
		far := rlpx.NewConn(socket, client.Pubkey())
		defer far.Close()
		// Each connection has an identity of its own, as each peer has.
		farKey, _ := crypto.GenerateKey()
		if _, err := far.Handshake(farKey); err != nil {
			return
		}
		peer, peerErr := relayHello(near, far, farKey)
		if _, err := relayHello(far, near, key); errors.Join(peerErr, err) != nil {
			return
		}
		near.SetSnappy(true)
		far.SetSnappy(true)
		go func() {
			// Closing the other side too could discard a Disconnect that is on its way.
			relay(near, far, Relayed{Caps: peer.Caps, PeerID: peer.ID}, alter)
			_ = socket.(*net.TCPConn).CloseWrite()
		}()
		relay(far, near, Relayed{FromClient: true, Caps: peer.Caps, PeerID: peer.ID}, alter)
	})
}

func relayHello(from, to *rlpx.Conn, key *ecdsa.PrivateKey) (hello, error) {
	var greeting hello
	if err := (&Conn{Conn: from}).Receive(0, &greeting); err != nil {
		return greeting, err
	}
	relayed := greeting
	relayed.ID = crypto.FromECDSAPub(&key.PublicKey)[1:]
	return greeting, (&Conn{Conn: to}).Send(0, &relayed)
}

func relay(from, to *rlpx.Conn, blank Relayed, alter func(*Relayed)) {
	receiver := &Conn{Conn: to}
	for {
		message := blank
		code, data, _, err := from.Read()
		if message.Code = code; err != nil || rlp.DecodeBytes(data, &message.Fields) != nil {
			return
		}
		// A receiver that has gone ends the relay in the other direction.
		if alter(&message); message.Before != nil {
			_ = receiver.Send(message.Before.Code, message.Before.Data)
		}
		if !message.Drop {
			_ = receiver.Send(message.Code, message.Fields)
		}
	}
}
