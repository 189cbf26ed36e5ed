package pbs

import (
	"slices"
	"strings"

	"assay/internal/each"
	"assay/internal/expect"
	"assay/internal/pbs/conformance"
	"assay/internal/pbs/devnet/scenario"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/verify/checks"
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
	k.list.ApplyToPipeline(report, sidecarName(bundle), scenario.MeantToFail(bundle.Expects), leftOut(report, bundle))
	if report.Conclude(); bundle.Expects != nil {
		report.Scenario = new(scenario.Judge(report, bundle))
	}
}

// leftOut are the checks of a sidecar's default run that this run of it lacks, as with --case.
func leftOut(report *verdict.Report, bundle *evidence.Bundle) []string {
	if bundle.Suite == nil && (bundle.Rig == nil || bundle.Rig.Sidecar == nil) {
		return nil
	}
	ids := append(each.Map(conformance.Cases, func(c *conformance.Case) string { return c.ID }), conformance.SurvivalID)
	if bundle.Window == nil {
		ids = append(ids, each.Map(checks.Catalog, func(e checks.Entry) string { return e.ID })...)
	}
	return slices.DeleteFunc(ids, func(id string) bool {
		return slices.ContainsFunc(report.Checks, func(c verdict.Check) bool { return c.ID == id })
	})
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
