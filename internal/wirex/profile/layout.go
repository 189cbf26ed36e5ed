package profile

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"assay/internal/launch"
	"assay/internal/wirex/fixture"
)

// The names that assay itself uses in an instance's folder.
const (
	dataName    = "data"
	genesisName = "genesis.json"
	secretName  = "jwt.hex"
)

// Vars are what a client's templates can use.
type Vars struct {
	launch.Vars
	DataDir, Genesis, JWTSecret string
	ChainID                     uint64
	// SyncLoopMillis is zero if the client's own sync timer is to be left alone.
	SyncLoopMillis uint
	// SnapSync, SnapServe and Restart are the features that the test needs.
	SnapSync, SnapServe, Restart bool
}

// Layout is a client that is ready to be started, in its folder.
type Layout struct {
	*launch.Layout
	Vars               Vars
	Secret             [32]byte
	EngineURL, HTTPURL string
}

// FileNames lists the files that LayOut writes.
func (p *Profile) FileNames() []string {
	return append(slices.Sorted(maps.Keys(p.Files)), genesisName, secretName)
}

// LayOut writes all that the client reads into a folder.
func (p *Profile) LayOut(dir string, genesis *fixture.Genesis, features Features, syncLoopMillis uint) (_ *Layout, err error) {
	layout := &Layout{Vars: Vars{
		Vars: launch.Vars{Dir: dir}, ChainID: genesis.Rules.ChainID, SyncLoopMillis: syncLoopMillis,
		DataDir: filepath.Join(dir, dataName), Genesis: filepath.Join(dir, genesisName), JWTSecret: filepath.Join(dir, secretName),
		SnapSync: features.Has(SnapSync), SnapServe: features.Has(SnapServe), Restart: features.Has(Restart),
	}}
	vars := &layout.Vars
	if err := os.MkdirAll(vars.DataDir, 0o700); err != nil {
		return nil, err
	}
	if layout.Layout, err = p.Profile.LayOut(vars); err != nil {
		return nil, err
	}
	layout.EngineURL = fmt.Sprintf("http://127.0.0.1:%d", vars.Ports["engine"])
	layout.HTTPURL = fmt.Sprintf("http://127.0.0.1:%d", vars.Ports["http"])
	if p.PrivateNetwork {
		layout.Forwarded = []int{vars.Ports["p2p"], vars.Ports["engine"], vars.Ports["http"]}
	}
	_, _ = rand.Read(layout.Secret[:]) // It never fails.
	if err := os.WriteFile(vars.JWTSecret, hex.AppendEncode(nil, layout.Secret[:]), 0o600); err != nil {
		return nil, err
	}
	file, err := os.Create(vars.Genesis)
	if err != nil {
		return nil, err
	}
	return layout, errors.Join(p.Genesis.Write(file, genesis), file.Close())
}

// Check finds a profile's mistakes, and fills in the name that an extension inherits.
func (p *Profile) Check() error {
	p.HiveName = cmp.Or(p.HiveName, p.Name)
	var vars Vars
	for _, set := range []*Vars{&vars, {SnapSync: true, SnapServe: true, Restart: true}} {
		if _, err := p.Profile.LayOut(set); err != nil {
			return err
		}
	}
	for _, name := range []string{"p2p", "engine", "http"} {
		if vars.Ports[name] == 0 {
			return fmt.Errorf(`the client is never told its %s port: use {{.Port %q}}`, name, name)
		}
	}
	for _, name := range []string{dataName, genesisName, secretName} {
		if _, taken := p.Files[name]; taken {
			return fmt.Errorf("the file name %q is one that assay uses itself", name)
		}
	}
	if pattern := p.Quirks.RefusalLog; pattern != nil && pattern.NumSubexp() == 0 {
		return errors.New(`"refusal_log" needs a group, for the reason`)
	}
	return p.Genesis.check()
}
