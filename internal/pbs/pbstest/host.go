package pbstest

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/pflag"
)

// HostVariable gives the stand-ins a Host. With one, Kurtosis also creates and
// removes enclaves, each of which shows the network once it is launched.
const HostVariable = "PBSTEST_HOST"

// Host is a folder with the state of a machine's Docker and Kurtosis.
//
//	enclaves/NAME      an enclave; it holds "launched" once it shows the network
//	launched/NAME.yml  the args-file that it was given
//	containers/NAME    a container of `docker run`
//	registry, images   lines of NAME ID: what can be pulled, and what is here
//	exited/SERVICE     a dead service's state as JSON, and then its whole log
//	calls              a line for each command
//	faults/NAME        a way to misbehave; see the uses of fault
type Host string

func (h Host) path(names ...string) string { return filepath.Join(string(h), filepath.Join(names...)) }

func (h Host) read(names ...string) (string, bool) {
	text, err := os.ReadFile(h.path(names...))
	return string(text), err == nil
}

func (h Host) fault(name string) (string, bool) { return h.read("faults", name) }

func (h Host) has(fault string) bool {
	_, found := h.fault(fault)
	return found
}

func writeFile(path string, flag int, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

func (h Host) list(folder string) []string {
	entries, _ := os.ReadDir(h.path(folder)) // No folder is an empty one.
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func (h Host) record(words ...string) error {
	return writeFile(h.path("calls"), os.O_APPEND, strings.Join(words, " ")+"\n")
}

// lock opens a file that every hanging process shares, and that outlives none.
func (h Host) lock(how int) (*os.File, error) {
	file, err := os.OpenFile(h.path("processes.lock"), os.O_CREATE|os.O_RDWR, 0o644)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), how); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// hang waits in a child, which a careless kill would leave behind.
func (h Host) hang() error {
	held, err := h.lock(syscall.LOCK_SH)
	if err != nil {
		return err
	}
	child := exec.Command("sleep", "300")
	child.ExtraFiles = []*os.File{held}
	if err := errors.Join(child.Start(), h.record("hanging")); err != nil {
		return err
	}
	return child.Wait()
}

func eventually(condition func() bool) bool {
	ticks := time.Tick(5 * time.Millisecond)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); <-ticks {
		if condition() {
			return true
		}
	}
	return false
}

// Await blocks until a text is in so many calls, or a minute has passed.
func (h Host) Await(text string, times int) bool {
	return eventually(func() bool {
		calls, _ := h.read("calls")
		return strings.Count(calls, text) >= times
	})
}

// AwaitLeftOver blocks until just these are left, or a minute has passed.
func (h Host) AwaitLeftOver(names []string) bool {
	return eventually(func() bool { return slices.Equal(h.LeftOver(), names) })
}

// LeftOver lists the enclaves and containers, and says if a process lives on.
func (h Host) LeftOver() []string {
	left := slices.Concat(h.list("enclaves"), h.list("containers"))
	if !eventually(func() bool {
		file, err := h.lock(syscall.LOCK_EX | syscall.LOCK_NB)
		return err == nil && file.Close() == nil
	}) {
		left = append(left, "a process")
	}
	return left
}

func enclaveUUID(name string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(name))) }

// invocation is a subcommand's arguments, and the flags that it has declared.
type invocation struct {
	*pflag.FlagSet
	args []string
}

// operands parses the arguments. Like a real CLI, it ends the process for a flag
// that was not declared, or for any other number of operands.
func (i *invocation) operands(count int) []string {
	err := i.Parse(i.args)
	if err == nil && i.NArg() != count {
		err = fmt.Errorf("expected %d args but got %d", count, i.NArg())
	}
	exitOn(err)
	return i.Args()
}

func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// subcommand runs the handler of a command line, with the other arguments.
func subcommand(args []string, handlers map[string]func(*invocation) error) error {
	for words := range min(len(args), 2) {
		if handle := handlers[strings.Join(args[:words+1], " ")]; handle != nil {
			return handle(&invocation{pflag.NewFlagSet("", pflag.ContinueOnError), args[words+1:]})
		}
	}
	return fmt.Errorf("unknown command %q", args)
}
