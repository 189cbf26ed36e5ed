// Package hivetest is a stand-in for Hive. It serves the simulation API with
// Hive's refusals, and its containers are real geth processes. It has no Docker
// networks and cannot pause a client.
package hivetest

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"

	json "github.com/go-json-experiment/json/v1"
)

// Client is one that the stand-in offers. Each runs geth.
type Client struct {
	Name  string
	Roles []string
	// Tag is the build, as in --client NAME_TAG. Hive leaves it out of the name.
	Tag string
	// Overrides replace the simulator's variables, to give the client a fault.
	Overrides map[string]string
}

// Geth is a sound execution client of the given name.
func Geth(name string) Client { return Client{Name: name, Roles: []string{"eth1"}} }

// Config shapes a stand-in.
type Config struct {
	Clients []Client
	// Command is Hive's own command line.
	Command []string
	// Before, if set, sees each request first. An error refuses the request.
	Before func(*http.Request) error
}

// Server is a running stand-in.
type Server struct {
	URL    string
	config Config
	host   *host

	mu       sync.Mutex
	suites   []*Suite
	tests    []*Test
	nodes    []*node
	refusals []string
	// mostBorrowing is the most tests that had a borrowed client at once.
	mostBorrowing int
}

// Start serves until the test ends, and then removes every node.
func Start(tb testing.TB, config Config) *Server {
	tb.Helper()
	s := &Server{config: config, host: newHost(tb)}
	const suite, test, node = "/testsuite/{suite}", "/testsuite/{suite}/test/{test}", "/testsuite/{suite}/test/{test}/node/{node}"
	routes := http.NewServeMux()
	for pattern, serve := range map[string]handler{
		"GET /hive":                           s.describeHive,
		"GET /clients":                        s.listClients,
		"POST /testsuite":                     s.startSuite,
		"DELETE " + suite:                     s.endSuite,
		"POST " + suite + "/test":             s.startTest,
		"POST " + test:                        s.endTest,
		"POST " + test + "/node":              s.startNode,
		"DELETE " + node:                      s.stopNode,
		"POST " + node + "/exec":              s.runScript,
		"POST " + node + "/register/{target}": s.lendNode,
	} {
		routes.Handle(pattern, s.answering(serve))
	}
	server := httptest.NewServer(routes)
	s.URL = server.URL
	tb.Cleanup(func() {
		server.Close()
		for _, started := range s.nodes {
			started.remove()
		}
	})
	return s
}

// handler gives the value to answer with, which is nil for Hive's bare "null".
type handler func(*http.Request) (any, error)

// refusal is an error with another status than 500.
type refusal struct {
	error
	status int
}

func badRequest(format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...), http.StatusBadRequest}
}

func (s *Server) answering(serve handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var (
			answer any
			err    error
		)
		if s.config.Before != nil {
			err = s.config.Before(r)
		}
		if err == nil {
			answer, err = serve(r)
		}
		w.Header().Set("Content-Type", "application/json")
		if err != nil {
			s.mu.Lock()
			s.refusals = append(s.refusals, fmt.Sprintf("%s %s: %v", r.Method, r.URL.Path, err))
			s.mu.Unlock()
			status := http.StatusInternalServerError
			if refused, ok := errors.AsType[refusal](err); ok {
				status = refused.status
			}
			w.WriteHeader(status)
			answer = struct {
				Error string `json:"error"`
			}{err.Error()}
		}
		_ = json.NewEncoder(w).Encode(answer) // The caller has hung up.
	}
}

func (s *Server) describeHive(*http.Request) (any, error) {
	type build struct {
		Client    string            `json:"client"`
		BuildArgs map[string]string `json:"build_args,omitempty"`
	}
	builds := make([]build, len(s.config.Clients))
	for i, offered := range s.config.Clients {
		if builds[i].Client = offered.Name; offered.Tag != "" {
			builds[i].BuildArgs = map[string]string{"tag": offered.Tag}
		}
	}
	return struct {
		Command []string `json:"command"`
		Clients []build  `json:"clientFile"`
	}{s.config.Command, builds}, nil
}

func decode[T any](r *http.Request) (T, error) {
	var value T
	if err := json.NewDecoder(r.Body).Decode(&value); err != nil {
		return value, badRequest("invalid JSON: %v", err)
	}
	return value, nil
}

func (s *Server) listClients(*http.Request) (any, error) {
	type meta struct {
		Roles []string `json:"roles"`
	}
	type definition struct {
		Name    string `json:"name"`
		Version string `json:"version"`
		Meta    meta   `json:"meta"`
	}
	var definitions []definition
	for _, offered := range s.config.Clients {
		definitions = append(definitions, definition{offered.Name, "stand-in", meta{offered.Roles}})
	}
	return definitions, nil
}

func decodeName(r *http.Request) (string, error) {
	request, err := decode[struct{ Name, Description string }](r)
	if err == nil && request.Name == "" {
		err = badRequest("the name is empty")
	}
	return request.Name, err
}

func (s *Server) startSuite(r *http.Request) (any, error) {
	name, err := decodeName(r)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.suites = append(s.suites, &Suite{Name: name})
	return len(s.suites) - 1, nil
}

func (s *Server) endSuite(r *http.Request) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	suite, err := s.openSuite(r)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(s.tests, func(test *Test) bool { return test.suite == suite && !test.Ended }) {
		return nil, errors.New("the suite has open tests")
	}
	suite.Ended = true
	return nil, nil
}

func (s *Server) startTest(r *http.Request) (any, error) {
	name, err := decodeName(r)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	suite, err := s.openSuite(r)
	if err != nil {
		return nil, err
	}
	s.tests = append(s.tests, &Test{Name: name, suite: suite, holds: map[string]*holding{}})
	return len(s.tests), nil
}

// endTest holds the lock while it removes the test's nodes, as Hive does.
func (s *Server) endTest(r *http.Request) (any, error) {
	result, err := decode[struct {
		Pass    bool
		Details string
	}](r)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	test, err := s.openTest(r)
	if err != nil {
		return nil, err
	}
	test.Ended, test.Pass, test.Details = true, result.Pass, result.Details
	for _, held := range test.holds {
		test.Nodes = append(test.Nodes, held.describe())
		held.stop()
	}
	return nil, nil
}

func (s *Server) openSuite(r *http.Request) (*Suite, error) {
	id, err := strconv.Atoi(r.PathValue("suite"))
	if err != nil || id < 0 || id >= len(s.suites) || s.suites[id].Ended {
		return nil, badRequest("suite %q is not running", r.PathValue("suite"))
	}
	return s.suites[id], nil
}

func (s *Server) openTest(r *http.Request) (*Test, error) {
	if _, err := s.openSuite(r); err != nil {
		return nil, err
	}
	test := s.findTest(r.PathValue("test"))
	if test == nil || test.Ended {
		return nil, badRequest("test %q is not running", r.PathValue("test"))
	}
	return test, nil
}

// findTest counts from 1, where suites count from 0.
func (s *Server) findTest(text string) *Test {
	id, err := strconv.Atoi(text)
	if err != nil || id < 1 || id > len(s.tests) {
		return nil
	}
	return s.tests[id-1]
}
