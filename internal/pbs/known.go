package pbs

import (
	"strings"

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
	k.list.ApplyToPipeline(report, sidecarName(bundle), scenario.MeantToFail(bundle.Expects))
	if report.Conclude(); bundle.Expects != nil {
		report.Scenario = new(scenario.Judge(report, bundle))
	}
}

// sidecarName is what the "client" of a known failure is compared with.
func sidecarName(bundle *evidence.Bundle) string {
	switch {
	case bundle.Suite != nil:
		name, _, _ := strings.Cut(bundle.Suite.Sidecar, " ")
		return name
	case bundle.Rig != nil && bundle.Rig.Sidecar != nil:
		return bundle.Rig.Sidecar.Name
	default:
		return evidence.CommitBoost
	}
}
