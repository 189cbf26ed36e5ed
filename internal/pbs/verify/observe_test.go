package verify_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"pgregory.net/rapid"

	"assay/internal/pbs/api"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/pbstest"
	"assay/internal/pbs/verify"
	"assay/internal/verdict"
)

// listener keeps how far the reading has got.
type listener struct{ read, head atomic.Int64 }

func (l *listener) Waiting(_ verdict.Window, head uint64, _ int) { l.head.Store(int64(head)) }
func (l *listener) Read(done, _ int)                             { l.read.Add(int64(done)) }
func (*listener) Grew(string, []evidence.Sample)                 {}
func (*listener) Note(string)                                    {}

type fataler interface{ Fatal(...any) }

func service(t fataler, role evidence.Role, server *pbstest.Server) *verify.Service {
	endpoint, err := api.NewEndpoint(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	service := &verify.Service{Name: server.Name, Role: role, API: endpoint}
	if role == evidence.RoleSidecar {
		service.Scrape = endpoint.Metrics
	}
	return service
}

// observation is a run in the background.
type observation struct {
	listener
	bundle chan *evidence.Bundle
}

func observe(t *testing.T, n *pbstest.Network, start, end uint64, extra ...*verify.Service) *observation {
	t.Helper()
	target := &verify.Target{Services: append(extra, service(t, evidence.RoleBeacon, n.Beacon.Server))}
	for _, relay := range n.Relays {
		target.Services = append(target.Services, service(t, evidence.RoleRelay, relay.Server))
	}
	o := &observation{bundle: make(chan *evidence.Bundle, 1)}
	go func() {
		defer target.Close()
		bundle := verify.NewBundle(target, evidence.DefaultRules())
		verify.Observe(t.Context(), target, &verify.Plan{Slots: &verdict.Window{Start: start, End: end}, Timeout: time.Minute, Listener: o}, bundle)
		o.bundle <- bundle
	}()
	return o
}

// start gives a network whose slots cannot run out during a test.
func start(t *testing.T, relays ...pbstest.Flavour) *pbstest.Network {
	t.Helper()
	n := pbstest.Start(pbstest.Options{Relays: relays, SlotTime: 40 * time.Millisecond, Genesis: time.Now().Add(time.Hour)})
	t.Cleanup(n.Close)
	return n
}

func await(t *testing.T, n *pbstest.Network, condition func() bool) {
	t.Helper()
	if !n.Await(condition) {
		t.Fatal("the run never got that far")
	}
}

// picture has a letter for each slot: B for a block, _ for none, ? for an unread
// slot, and for one that lost a block to a reorg R or r.
func picture(chain *evidence.Chain) string {
	var text string
	for _, slot := range chain.Slots {
		letters := map[evidence.SlotState]string{evidence.Proposed: "BR", evidence.Missed: "_r", evidence.Unread: "??"}[slot.State]
		text += letters[min(len(slot.Orphans), 1):][:1]
	}
	return text
}

func TestAMissedSlotIsToldFromOneThatCannotBeRead(t *testing.T) {
	for name, c := range map[string]struct {
		fault func(*pbstest.Beacon)
		want  string
	}{
		"healthy":       {func(*pbstest.Beacon) {}, "_BB__BB_"},
		"errors":        {func(b *pbstest.Beacon) { b.Failing[5], b.Failing[11] = true, true }, "??B__BB?"},
		"partly pruned": {func(b *pbstest.Beacon) { b.PrunedBelow = 6 }, "??B__BB_"},
		"all pruned":    {func(b *pbstest.Beacon) { b.PrunedBelow = 100 }, "????????"},
	} {
		n := start(t)
		for _, run := range [][2]int{{3, 1}, {2, 2}, {2, 2}, {100, 0}} {
			n.Advance(run[0])
			n.Miss(run[1])
		}
		n.Change(func() { c.fault(n.Beacon) })
		if got := picture((<-observe(t, n, 4, 11).bundle).Chain); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestReorgsWhileWeWatch(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		n := pbstest.Start(pbstest.Options{SlotTime: 10 * time.Millisecond, Genesis: time.Now().Add(time.Hour)})
		defer n.Close()
		n.Change(func() { n.Beacon.NoEvents = true })
		o, want := observe(t, n, 1, 12), []byte("BBBBBBBBBBBB")
		blocks := rapid.IntRange(1, 10).Draw(r, "blocks")
		n.Advance(blocks)
		await(t, n, func() bool { return o.read.Load() >= int64(blocks) })
		depth := rapid.IntRange(1, blocks).Draw(r, "depth")
		copy(want[blocks-depth:], strings.Repeat("r", depth))
		if rapid.Bool().Draw(r, "replaced") {
			want[blocks-1] = 'R'
			n.Beacon.Reorg(depth, common.Hash{1})
		} else {
			n.Beacon.Reorg(depth)
		}
		n.Advance(12 - blocks)
		if got := picture((<-o.bundle).Chain); got != string(want) {
			r.Fatalf("got %s, want %s", got, want)
		}
	})
}

func TestAReorgBeforeWeCameIsFoundIfTheNodeRemembers(t *testing.T) {
	for remembers, want := range map[bool]string{true: "BRB", false: "BBB"} {
		n := start(t, pbstest.Helix)
		n.Advance(2)
		n.Beacon.Reorg(1, common.Hash{1})
		n.Advance(1)
		n.Change(func() { n.Beacon.ListsOrphans = remembers })
		if got := picture((<-observe(t, n, 1, 3).bundle).Chain); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAPayloadListedLateGetsPastHelixsCache(t *testing.T) {
	n := start(t, pbstest.Helix)
	relay := n.Relays[0]
	n.Advance(3)
	var late evidence.Delivery
	n.Change(func() { late, relay.Delivered = relay.Delivered[2], relay.Delivered[:2] })
	o := observe(t, n, 1, 5)
	await(t, n, func() bool { return relay.Served == 2 })
	n.Change(func() { relay.Delivered = append(relay.Delivered, late) })
	await(t, n, func() bool { return relay.Served == 3 })
	n.Advance(2)
	if got := (<-o.bundle).Relays[0].Deliveries; len(got) != 5 {
		t.Errorf("got %v", got)
	}
}

func TestAValidatorThatRegistersDuringTheWindowCounts(t *testing.T) {
	n := start(t, pbstest.Flashbots)
	relay := n.Relays[0]
	n.Change(func() {
		relay.Unregistered[pbstest.Validator(1)], relay.Unregistered[pbstest.Validator(2)] = true, true
	})
	n.Advance(n.Validators)
	o := observe(t, n, 1, 40)
	await(t, n, func() bool { return o.read.Load() >= int64(2*n.Validators) })
	n.Change(func() { delete(relay.Unregistered, pbstest.Validator(1)) })
	n.Advance(40 - n.Validators)
	if got := (<-o.bundle).Relays[0]; got.Registered != n.Validators-1 || !slices.Equal(got.Unregistered, []evidence.Pubkey{pbstest.Validator(2)}) {
		t.Errorf("got %d registered, and not %v", got.Registered, got.Unregistered)
	}
}

func TestMetricsCoverTheWindowAcrossARestart(t *testing.T) {
	n := start(t, pbstest.Helix)
	scraped := func() {
		n.Change(func() { n.Sidecar.Scrapes = 0 })
		// The third is asked for with the latest head, and the fourth after it is in.
		await(t, n, func() bool { return n.Sidecar.Scrapes >= 4 })
	}
	n.Advance(5)
	o := observe(t, n, 11, 20, service(t, evidence.RoleSidecar, n.Sidecar.Metrics))
	scraped()
	n.Advance(5)
	await(t, n, func() bool { return o.head.Load() == 10 })
	scraped()
	n.Advance(6)
	scraped()
	n.Change(func() { clear(n.Sidecar.Counters) })
	n.Advance(4)
	metrics := (<-o.bundle).Metrics
	want := evidence.Sample{Series: evidence.Series{Metric: evidence.RelayStatus, Endpoint: "get_header", Relay: n.Relays[0].ID, Code: "200"}, Count: 10}
	if !slices.Contains(metrics.Samples, want) || metrics.Restarts != 1 || metrics.Lifetime || metrics.Stale {
		t.Errorf("got %+v", metrics)
	}
}

func TestALogFileIsFollowedThroughRotation(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cb.log")
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(os.WriteFile(path, []byte("\ufeffone\n"), 0o600))
	log, err := verify.OpenLog(path)
	must(err)
	defer log.(*verify.LogFile).Close()
	var got strings.Builder
	must(log.Follow(&got))
	old, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
	must(err)
	fmt.Fprintln(old, "two")
	must(old.Close())
	must(os.Rename(path, path+".1"))
	must(os.WriteFile(path, []byte("three, at length\n"), 0o600))
	must(log.Follow(&got))
	must(os.WriteFile(path, []byte("four\n"), 0o600))
	must(log.Finish(t.Context(), &got))
	if want := "one\ntwo\nthree, at length\nfour\n"; got.String() != want {
		t.Errorf("got %q", &got)
	}
}

func TestMetricsThatLackASidecarSaySo(t *testing.T) {
	for _, readableFirst := range []bool{true, false} {
		n := start(t, pbstest.Helix)
		n.Advance(20)
		sidecars := []*verify.Service{service(t, evidence.RoleSidecar, n.Relays[0].Server), service(t, evidence.RoleSidecar, n.Sidecar.Metrics)}
		if readableFirst {
			slices.Reverse(sidecars)
		}
		if metrics := (<-observe(t, n, 11, 15, sidecars...).bundle).Metrics; !metrics.Partial || metrics.Error != "" {
			t.Errorf("got %+v", metrics)
		}
	}
}
