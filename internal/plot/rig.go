package plot

import (
	"net/http"
	"strings"

	"assay/internal/pbs/evidence"
	"assay/internal/render"
)

func programs(rig *evidence.Rig) []render.Program {
	ran := []render.Program{{Role: "Fork", Name: rig.Fork}, {Role: "Beacon node", Name: rig.BeaconNode}}
	if rig.Sidecar != nil {
		ran = append(ran, render.Program{Role: "Sidecar", Name: strings.TrimSpace(rig.Sidecar.Name + " " + rig.Sidecar.Version)})
	}
	return ran
}

// addRig comes after the chain, since a fault marks only slots that are known.
func (s slots) addRig(rig *evidence.Rig) {
	for _, relay := range rig.Relays {
		s.addTraffic(render.Call{To: relay.Name}, relay.Traffic)
	}
	if rig.Sidecar != nil {
		s.addTraffic(render.Call{To: rig.Sidecar.Name, ToSidecar: true}, rig.Sidecar.Traffic)
	}
	for _, fault := range rig.Faults {
		for number, slot := range s {
			if fault.Slots.Holds(number) {
				slot.Faults = append(slot.Faults, string(fault.Name)+" on "+fault.Relay)
			}
		}
	}
}

func (s slots) addTraffic(callee render.Call, traffic evidence.Traffic) {
	add := func(endpoint string, seen evidence.Call, wei string) {
		call := callee
		call.Endpoint, call.Status, call.Error, call.Wei = endpoint, seen.Status, seen.Error, wei
		call.AtMillis, call.TookMillis = float64(seen.At), float64(seen.Took)
		slot := s.at(seen.Slot)
		slot.Calls = append(slot.Calls, call)
		if wei != "" && !call.ToSidecar {
			slot.Bids = append(slot.Bids, render.Bid{Relay: call.To, Wei: wei})
		}
	}
	for _, header := range traffic.Headers {
		wei := ""
		if header.Status == http.StatusOK {
			wei = header.Value.Dec()
		}
		add("get_header", header.Call, wei)
	}
	for _, block := range traffic.Blocks {
		add("submit_blinded_block", block.Call, "")
	}
}
