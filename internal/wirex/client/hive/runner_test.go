package hive_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/verdict"
	"assay/internal/wirex"
	"assay/internal/wirex/client/hive"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/fixture/fixturetest"
	"assay/internal/wirex/judge"
)

func TestRunnerOpensNoTestThatWillBeSkipped(t *testing.T) {
	sources, finish := hive.OnStandIn(t)
	const name = "transactions[fork_Shanghai]"
	entry, test := fixturetest.Entry(name), fixturetest.Generate(name)
	test.Blocks = append(test.Blocks, fixture.Block{RLP: []byte{0xff}, Exception: "BlockException.RLP_STRUCTURES_ENCODING"})
	entry.Generate = func() (*fixture.Test, error) { return test, nil }
	options, report := wirex.DefaultOptions(), new(verdict.Report)
	jobs := wirex.Jobs([]*fixture.Entry{entry}, sources, &options)
	require.NoError(t, wirex.RunJobs(t.Context(), jobs, &options, func(result *wirex.Result) error {
		data, err := result.Check.TestData()
		if data.Class != string(judge.Uncarriable) {
			t.Errorf("got %+v, want a skip", result.Check)
		}
		report.Checks = append(report.Checks, result.Check)
		return err
	}))
	results := finish(report)
	if _, found := results.Named(jobs[0].ID()); found || results.Started != 1 {
		t.Errorf("the test is in Hive: %t, with %d clients started", found, results.Started)
	}
}
