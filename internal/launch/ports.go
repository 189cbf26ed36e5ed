package launch

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"sync/atomic"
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
		address := fmt.Sprintf("127.0.0.1:%d", port)
		tcp, err := net.Listen("tcp", address)
		if err != nil {
			continue
		}
		udp, err := net.ListenPacket("udp", address)
		if tcp.Close() == nil && err == nil && udp.Close() == nil {
			return port, nil
		}
	}
	return 0, errors.New("no loopback port is free")
}
