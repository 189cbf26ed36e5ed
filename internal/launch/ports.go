package launch

import (
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

// These ports lie below the range that the kernel hands to outgoing
// connections, so none is taken between our probe and a program's bind.
const firstPort, portCount = 10_000, 22_000

var (
	portOffset  = rand.Uint32N(portCount)
	portsProbed atomic.Uint32
)

// FreePort finds a loopback port that is free for TCP and UDP. It gives no port
// again until it has been through them all.
func FreePort() (int, error) {
	for range portCount {
		port := firstPort + int((portOffset+portsProbed.Add(1))%portCount)
		if canBind(unix.SOCK_STREAM, port) && canBind(unix.SOCK_DGRAM, port) {
			return port, nil
		}
	}
	return 0, errors.New("no loopback port is free")
}

// canBind holds forks off: a child would keep the probe's socket, and so the port, until its exec.
func canBind(kind, port int) bool {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	socket, err := unix.Socket(unix.AF_INET, kind, 0)
	if err != nil {
		return false
	}
	defer unix.Close(socket)
	return unix.Bind(socket, &unix.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}}) == nil
}
