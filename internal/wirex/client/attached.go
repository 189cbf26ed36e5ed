package client

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/ethereum/go-ethereum/p2p/enode"

	"assay/internal/bounded"
	"assay/internal/engine"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/profile"
)

// AttachedName is the name of a client that the user started.
const AttachedName = "attached"

// Attached is a client that the user started, and that we can only call.
type Attached struct {
	engineURL string
	secret    [32]byte
	peer      string
}

// NewAttached takes, as peer, an enode or the JSON-RPC URL at which to ask for it.
func NewAttached(engineURL, secretFile, peer string) (*Attached, error) {
	text, err := bounded.TextFile(secretFile)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", secretFile, err)
	}
	digits := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(string(text))), "0x")
	secret, err := hex.DecodeString(digits)
	if err != nil || len(secret) != 32 {
		// The decoder's error would quote part of the secret.
		return nil, fmt.Errorf("%s: a JWT secret is 64 hex digits", secretFile)
	}
	return &Attached{engineURL: engineURL, secret: [32]byte(secret), peer: peer}, nil
}

// Name implements Source.
func (*Attached) Name() string { return AttachedName }

// Profile implements Source.
func (*Attached) Profile() *profile.Profile { return &profile.Profile{Name: AttachedName} }

// Kind implements Source.
func (*Attached) Kind() Kind { return Irreplaceable }

// Close implements Source.
func (*Attached) Close() {}

// Start implements Source. It checks that the client is on the genesis.
func (a *Attached) Start(ctx context.Context, genesis *fixture.Genesis) (*Instance, error) {
	engineAPI, err := engine.Dial(ctx, a.engineURL, a.secret)
	if err != nil {
		return nil, err
	}
	defer engineAPI.Close()
	block, err := engineAPI.BlockByNumber(ctx, 0)
	if err != nil {
		return nil, fmt.Errorf("its Engine API does not answer: %w", err)
	}
	if block == nil || block.Hash != genesis.Header.Hash() {
		return nil, errors.New("it has another genesis than the test: assay genesis writes the test's")
	}
	node, err := a.findEnode(ctx)
	if err != nil {
		return nil, err
	}
	return &Instance{EngineURL: a.engineURL, Secret: a.secret, Enode: node, Stop: func(bool) {}}, nil
}

func (a *Attached) findEnode(ctx context.Context) (*enode.Node, error) {
	if strings.HasPrefix(a.peer, "enode://") {
		return enode.ParseV4(a.peer)
	}
	node, err := engine.Enode(ctx, a.peer)
	if err != nil {
		return nil, err
	}
	// The client may advertise a public address. We reached it at the URL's.
	address, err := url.Parse(a.peer)
	if err != nil {
		return nil, err
	}
	reached, err := net.ResolveIPAddr("ip", address.Hostname())
	if err != nil {
		return nil, err
	}
	return enode.NewV4(node.Pubkey(), reached.IP, node.TCP(), 0), nil
}
