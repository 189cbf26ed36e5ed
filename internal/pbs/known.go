package pbs

import (
	"assay/internal/expect"
	"assay/internal/pbs/devnet/scenario"
	"assay/internal/pbs/evidence"
	"assay/internal/verdict"
)

// KnownFailures is the list that --expect names.
type KnownFailures struct {
	File string
	list *expect.List
}

func (k *KnownFailures) load() (err error) {
	if k.File != "" {
		k.list, err = expect.Load(k.File, expect.Vocabulary{})
	}
	return err
}

// excuse turns the known failures of a judged report into warnings, and concludes it again.
func (k *KnownFailures) excuse(report *verdict.Report, bundle *evidence.Bundle) {
	if k.list == nil {
		return
	}
	sidecar := evidence.CommitBoost
	if bundle.Rig != nil && bundle.Rig.Sidecar != nil {
		sidecar = bundle.Rig.Sidecar.Name
	}
	k.list.ApplyToPipeline(report, sidecar, scenario.MeantToFail(bundle.Expects))
	if report.Conclude(); bundle.Expects != nil {
		report.Scenario = new(scenario.Judge(report, bundle))
	}
}
