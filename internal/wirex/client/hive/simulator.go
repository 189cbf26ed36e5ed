// Package hive runs wirex as a simulator of ethereum/hive: the clients are
// Hive's containers, and each check is a test in Hive's results.
package hive

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"

	"assay/internal/redact"
	"assay/internal/verdict"
	"assay/internal/wirex/client"
	"assay/internal/wirex/profile"
)

const (
	// SuiteName is the name of the suite in Hive's results.
	SuiteName = "wirex"
	// RunTestName is the test that stands for the run as a whole. Hive reads no
	// exit code, and takes a suite with no failed test for a success.
	RunTestName = "the run is complete"
)

// Simulator is one suite in Hive. It is safe for concurrent use.
type Simulator struct {
	api            *api
	started        invocation
	syncLoopMillis uint
	sources        []client.Source
	// runTest stays open to the end, so that Hive fails it if assay is killed.
	runTest testID

	mu sync.Mutex
	// owners are the open tests that each hold one client.
	owners     map[testID]bool
	containers map[*client.Instance]*container
	// open and told are keyed by check id.
	open map[string]*openCheck
	told map[string]bool
	// toldFailure says that some check shows as failed.
	toldFailure bool
}

// Open starts the suite. End it with Finish or Abandon.
func Open(ctx context.Context, settings Settings) (*Simulator, error) {
	suite, err := startSuite(ctx, settings.URL, title{SuiteName, "Execution clients full-sync consensus tests from a devp2p peer."})
	if err != nil {
		return nil, fmt.Errorf("HIVE_SIMULATOR: %w", err)
	}
	s := &Simulator{
		api:            suite,
		syncLoopMillis: settings.SyncLoopMillis,
		owners:         map[testID]bool{},
		containers:     map[*client.Instance]*container{},
		open:           map[string]*openCheck{},
		told:           map[string]bool{},
	}
	s.runTest, err = suite.startTest(ctx, title{RunTestName, "Fails if the run met an error, was cut short or tested nothing. Lists the skipped tests."})
	if err != nil {
		return nil, errors.Join(err, suite.endSuite(ctx))
	}
	if err := s.findSources(ctx); err != nil {
		return nil, errors.Join(err, s.Abandon(ctx, err))
	}
	return s, nil
}

func (s *Simulator) findSources(ctx context.Context) error {
	var clients []clientDefinition
	if err := call(ctx, http.MethodGet, s.api.root.JoinPath("clients"), nil, &clients); err != nil {
		return err
	}
	if err := call(ctx, http.MethodGet, s.api.root.JoinPath("hive"), nil, &s.started); err != nil {
		return err
	}
	for _, offered := range clients {
		if slices.Contains(offered.Meta.Roles, "eth1") {
			known := profileOf(offered.Name)
			// Hive deletes a container that stops.
			capabilities := client.Capabilities{Replace: true, Features: known.Features &^ profile.Restart}
			s.sources = append(s.sources, &source{s, client.Describe(offered.Name, known, capabilities)})
		}
	}
	if len(s.sources) == 0 {
		return errors.New("none of Hive's clients has the role eth1: name one with hive --client")
	}
	return nil
}

// URL is that of Hive's API, without any login.
func (s *Simulator) URL() string { return redact.URL(s.api.root.String()) }

// Sources has one source for each of Hive's execution clients.
func (s *Simulator) Sources() []client.Source { return s.sources }

// Abandon ends, as a failure, a run that gave no report.
func (s *Simulator) Abandon(ctx context.Context, cause error) error {
	return s.Finish(ctx, &verdict.Report{Errors: []verdict.Problem{{Source: "assay", Detail: cause.Error()}}})
}

// Finish ends every test and the suite, even if the context has ended. Call it
// once, when nothing uses the sources any more.
func (s *Simulator) Finish(ctx context.Context, report *verdict.Report) error {
	untold := s.tellRest(ctx, report)
	result := runResult(report, s.toldFailure, untold)
	failures := []error{untold}
	for _, check := range s.open {
		failures = append(failures, s.api.endTest(ctx, check.test, testResult{Details: "No verdict: the run ended before this test did."}))
	}
	for _, left := range slices.Collect(maps.Values(s.containers)) {
		s.remove(ctx, left)
	}
	for owner := range s.owners {
		failures = append(failures, s.api.endTest(ctx, owner, testResult{Pass: result.Pass, Details: "The client was left over at the end of the run."}))
	}
	failures = append(failures, s.api.endTest(ctx, s.runTest, result), s.api.endSuite(ctx))
	return errors.Join(failures...)
}

// tellRest covers the checks that Hive failed to take, or was never offered.
func (s *Simulator) tellRest(ctx context.Context, report *verdict.Report) error {
	for i := range report.Checks {
		if check := &report.Checks[i]; !s.told[check.ID] {
			if err := s.Finished(ctx, check); err != nil {
				return err
			}
		}
	}
	return nil
}
