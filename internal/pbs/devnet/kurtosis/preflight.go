package kurtosis

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"assay/internal/pbs/commitboost"
	"assay/internal/pbs/verify"
	"assay/internal/verdict"
)

// Answer is whether a program takes its config.
type Answer string

const (
	Pass         Answer = "pass"
	Fail         Answer = "fail"
	Inconclusive Answer = "inconclusive"
)

// Finding is an Answer with its grounds: Field and Detail for a fail, and
// Reason for one that is inconclusive.
type Finding struct {
	Verdict  Answer   `json:"verdict"`
	Field    string   `json:"field,omitzero"`
	Detail   string   `json:"detail,omitzero"`
	Reason   string   `json:"reason,omitzero"`
	Warnings []string `json:"warnings,omitzero"`
}

func (f Finding) String() string {
	text := string(f.Verdict)
	if f.Verdict == Fail {
		text += " on " + f.Field
	}
	if grounds := f.Detail + f.Reason; grounds != "" {
		text += ": " + grounds
	}
	return strings.Join(append([]string{text}, f.Warnings...), "; ")
}

func failed(field, detail string) Finding {
	return Finding{Verdict: Fail, Field: cmp.Or(field, "unknown"), Detail: detail}
}

func undecided(reason string) Finding { return Finding{Verdict: Inconclusive, Reason: reason} }

// PreflightReport is whether the two embedded configs would load.
type PreflightReport struct {
	SchemaVersion int     `json:"schema_version"`
	Helix         Finding `json:"helix"`
	CommitBoost   Finding `json:"commit_boost"`
	// ImageID is the helix that was probed.
	ImageID string `json:"helix_image_id,omitzero"`

	// pinned names that image for a launch.
	pinned string
}

// Has says whether either config got this answer.
func (r *PreflightReport) Has(answer Answer) bool {
	return r.Helix.Verdict == answer || r.CommitBoost.Verdict == answer
}

// Lines are the findings as text.
func (r *PreflightReport) Lines() []string {
	return []string{"helix: " + r.Helix.String(), "commit-boost: " + r.CommitBoost.String()}
}

// Probe is how helix is tried.
type Probe struct {
	Download Download
	// Timeout is how long helix has to show that it read its config.
	Timeout time.Duration
}

// Preflight checks whether helix and Commit-Boost would accept an args-file's configs.
func (p Probe) Preflight(ctx context.Context, args *commitboost.ArgsFile) *PreflightReport {
	report := &PreflightReport{SchemaVersion: verdict.SchemaVersion, CommitBoost: checkSidecar(args)}
	report.Helix = p.checkHelix(ctx, args, report)
	var target verify.Target
	target.Config, _ = commitboost.LoadConfig(args.Path, true) // One that does not load has a finding.
	for _, finding := range []*Finding{&report.Helix, &report.CommitBoost} {
		finding.Detail, finding.Reason = target.Quote(finding.Detail), target.Quote(finding.Reason)
	}
	return report
}

func unfilled(key string, err error) Finding {
	if errors.Is(err, commitboost.ErrUnknownHole) {
		return undecided(err.Error())
	}
	return failed(key, err.Error())
}

func checkSidecar(args *commitboost.ArgsFile) Finding {
	const key = "commit_boost_config"
	config, err := args.SidecarConfig()
	if err != nil {
		return unfilled(key, err)
	}
	unknown, refusal := commitboost.CheckLoad(config)
	if refusal != nil {
		return failed(cmp.Or(refusal.Field, key), refusal.Reason)
	}
	finding := Finding{Verdict: Pass}
	for _, key := range unknown {
		warning := key.Key + " would be ignored"
		if key.Meant != "" {
			warning += " (did you mean " + key.Meant + "?)"
		}
		finding.Warnings = append(finding.Warnings, warning)
	}
	return finding
}
