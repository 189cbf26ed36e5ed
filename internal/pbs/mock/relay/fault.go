package relay

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
	"assay/internal/verdict"
)

// Forever is the last slot of a fault that has no end.
const Forever = 1 << 32

var faultSyntax = regexp.MustCompile(`^([^@:]*)(?:@([^@:]+))?(?::(\d{1,9})(?:(\.\.|-)(\d{1,9})?)?)?$`)

// ParseFault reads NAME[@RELAY][:SLOTS], where the slots are A, A..B or "A..".
// The relay is left empty, and the slots are all from 1 on, if they are not given.
func ParseFault(text string) (evidence.Fault, error) {
	match := faultSyntax.FindStringSubmatch(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	if match == nil {
		return evidence.Fault{}, errors.New("want NAME[@RELAY][:SLOTS], such as slow@1:5..8")
	}
	fault := evidence.Fault{Name: evidence.FaultName(match[1]), Relay: match[2], Slots: verdict.Window{Start: 1, End: Forever}}
	if !slices.Contains(evidence.FaultNames, fault.Name) {
		return fault, fmt.Errorf("there is no such fault: want one of %v", evidence.FaultNames)
	}
	// The pattern admits only digits.
	if first := match[3]; first != "" {
		fault.Slots.Start, _ = strconv.ParseUint(first, 10, 64)
	}
	if last := match[5]; last != "" {
		fault.Slots.End, _ = strconv.ParseUint(last, 10, 64)
	} else if match[3] != "" && match[4] == "" && fault.Name != evidence.Die {
		fault.Slots.End = fault.Slots.Start
	}
	if fault.Slots.Start == 0 || fault.Slots.End < fault.Slots.Start {
		return fault, errors.New("slots count from 1, and in A..B, A must not be after B")
	}
	return fault, nil
}

// Inject sets the relay's faults.
func (r *Relay) Inject(faults []evidence.Fault) { r.faults.Store(&faults) }

func (r *Relay) has(name evidence.FaultName, slot uint64) bool {
	return slices.ContainsFunc(*r.faults.Load(), func(f evidence.Fault) bool { return f.Name == name && f.Slots.Holds(slot) })
}

// injects is has for a fault that answers a request, and counts that answer.
func (r *Relay) injects(name evidence.FaultName, slot uint64, endpoint string) bool {
	if !r.has(name, slot) {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.injected, func(a evidence.InjectedAnswers) bool { return a.Fault == name && a.Endpoint == endpoint })
	if i < 0 {
		i, r.injected = len(r.injected), append(r.injected, evidence.InjectedAnswers{Fault: name, Endpoint: endpoint})
	}
	r.injected[i].Count++
	return true
}

// Injected counts the answers that faults have given so far. It is never nil.
func (r *Relay) Injected() []evidence.InjectedAnswers {
	r.mu.Lock()
	defer r.mu.Unlock()
	return append([]evidence.InjectedAnswers{}, r.injected...)
}

func (r *Relay) brokenAt(slot uint64, endpoint string) error {
	if r.injects(evidence.HTTP5xx, slot, endpoint) {
		return &refusal{http.StatusInternalServerError, "internal server error"}
	}
	return nil
}

// impostor makes signatures that are well formed, and not the relay's.
var impostor = sync.OnceValue(func() *builderapi.Key { return builderapi.DevKey([]byte("impostor")) })
