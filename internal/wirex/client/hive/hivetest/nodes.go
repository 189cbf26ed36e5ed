package hivetest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	json "github.com/go-json-experiment/json/v1"
)

// startLimit is Hive's default for a client to open its port.
const startLimit = 3 * time.Minute

// holding is one test's hold on a node.
type holding struct {
	node *node
	// lendings is zero for the owner, which alone can stop the node.
	lendings int
}

func (h *holding) stop() {
	if h.lendings == 0 {
		h.node.remove()
	}
}

func (h *holding) describe() Node {
	return Node{ID: h.node.id, Client: h.node.client, Running: h.node.running(), Lendings: h.lendings, Variables: h.node.variables}
}

func (s *Server) startNode(r *http.Request) (any, error) {
	s.mu.Lock()
	test, err := s.openTest(r)
	s.mu.Unlock()
	if err != nil {
		return nil, err
	}
	if err := r.ParseMultipartForm(8 << 20); err != nil {
		return nil, badRequest("the request is no multipart form: %v", err)
	}
	name, variables, err := s.nodeConfig(r.Form.Get("config"))
	if err != nil {
		return nil, err
	}
	livePort, err := strconv.ParseUint(cmp.Or(variables["HIVE_CHECK_LIVE_PORT"], "8545"), 10, 16)
	if err != nil {
		return nil, badRequest("HIVE_CHECK_LIVE_PORT: %v", err)
	}
	started, err := s.host.newNode(name, variables)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), startLimit)
	defer cancel()
	err = started.boot(ctx, r.MultipartForm, uint16(livePort))

	s.mu.Lock()
	defer s.mu.Unlock()
	// A failed node is kept too, for its log.
	s.nodes = append(s.nodes, started)
	test.holds[started.id] = &holding{node: started}
	if err != nil {
		return nil, fmt.Errorf("client did not start: %w", err)
	}
	return struct {
		ID string `json:"id"`
		IP string `json:"ip"`
	}{started.id, started.ip.String()}, nil
}

func (s *Server) nodeConfig(text string) (string, map[string]string, error) {
	var config struct {
		Client      string
		Networks    []string
		Environment map[string]string
	}
	if err := json.Unmarshal([]byte(text), &config); err != nil {
		return "", nil, badRequest("the config field is missing or invalid: %v", err)
	}
	i := slices.IndexFunc(s.config.Clients, func(offered Client) bool { return offered.Name == config.Client })
	if i < 0 {
		return "", nil, badRequest("unknown client %q", config.Client)
	}
	if len(config.Networks) > 0 {
		return "", nil, badRequest("unknown network %q", config.Networks[0])
	}
	variables := map[string]string{"HIVE_LOGLEVEL": "3"}
	for name, value := range config.Environment {
		if strings.HasPrefix(name, "HIVE_") {
			variables[name] = value
		}
	}
	maps.Copy(variables, s.config.Clients[i].Overrides)
	return config.Client, variables, nil
}

func (s *Server) heldNode(r *http.Request) (*Test, *holding, error) {
	test, err := s.openTest(r)
	if err != nil {
		return nil, nil, err
	}
	held := test.holds[r.PathValue("node")]
	if held == nil {
		return nil, nil, refusal{errors.New("no such node"), http.StatusNotFound}
	}
	return test, held, nil
}

func (s *Server) stopNode(r *http.Request) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, held, err := s.heldNode(r)
	if err == nil {
		held.stop()
	}
	return nil, err
}

// lendNode has Hive's trap: a test that lends to itself stops being the owner.
func (s *Server) lendNode(r *http.Request) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	lender, held, err := s.heldNode(r)
	if err != nil {
		return nil, err
	}
	borrower := s.findTest(r.PathValue("target"))
	if borrower == nil || borrower.suite != lender.suite {
		return nil, badRequest("test %q is not in the suite", r.PathValue("target"))
	}
	if borrower.Ended {
		return nil, errors.New("no such test case")
	}
	before := cmp.Or(borrower.holds[held.node.id], new(holding))
	borrower.holds[held.node.id] = &holding{node: held.node, lendings: before.lendings + 1}
	lender.Context = true
	s.mostBorrowing = max(s.mostBorrowing, s.countBorrowing())
	return nil, nil
}

func (s *Server) countBorrowing() (count int) {
	borrowed := func(held *holding) bool { return held.lendings > 0 && held.node.running() }
	for _, test := range s.tests {
		if !test.Ended && slices.ContainsFunc(slices.Collect(maps.Values(test.holds)), borrowed) {
			count++
		}
	}
	return count
}

func (s *Server) runScript(r *http.Request) (any, error) {
	s.mu.Lock()
	_, held, err := s.heldNode(r)
	s.mu.Unlock()
	if err != nil {
		return nil, err
	}
	request, err := decode[struct{ Command []string }](r)
	switch {
	case err != nil:
		return nil, err
	case len(request.Command) == 0 || strings.Contains(request.Command[0], "/"):
		return nil, badRequest("the command must start with the bare name of a script")
	case !held.node.running():
		return nil, errors.New("the container is not running")
	}
	return held.node.runScript(r.Context(), request.Command[0]), nil
}
