//go:build !linux

package launch

import "os/exec"

// StartPrivate needs Linux.
func (*Workspace) StartPrivate(*exec.Cmd, []int) (*Process, error) { return nil, ErrNoPrivateNetwork }
