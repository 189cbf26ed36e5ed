package launch

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// StartPrivate runs this executable again in two roles, each picked by a
// variable whose value is the number of listeners that the process inherits.
const (
	// enterVariable sets the network up, and then becomes the program.
	enterVariable = "ASSAY_ENTER_NETWORK"
	// forwardVariable passes connections from the listeners to the program.
	forwardVariable = "ASSAY_FORWARD"
)

// The roles start before main, so that they work in a test binary too.
func init() {
	for variable, role := range map[string]func([]*os.File) error{enterVariable: enter, forwardVariable: forward} {
		count, err := strconv.Atoi(os.Getenv(variable))
		if err != nil {
			continue
		}
		const firstInherited = 3
		listeners := make([]*os.File, count)
		for i := range listeners {
			syscall.CloseOnExec(firstInherited + i)
			listeners[i] = os.NewFile(uintptr(firstInherited+i), "listener")
		}
		_ = os.Unsetenv(variable) // It never fails on Linux.
		fmt.Fprintln(os.Stderr, "Fatal:", role(listeners))
		os.Exit(1)
	}
}

// StartPrivate is Start for a program that cannot be told to listen on loopback
// alone. The program gets a network namespace with no other interface, and can
// be reached only at the given TCP ports of our own 127.0.0.1.
func (w *Workspace) StartPrivate(cmd *exec.Cmd, ports []int) (*Process, error) {
	if err := probeNamespace(); err != nil {
		return nil, err
	}
	for _, port := range ports {
		// A socket stays in the network in which it was made, whoever inherits it.
		file, err := listen(port)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		cmd.ExtraFiles = append(cmd.ExtraFiles, file)
	}
	inNamespace(cmd)
	return w.Start(cmd)
}

// listen waits briefly for a port that is taken: when a program is restarted, its
// last forwarder may still be dying.
func listen(port int) (*os.File, error) {
	for pause := time.Millisecond; ; pause *= 2 {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
		if err == nil {
			defer listener.Close()
			return listener.File()
		}
		if !errors.Is(err, syscall.EADDRINUSE) || pause > time.Second {
			return nil, err
		}
		time.Sleep(pause)
	}
}

const self = "/proc/self/exe"

func inNamespace(cmd *exec.Cmd) {
	cmd.Env = append(cmd.Environ(), enterVariable+"="+strconv.Itoa(len(cmd.ExtraFiles)))
	cmd.Path, cmd.Args = self, append([]string{self, cmd.Path}, cmd.Args...)
	attributes := new(syscall.SysProcAttr)
	// The user namespace lets a user who is not root make the other.
	attributes.Cloneflags = syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET
	attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
	attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	attributes.AmbientCaps = []uintptr{unix.CAP_NET_ADMIN}
	cmd.SysProcAttr = attributes
}

// probeNamespace tries the whole set-up once. Some systems, such as Ubuntu 24.04,
// make the namespace and then refuse to bring its loopback interface up.
var probeNamespace = sync.OnceValue(func() error {
	cmd := exec.Command("/bin/sh", "-c", ":")
	inNamespace(cmd)
	if log, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w (%s)", ErrNoPrivateNetwork, Death(err.Error(), Lines(string(log))))
	}
	return nil
})

// enter returns only if it fails. The program takes over this process, so the
// exit status and CPU time that assay sees are the program's own.
func enter(listeners []*os.File) error {
	if err := raiseLoopback(); err != nil {
		return fmt.Errorf("bringing the loopback interface up: %w", err)
	}
	if len(listeners) > 0 {
		// It is in the program's process group, and is killed with that.
		forwarder := exec.Command(self)
		forwarder.Env = append(os.Environ(), forwardVariable+"="+strconv.Itoa(len(listeners)))
		forwarder.Stderr, forwarder.ExtraFiles = os.Stderr, listeners
		if err := forwarder.Start(); err != nil {
			return err
		}
	}
	return fmt.Errorf("%s: %w", os.Args[1], syscall.Exec(os.Args[1], os.Args[2:], os.Environ()))
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

// forward returns only if it fails.
func forward(listeners []*os.File) error {
	failed, program := make(chan error), os.Getppid()
	for _, file := range listeners {
		listener, err := net.FileListener(file)
		if err != nil {
			return err
		}
		go func() {
			for {
				outer, err := listener.Accept()
				if err != nil {
					failed <- err
					return
				}
				go connect(outer, program)
			}
		}()
	}
	return <-failed
}

// connect joins a connection from outside to the same port inside. It is too late
// to refuse the connection, so it waits for as long as the program may yet listen.
func connect(outer net.Conn, program int) {
	defer outer.Close()
	inner, err := net.Dial("tcp", outer.LocalAddr().String())
	for errors.Is(err, syscall.ECONNREFUSED) && os.Getppid() == program {
		time.Sleep(10 * time.Millisecond)
		inner, err = net.Dial("tcp", outer.LocalAddr().String())
	}
	if err != nil {
		return
	}
	defer inner.Close()
	go func() {
		_, _ = io.Copy(inner, outer) // Either end sees any error as a hang-up.
		_ = inner.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(outer, inner)
}
