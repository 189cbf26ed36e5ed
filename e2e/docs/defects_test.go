package docs_test

import (
	"testing"

	"assay/internal/testenv"
)

func realReth(t *testing.T, d *desk) {
	t.Helper()
	d.link(t, testenv.Program(t, "reth"), "bin/reth", "target/release/reth")
}

func realErigon(t *testing.T, d *desk) {
	t.Helper()
	d.link(t, testenv.Program(t, "erigon"), "bin/erigon")
}

func wholeCorpus(t *testing.T, d *desk) {
	t.Helper()
	if testing.Short() {
		t.Skip("it reads a corpus")
	}
	d.link(t, testenv.Shared(t, "corpus/blockchain.tar.gz"), "fixtures.tar.gz")
}

// defect is a command that must fail as its page says.
func defect(arguments, prints string, program need, needs ...need) row {
	return row{line: "assay wirex " + arguments, program: program, needs: needs, exit: 1, prints: prints}
}
