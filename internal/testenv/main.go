package testenv

import (
	"flag"
	"os"
	"testing"
)

// Main runs a package's tests with property tests on a fixed seed, so that a
// run is repeatable. -rapid.seed picks another.
func Main(m *testing.M) {
	if seed := flag.Lookup("rapid.seed"); seed != nil {
		_ = seed.Value.Set("1") // It is a number.
		_ = flag.Set("rapid.nofailfile", "true")
	}
	os.Exit(m.Run())
}
