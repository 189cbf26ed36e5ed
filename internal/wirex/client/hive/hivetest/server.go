// Package hivetest is a stand-in for Hive. It serves the simulation API with
// Hive's refusals, and its containers are real geth processes. It has no Docker
// networks, and cannot pause a client or stop one before its test ends.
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
	URL       string
	config    Config
	tb        testing.TB
	geth, dir string

	// mu is held while a request is served, as in Hive, unless that waits for a client.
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
	s := &Server{config: config, tb: tb, geth: findGeth(tb), dir: tb.TempDir()}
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
type handler func(*request) (any, error)

// request has what its path names: an open suite, an open test, and a node that the test holds.
type request struct {
	*http.Request
	suite *Suite
	test  *Test
	node  *node
}

func (s *Server) serve(r *request, handle handler) (any, error) {
	if s.config.Before != nil {
		if err := s.config.Before(r.Request); err != nil {
			return nil, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if id := r.PathValue("suite"); id != "" {
		if r.suite = byID(s.suites, id, firstSuite); r.suite == nil || r.suite.Ended {
			return nil, badRequest("suite %q is not running", id)
		}
	}
	if id := r.PathValue("test"); id != "" {
		if r.test = byID(s.tests, id, firstTest); r.test == nil || r.test.Ended {
			return nil, badRequest("test %q is not running", id)
		}
	}
	if id := r.PathValue("node"); id != "" {
		if r.node = r.test.holds[id].node; r.node == nil {
			return nil, refusal{errors.New("no such node"), http.StatusNotFound}
		}
	}
	return handle(r)
}

// Hive counts suites from 0, and tests from 1.
const firstSuite, firstTest = 0, 1

func byID[T any](all []*T, text string, first int) *T {
	id, err := strconv.Atoi(text)
	if err != nil || id < first || id-first >= len(all) {
		return nil
	}
	return all[id-first]
}

// refusal is an error with another status than 500.
type refusal struct {
	error
	status int
}

func badRequest(format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...), http.StatusBadRequest}
}

func (s *Server) answering(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		answer, err := s.serve(&request{Request: r}, handle)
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

func (s *Server) describeHive(*request) (any, error) {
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

func decode[T any](r *request) (T, error) {
	var value T
	if err := json.NewDecoder(r.Body).Decode(&value); err != nil {
		return value, badRequest("invalid JSON: %v", err)
	}
	return value, nil
}

func (s *Server) listClients(*request) (any, error) {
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

func decodeName(r *request) (string, error) {
	title, err := decode[struct{ Name, Description string }](r)
	if err == nil && title.Name == "" {
		err = badRequest("the name is empty")
	}
	return title.Name, err
}

func (s *Server) startSuite(r *request) (any, error) {
	name, err := decodeName(r)
	if err != nil {
		return nil, err
	}
	s.suites = append(s.suites, &Suite{Name: name})
	return firstSuite + len(s.suites) - 1, nil
}

func (s *Server) endSuite(r *request) (any, error) {
	if slices.ContainsFunc(s.tests, func(test *Test) bool { return test.suite == r.suite && !test.Ended }) {
		return nil, errors.New("the suite has open tests")
	}
	r.suite.Ended = true
	return nil, nil
}

func (s *Server) startTest(r *request) (any, error) {
	name, err := decodeName(r)
	if err != nil {
		return nil, err
	}
	s.tests = append(s.tests, &Test{Name: name, suite: r.suite, holds: map[string]Node{}})
	return firstTest + len(s.tests) - 1, nil
}

// endTest removes the nodes that the test owns.
func (s *Server) endTest(r *request) (any, error) {
	result, err := decode[struct {
		Pass    bool
		Details string
	}](r)
	if err != nil {
		return nil, err
	}
	r.test.Ended, r.test.Pass, r.test.Details = true, result.Pass, result.Details
	for _, held := range r.test.holds {
		held.Running = held.running()
		r.test.Nodes = append(r.test.Nodes, held)
		if held.Lendings == 0 {
			held.remove()
		}
	}
	return nil, nil
}
