package client

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/p2p/enode"

	"assay/internal/bounded"
	"assay/internal/engine"
	"assay/internal/redact"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/profile"
)

// AttachedName is the name of a client that the user started.
const AttachedName = "attached"

// Attached is a client that the user started, and that we can only call.
type Attached struct {
	Description
	engineURL *url.URL
	secret    [32]byte
	// Either node is known, or nodeURL is the JSON-RPC URL at which to ask for it.
	node    *enode.Node
	nodeURL *url.URL
}

// NewAttached takes, as peer, an enode or the JSON-RPC URL at which to ask for
// it. A URL may be as short as host:port.
func NewAttached(engineURL, secretFile, peer string) (_ *Attached, err error) {
	attached := &Attached{Description: Describe(AttachedName, profile.Bare(AttachedName), Capabilities{})}
	if attached.engineURL, err = parseRPCURL(engineURL); err != nil {
		return nil, fmt.Errorf("--attach: %w", err)
	}
	if peer = strings.TrimSpace(peer); strings.HasPrefix(peer, "enode://") {
		if attached.node, err = enode.ParseV4(peer); err != nil {
			// The parser's error quotes the URL, which may be another kind with a password.
			return nil, errors.New("--enode: want enode://KEY@HOST:PORT, with a key of 128 hex digits")
		}
	} else if attached.nodeURL, err = parseRPCURL(peer); err != nil {
		return nil, fmt.Errorf("--enode: %w", err)
	}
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
	attached.secret = [32]byte(secret)
	return attached, nil
}

func parseRPCURL(address string) (*url.URL, error) {
	parsed, err := redact.ParseURL(address)
	if err == nil && !slices.Contains([]string{"http", "https", "ws", "wss"}, parsed.Scheme) {
		return nil, redact.ErrMalformed
	}
	return parsed, err
}

// Addresses gives the Engine API's URL and the peer as they may be stored: with no
// login, query or path, where hosted nodes keep their tokens.
func (a *Attached) Addresses() (engineURL, peer string) {
	if a.node != nil {
		return origin(a.engineURL), a.node.URLv4()
	}
	return origin(a.engineURL), origin(a.nodeURL)
}

func origin(address *url.URL) string {
	return (&url.URL{Scheme: address.Scheme, Host: address.Host}).String()
}

// Start implements Source. It checks that the client is on the genesis.
func (a *Attached) Start(ctx context.Context, genesis *fixture.Genesis, _ profile.Features) (*Instance, error) {
	secrets := redact.InURL(a.engineURL)
	dialed, err := engine.Dial(ctx, a.engineURL.String(), a.secret)
	if err != nil {
		return nil, secrets.Error(err)
	}
	instance := &Instance{Engine: dialed.Scrubbed(secrets), Enode: a.node, Release: func(bool) { dialed.Close() }}
	err = checkGenesis(ctx, engine.Over(instance.Engine), genesis)
	if err == nil && a.node == nil {
		instance.Enode, err = a.askEnode(ctx)
	}
	if err != nil {
		dialed.Close()
		return nil, err
	}
	return instance, nil
}

func checkGenesis(ctx context.Context, engineAPI *engine.Client, genesis *fixture.Genesis) error {
	block, err := engineAPI.BlockByNumber(ctx, 0)
	if err != nil {
		return fmt.Errorf("its Engine API does not answer: %w", err)
	}
	if block == nil || block.Hash != genesis.Header.Hash() {
		return errors.New("its genesis is not the test's: run `assay genesis` to write the right one")
	}
	return nil
}

func (a *Attached) askEnode(ctx context.Context) (*enode.Node, error) {
	node, err := engine.Enode(ctx, a.nodeURL.String())
	if err != nil {
		return nil, redact.InURL(a.nodeURL).Error(err)
	}
	// The client may advertise a public address. We reached it at the URL's.
	reached, err := net.ResolveIPAddr("ip", a.nodeURL.Hostname())
	if err != nil {
		return nil, err
	}
	return enode.NewV4(node.Pubkey(), reached.IP, node.TCP(), 0), nil
}
