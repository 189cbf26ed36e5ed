package hivetest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	json "github.com/go-json-experiment/json/v1"
)

// startLimit is Hive's default for a client to open its port.
const startLimit = 3 * time.Minute

func (s *Server) startNode(r *request) (any, error) {
	s.mu.Unlock()
	started, err := s.bootNode(r.Request)
	s.mu.Lock()
	if started == nil {
		return nil, err
	}
	// A failed node is kept too, for its log.
	s.nodes = append(s.nodes, started)
	r.test.holds[started.ID] = Node{node: started}
	if err != nil {
		return nil, fmt.Errorf("client did not start: %w", err)
	}
	return struct {
		ID string `json:"id"`
		IP string `json:"ip"`
	}{started.ID, started.ip.String()}, nil
}

// bootNode gives no node if the request is refused.
func (s *Server) bootNode(r *http.Request) (*node, error) {
	var config struct {
		Client      string
		Networks    []string
		Environment map[string]string
	}
	if err := json.Unmarshal([]byte(r.FormValue("config")), &config); err != nil {
		return nil, badRequest("the config field is missing or invalid: %v", err)
	}
	i := slices.IndexFunc(s.config.Clients, func(offered Client) bool { return offered.Name == config.Client })
	if i < 0 {
		return nil, badRequest("unknown client %q", config.Client)
	}
	if len(config.Networks) > 0 {
		return nil, badRequest("unknown network %q", config.Networks[0])
	}
	variables := map[string]string{"HIVE_LOGLEVEL": "3"}
	for name, value := range config.Environment {
		if strings.HasPrefix(name, "HIVE_") {
			variables[name] = value
		}
	}
	maps.Copy(variables, s.config.Clients[i].Overrides)
	livePort, err := strconv.ParseUint(cmp.Or(variables["HIVE_CHECK_LIVE_PORT"], "8545"), 10, 16)
	if err != nil {
		return nil, badRequest("HIVE_CHECK_LIVE_PORT: %v", err)
	}
	ip, err := freeAddress()
	if err != nil {
		return nil, err
	}
	id := fmt.Sprintf("%08x", rand.Uint32())
	started := &node{ID: id, Client: config.Client, Variables: variables, dir: filepath.Join(s.dir, id), ip: ip}
	return started, s.boot(started, r, uint16(livePort))
}

// lendNode has Hive's trap: a test that lends to itself stops being the owner.
func (s *Server) lendNode(r *request) (any, error) {
	borrower := byID(s.tests, r.PathValue("target"), firstTest)
	if borrower == nil || borrower.suite != r.test.suite {
		return nil, badRequest("test %q is not in the suite", r.PathValue("target"))
	}
	if borrower.Ended {
		return nil, errors.New("no such test case")
	}
	borrower.holds[r.node.ID] = Node{node: r.node, Lendings: borrower.holds[r.node.ID].Lendings + 1}
	r.test.Context = true
	s.mostBorrowing = max(s.mostBorrowing, s.countBorrowing())
	return nil, nil
}

func (s *Server) countBorrowing() (count int) {
	borrowed := func(held Node) bool { return held.Lendings > 0 && held.running() }
	for _, test := range s.tests {
		if !test.Ended && slices.ContainsFunc(slices.Collect(maps.Values(test.holds)), borrowed) {
			count++
		}
	}
	return count
}

func (s *Server) runScript(r *request) (any, error) {
	script, err := decode[struct{ Command []string }](r)
	switch {
	case err != nil:
		return nil, err
	case len(script.Command) == 0 || strings.Contains(script.Command[0], "/"):
		return nil, badRequest("the command must start with the bare name of a script")
	case !r.node.running():
		return nil, errors.New("the container is not running")
	}
	s.mu.Unlock()
	defer s.mu.Lock()
	return r.node.runScript(r.Context(), script.Command[0]), nil
}
