package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"time"

	"assay/internal/launch"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/verify"
)

const (
	startTimeout = 2 * time.Minute
	// noPort is for a program that serves nothing, as a validator client.
	noPort = 0
)

// program is a binary that a rig has started.
type program struct {
	*launch.Process
	service *verify.Service
}

// overriding matches the variables that would change what a scenario sets, or
// send loopback traffic to a proxy.
var overriding = regexp.MustCompile(`(?i)^(CB_\w+|RELAYS|RELAY_\w+|\w+_PROXY)=`)

// launch returns once the program listens on its port. It gives no other sign.
func (r *rig) launch(ctx context.Context, name string, role evidence.Role, binary string, layout *launch.Layout, port int) (*program, error) {
	layout.Dir, layout.Withheld = r.dir, overriding
	process, err := r.Workspace.Launch(ctx, binary, layout)
	if process == nil {
		return nil, fmt.Errorf("%s did not start: %w", name, err)
	}
	started := &program{process, &verify.Service{Name: name, Role: role}}
	r.undo, r.programs, r.target.Services = append(r.undo, process.Kill), append(r.programs, started), append(r.target.Services, started.service)
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, fmt.Errorf("%s did not listen on port %d within %s", name, port, startTimeout))
	defer cancel()
	if err == nil && port != noPort {
		started.service.API = endpoint(loopback(port))
		err = process.AwaitListener(ctx, loopback(port))
	}
	if errors.Is(err, launch.ErrExited) {
		err = started.death()
	}
	return started, err
}

func (p *program) death() error {
	return fmt.Errorf("%s ended as it started, with %s", p.service.Name, launch.Death(p.ExitStatus(), p.LogSince(0)))
}

// Inventory implements verify.Supervisor.
func (r *rig) Inventory(context.Context) ([]evidence.Service, error) {
	var services []evidence.Service
	for _, started := range r.programs {
		listed := evidence.Service{Name: started.service.Name, Role: started.service.Role}
		select {
		case <-started.Exited():
		default:
			listed.Running = true
		}
		services = append(services, listed)
	}
	return services, nil
}

// LastLines implements verify.Supervisor.
func (r *rig) LastLines(_ context.Context, service string) []string {
	if i := slices.IndexFunc(r.programs, func(p *program) bool { return p.service.Name == service }); i >= 0 {
		return r.programs[i].LogSince(0)
	}
	return nil
}

func (r *rig) keepLogs() (err error) {
	for _, started := range r.programs {
		err = errors.Join(err, r.KeepLog(started.service.Name, started.LogReader()))
	}
	return err
}

// processLog is a verify.Log.
type processLog struct{ io.Reader }

func (l processLog) Follow(w io.Writer) error {
	_, err := io.Copy(w, l.Reader)
	return err
}

func (l processLog) Finish(_ context.Context, w io.Writer) error { return l.Follow(w) }
