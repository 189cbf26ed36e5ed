package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"assay/internal/launch"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/sidecar"
	"assay/internal/pbs/verify"
)

// program is a binary that a rig has started.
type program struct {
	*launch.Process
	service *verify.Service
}

// launch returns once the program listens on its port. It gives no other sign.
func (r *rig) launch(ctx context.Context, name string, role evidence.Role, binary string, layout *launch.Layout, port int) (*program, error) {
	layout.Dir, layout.Withheld = r.dir, sidecar.Withheld
	process, err := r.Workspace.LaunchServer(ctx, name, binary, layout, port)
	if process == nil {
		return nil, err
	}
	started := r.watch(process, name, role)
	if port != launch.NoPort {
		started.service.API = endpoint(loopback(port))
	}
	return started, err
}

// watch adds a program to the target. Its process is nil if it is not ours.
func (r *rig) watch(process *launch.Process, name string, role evidence.Role) *program {
	started := &program{process, &verify.Service{Name: name, Role: role}}
	if r.target.Services = append(r.target.Services, started.service); process != nil {
		r.undo, r.programs = append(r.undo, process.Kill), append(r.programs, started)
	}
	return started
}

func (p *program) death() error {
	return fmt.Errorf("%s exited during start-up, with %s", p.service.Name, launch.Death(p.ExitStatus(), p.LogSince(0)))
}

// Inventory implements verify.Supervisor.
func (r *rig) Inventory(context.Context) ([]evidence.Service, error) {
	var services []evidence.Service
	if r.Sidecar.Attached() {
		// Its API shows whether it still runs.
		services = append(services, evidence.Service{Name: r.Sidecar.Name, Role: evidence.RoleSidecar, Running: true})
	}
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
