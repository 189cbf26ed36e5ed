package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"
)

// ErrNoPrivateNetwork is a system that gives a program no network of its own.
var ErrNoPrivateNetwork = errors.New("this system does not allow a network namespace")

// Vars are what every profile's templates can use. Each kind of profile embeds them.
type Vars struct {
	// Dir is the program's working directory, and holds the profile's files. While
	// it is empty the profile is only being checked: no port is taken, no file written.
	Dir string
	// Dry only checks the profile, whatever Dir is.
	Dry bool
	// Ports are those that have been asked for by name.
	Ports map[string]int
}

// Port is a free port, the same for the same name.
func (v *Vars) Port(name string) (_ int, err error) {
	if v.Ports == nil {
		v.Ports = map[string]int{}
	}
	if v.isDry() {
		v.Ports[name] = firstPort
	} else if v.Ports[name] == 0 {
		v.Ports[name], err = FreePort()
	}
	return v.Ports[name], err
}

func (v *Vars) base() *Vars { return v }

func (v *Vars) isDry() bool { return v.Dry || v.Dir == "" }

// Layout is a program that is ready to be started, in its folder.
type Layout struct {
	Dir       string
	Init, Run []string
	// Files has the text of each, by its name.
	Files map[string]string
	// InitBinary, if set, takes the arguments of Init in place of the program.
	InitBinary string
	// Env has the form NAME=value. It is added to assay's own, less what matches Withheld.
	Env      []string
	Withheld *regexp.Regexp
	// Forwarded, if set, are the only ports at which the program can be reached: see StartPrivate.
	Forwarded []int
	// Earlier, if set, is the program's last run, whose log the next one continues.
	Earlier *Process
}

// LayOut fills in the templates, and writes the files. The vars embed Vars.
func (p *Profile) LayOut(vars interface{ base() *Vars }) (layout *Layout, failure error) {
	fill := func(text string) string {
		if !strings.Contains(text, "{{") || failure != nil {
			return text
		}
		var filled strings.Builder
		parsed, err := template.New("").Parse(text)
		if err == nil {
			err = parsed.Execute(&filled, vars)
		}
		if err != nil {
			failure = fmt.Errorf("in %q: %w", text, err)
		}
		return filled.String()
	}
	// A template that gives nothing is no argument, so that a flag can be conditional.
	fillArguments := func(templates []string) (arguments []string) {
		for _, text := range templates {
			if filled := fill(text); filled != "" || text == "" {
				arguments = append(arguments, filled)
			}
		}
		return arguments
	}
	layout = &Layout{Dir: vars.base().Dir, Files: map[string]string{}, Init: fillArguments(p.Init), Run: fillArguments(slices.Concat(p.Run, p.ExtraArgs))}
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		layout.Env = append(layout.Env, name+"="+fill(p.Env[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(p.Files)) {
		if !validName.MatchString(name) || name == "." || name == ".." {
			return nil, fmt.Errorf("file %q must be a plain name", name)
		}
		if layout.Files[name] = fill(p.Files[name]); failure == nil && !vars.base().isDry() {
			failure = os.WriteFile(filepath.Join(layout.Dir, name), []byte(layout.Files[name]), 0o600)
		}
	}
	return layout, failure
}

// FindBinary gives a program's full path, since it will run in another folder.
func FindBinary(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// Launch runs the layout's init step, once, and then starts the program. If that
// step fails, its process comes with the error, for the caller to read and kill.
func (w *Workspace) Launch(ctx context.Context, binary string, layout *Layout) (*Process, error) {
	if len(layout.Init) > 0 {
		step, err := w.Start(layout.command(cmp.Or(layout.InitBinary, binary), layout.Init))
		if err != nil {
			return nil, err
		}
		select {
		case <-ctx.Done():
			return step, fmt.Errorf("its init step did not finish: %w", ctx.Err())
		case <-step.Exited():
		}
		if !step.Succeeded() {
			return step, fmt.Errorf("in its init step %w", ErrExited)
		}
		step.Kill()
		layout.Init = nil
	}
	if layout.Forwarded != nil {
		return w.StartPrivate(layout.command(binary, layout.Run), layout.Forwarded)
	}
	return w.Start(layout.command(binary, layout.Run))
}

func (l *Layout) command(binary string, args []string) *exec.Cmd {
	cmd, inherited := exec.Command(binary, args...), os.Environ()
	if l.Withheld != nil {
		inherited = slices.DeleteFunc(inherited, l.Withheld.MatchString)
	}
	cmd.Dir, cmd.Env = l.Dir, slices.Concat(inherited, l.Env)
	if l.Earlier != nil {
		l.Earlier.ShareLog(cmd)
	}
	return cmd
}
