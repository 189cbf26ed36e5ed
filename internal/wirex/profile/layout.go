package profile

import (
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"assay/internal/wirex/fixture"
)

// The names that assay itself uses in an instance's folder.
const (
	dataName    = "data"
	genesisName = "genesis.json"
	secretName  = "jwt.hex"
)

var dialledPorts = []string{"p2p", "engine", "http"}

// Vars are what a profile's templates can use.
type Vars struct {
	// Dir is the instance's folder and working directory. It holds the
	// profile's files, and the three paths that follow.
	Dir, DataDir, Genesis, JWTSecret string
	ChainID                          uint64
	// SyncLoopMillis is zero if the client's own sync timer is to be left alone.
	SyncLoopMillis uint

	ports   map[string]int
	newPort func() (int, error)
}

// Port is a free port, the same for the same name. assay dials those named
// p2p, engine and http.
func (v *Vars) Port(name string) (port int, err error) {
	if v.ports[name] == 0 {
		v.ports[name], err = v.newPort()
	}
	return v.ports[name], err
}

// Setup says where and how to lay a client out.
type Setup struct {
	Dir            string
	Secret         [32]byte
	SyncLoopMillis uint
	NewPort        func() (int, error)
}

// Layout is a client that is ready to be started, in its folder.
type Layout struct {
	Init, Run []string
	// Env has the form NAME=value.
	Env                []string
	P2PPort            int
	EngineURL, HTTPURL string
	JWTSecret          string
	// Ports are the three that assay dials.
	Ports []int
	files map[string]string
}

// LayOut writes all that the client reads into the set-up's folder.
func (p *Profile) LayOut(setup Setup, genesis *fixture.Genesis) (*Layout, error) {
	vars := &Vars{
		Dir:            setup.Dir,
		DataDir:        filepath.Join(setup.Dir, dataName),
		Genesis:        filepath.Join(setup.Dir, genesisName),
		JWTSecret:      filepath.Join(setup.Dir, secretName),
		ChainID:        genesis.Rules.ChainID,
		SyncLoopMillis: setup.SyncLoopMillis,
		newPort:        setup.NewPort,
	}
	layout, err := p.expand(vars)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(vars.DataDir, 0o700); err != nil {
		return nil, err
	}
	layout.files[secretName] = hex.EncodeToString(setup.Secret[:])
	for name, text := range layout.files {
		if err := os.WriteFile(filepath.Join(setup.Dir, name), []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	file, err := os.Create(vars.Genesis)
	if err != nil {
		return nil, err
	}
	return layout, errors.Join(p.Genesis.Write(file, genesis), file.Close())
}

func (p *Profile) expand(vars *Vars) (*Layout, error) {
	vars.ports = map[string]int{}
	var failure error
	fill := func(text string) string {
		if !strings.Contains(text, "{{") || failure != nil {
			return text
		}
		var filled strings.Builder
		parsed, err := template.New("").Parse(text)
		if err == nil {
			err = parsed.Execute(&filled, vars)
		}
		if err != nil {
			failure = fmt.Errorf("in %q: %w", text, err)
		}
		return filled.String()
	}
	// A template that gives nothing is no argument, so that a flag can be conditional.
	fillArguments := func(templates []string) (arguments []string) {
		for _, text := range templates {
			if filled := fill(text); filled != "" || text == "" {
				arguments = append(arguments, filled)
			}
		}
		return arguments
	}
	layout := &Layout{Init: fillArguments(p.Init), Run: fillArguments(p.Run), JWTSecret: vars.JWTSecret, files: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		layout.Env = append(layout.Env, name+"="+fill(p.Env[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(p.Files)) {
		layout.files[name] = fill(p.Files[name])
	}
	for _, name := range dialledPorts {
		layout.Ports = append(layout.Ports, vars.ports[name])
	}
	layout.P2PPort = vars.ports["p2p"]
	layout.EngineURL = fmt.Sprintf("http://127.0.0.1:%d", vars.ports["engine"])
	layout.HTTPURL = fmt.Sprintf("http://127.0.0.1:%d", vars.ports["http"])
	return layout, failure
}

// check finds a profile's mistakes before any client is started.
func (p *Profile) check() error {
	vars := &Vars{newPort: func() (int, error) { return 1, nil }}
	if _, err := p.expand(vars); err != nil {
		return err
	}
	for _, name := range dialledPorts {
		if vars.ports[name] == 0 {
			return fmt.Errorf(`the client is never told its %s port: use {{.Port %q}}`, name, name)
		}
	}
	for name := range p.Files {
		if !validName.MatchString(name) {
			return fmt.Errorf("file %q must be a plain name", name)
		}
		if slices.Contains([]string{".", "..", dataName, genesisName, secretName}, name) {
			return fmt.Errorf("the file name %q is taken", name)
		}
	}
	if pattern := p.Quirks.RefusalLog; pattern != nil && pattern.NumSubexp() == 0 {
		return errors.New(`"refusal_log" needs a group, for the reason`)
	}
	return p.Genesis.check()
}
