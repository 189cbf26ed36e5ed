package sidecar

import (
	"context"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"assay/internal/launch"
)

const loopbackHost = "127.0.0.1"

// Withheld matches the variables that would change what a run sets, or send
// loopback traffic to a proxy. No program of a rig inherits them.
var Withheld = regexp.MustCompile(`(?i)^(CB_\w+|RELAYS|RELAY_\w+|\w+_PROXY)=`)

// Running is a sidecar that listens.
type Running struct {
	URL string
	// Process is nil for an attached sidecar.
	Process *launch.Process
}

// Stop ends the sidecar, unless it is the user's own.
func (r *Running) Stop() {
	if r.Process != nil {
		r.Process.Kill()
	}
}

// Start settles the settings, adds the sidecar's address, and returns once it
// listens there. If a process was started, it comes with the error too, for the
// caller to read and stop.
func (b *Binary) Start(ctx context.Context, workspace *launch.Workspace, s *Settings) (*Running, error) {
	if err := b.Settle(s); err != nil {
		return nil, err
	}
	if b.Attached() {
		return b.attach(ctx, s)
	}
	port, err := launch.FreePort()
	if err != nil {
		return nil, err
	}
	s.Host, s.ListenPort = loopbackHost, strconv.Itoa(port)
	layout, err := b.LayOutFor(&b.Profile.Profile, s)
	if err != nil {
		return nil, err
	}
	process, err := workspace.LaunchServer(ctx, b.Name, b.Path, layout, port)
	if process == nil {
		return nil, b.Secrets.Error(err)
	}
	return &Running{"http://" + net.JoinHostPort(s.Host, s.ListenPort), process}, b.Secrets.Error(err)
}

// LayOutFor lays out the sidecar or its signer.
func (b *Binary) LayOutFor(program *launch.Profile, s *Settings) (*launch.Layout, error) {
	layout, err := program.LayOut(s)
	if err != nil {
		return nil, b.Secrets.Error(err)
	}
	// A variable whose template gives nothing is not set.
	layout.Env = slices.DeleteFunc(layout.Env, func(variable string) bool { return strings.Index(variable, "=") == len(variable)-1 })
	// An option from the user's shell would be one that the judge does not know.
	withheld := []string{Withheld.String()}
	for _, from := range b.Reads {
		withheld = append(withheld, "^"+regexp.QuoteMeta(from.Env)+"=")
	}
	layout.Withheld = regexp.MustCompile(strings.Join(withheld, "|"))
	return layout, nil
}
