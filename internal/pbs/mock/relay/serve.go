package relay

import (
	"net"
	"net/http"
	"time"

	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
	"assay/internal/wait"
)

// Serve answers on the listener, with the relay's handler or one around it,
// until the relay's context ends. While the fault die lasts, the port is closed.
func (r *Relay) Serve(listener net.Listener, handler http.Handler) {
	address := listener.Addr().String()
	r.background.Go(func() {
		for {
			server := builderapi.Serve(listener, handler)
			r.awaitDeath(true)
			_ = server.Close() // It drops connections, as a death does.
			if r.awaitDeath(false); r.life.Err() != nil {
				return
			}
			var err error
			if listener, err = net.Listen("tcp", address); err != nil {
				r.logf("cannot listen again after --fault die: %v", err)
				return
			}
		}
	})
}

// awaitDeath returns shortly before the first slot in which the relay is dead,
// or with dead false alive, so that no request of that slot meets the change.
func (r *Relay) awaitDeath(dead bool) {
	select {
	case <-r.connected:
	case <-r.life.Done():
		return
	}
	lead := r.network.SlotTime / 10
	for r.life.Err() == nil {
		next := r.network.SlotAt(time.Now().Add(lead)) + 1
		if wait.For(r.life, time.Until(r.network.Start(next))-lead); r.has(evidence.Die, next) == dead {
			return
		}
	}
}
