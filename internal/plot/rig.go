package plot

import (
	"net/http"
	"slices"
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

// addRig comes after the chain, as our own relays know their blocks whatever their Data API lists.
func (s slots) addRig(rig *evidence.Rig) {
	for _, relay := range rig.Relays {
		s.addTraffic(render.Call{To: relay.Name}, relay.Traffic)
		for _, bid := range relay.Headers {
			if slot := s.at(bid.Slot); bid.Status == http.StatusOK && bid.BlockHash.Hex() == slot.BlockHash {
				slot.Origin = render.FromRelay
			}
		}
	}
	if rig.Sidecar != nil {
		s.addTraffic(render.Call{To: rig.Sidecar.Name, ToSidecar: true}, rig.Sidecar.Traffic)
	}
}

// faults gives one entry for a fault that several relays have in the same slots.
func faults(given []evidence.Fault, known []render.Slot) (all []render.Fault) {
	if len(known) == 0 {
		return nil
	}
	for _, fault := range given {
		name, first, last := string(fault.Name), max(fault.Slots.Start, known[0].Number), min(fault.Slots.End, known[len(known)-1].Number)
		if first > last {
			continue
		}
		i := slices.IndexFunc(all, func(f render.Fault) bool { return f.Name == name && f.First == first && f.Last == last })
		if i < 0 {
			i, all = len(all), append(all, render.Fault{Name: name, First: first, Last: last})
		}
		all[i].Relays = append(all[i].Relays, fault.Relay)
	}
	return all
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
