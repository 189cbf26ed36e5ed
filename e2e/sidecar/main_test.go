// Package sidecar_test qualifies sidecars as users do: a correct one, the same
// with each of many bugs, and real ones with their users' configs.
package sidecar_test

import (
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"assay/e2e/e2etest"
	"assay/internal/launch"
	"assay/internal/testenv"
)

func TestMain(m *testing.M) {
	e2etest.Main(m, map[string]func(){"reference": referenceSidecar})
}

func referenceProfile() string {
	return filepath.Join(testenv.Root(), "e2e", "sidecar", "testdata", "reference.yaml")
}

func TestScripts(t *testing.T) {
	if testing.Short() {
		t.Skip("they run slots in real time")
	}
	testscript.Run(t, testscript.Params{Dir: "testdata", RequireExplicitExec: true, Setup: func(e *testscript.Env) error {
		port, err := launch.FreePort()
		e.Setenv("PORT", strconv.Itoa(port))
		e.Setenv("PROFILE", referenceProfile())
		return err
	}})
}
