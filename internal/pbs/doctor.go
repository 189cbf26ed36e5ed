package pbs

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"assay/internal/each"
	"assay/internal/output"
	"assay/internal/pbs/devnet/kurtosis"
	"assay/internal/verdict"
)

// Mode is a group of commands, and what they need beyond assay itself.
type Mode struct {
	Name     string `json:"name"`
	Commands string `json:"commands"`
	Needs    []need `json:"needs"`
	Ready    bool   `json:"ready"`
}

type need string

const (
	needDocker   need = "docker"
	needKurtosis need = "kurtosis"
	needPackage  need = "package"
	needImage    need = "image"
	needMemory   need = "memory"
)

// Modes are those that Doctor knows.
var Modes = []Mode{
	{Name: "wirex", Commands: "wirex on the embedded client"},
	{Name: "local", Commands: "run on the local rig, relay"},
	{Name: "verify", Commands: "verify by URLs, diff, merge"},
	{Name: "generate", Commands: "generate, scenario"},
	{Name: "preflight", Commands: "preflight", Needs: []need{needDocker}},
	{Name: "enclave", Commands: "verify --enclave, triage", Needs: []need{needKurtosis}},
	{Name: "kurtosis", Commands: "run --backend kurtosis", Needs: []need{needKurtosis, needDocker, needPackage, needImage, needMemory}},
}

type needStatus string

const (
	statusMet needStatus = "ok"
	// statusDoubtful is for what a run may do without, or be given by a flag.
	statusDoubtful needStatus = "warn"
	statusMissing  needStatus = "missing"
)

type needResult struct {
	Need   need       `json:"name"`
	Status needStatus `json:"status"`
	Detail string     `json:"detail"`
	Remedy string     `json:"remedy,omitzero"`
}

type doctorReport struct {
	SchemaVersion int          `json:"schema_version"`
	Modes         []Mode       `json:"modes"`
	Needs         []needResult `json:"needs"`
}

// DoctorConfig is what assay doctor is asked to do.
type DoctorConfig struct {
	output.Console
	Package
	// Modes is empty for all of them.
	Modes []string
}

// Doctor prints what each mode needs, and what of that is missing here.
func Doctor(ctx context.Context, c *DoctorConfig) error {
	report := doctorReport{SchemaVersion: verdict.SchemaVersion}
	statuses := map[need]needStatus{}
	for _, mode := range Modes {
		if len(c.Modes) > 0 && !slices.Contains(c.Modes, mode.Name) {
			continue
		}
		for _, needed := range mode.Needs {
			if statuses[needed] == "" {
				found := c.examine(ctx, needed)
				report.Needs, statuses[needed] = append(report.Needs, found), found.Status
			}
		}
		mode.Ready = !slices.ContainsFunc(mode.Needs, func(n need) bool { return statuses[n] == statusMissing })
		report.Modes = append(report.Modes, mode)
	}
	if ctx.Err() != nil {
		return errInterrupted
	}
	if err := output.Findings(c.Console, report, report.lines()); err != nil {
		return err
	}
	// Docker and Kurtosis are optional, so only a mode that was asked for can fail.
	if len(c.Modes) > 0 && slices.ContainsFunc(report.Modes, func(m Mode) bool { return !m.Ready }) {
		return verdict.Exit(verdict.ExitFail)
	}
	return nil
}

func (r *doctorReport) lines() []string {
	const columns = "%-8s %-10s %s"
	var lines []string
	for _, mode := range r.Modes {
		status := "blocked"
		if mode.Ready {
			status = "ready"
		}
		needs := each.Join(mode.Needs, ", ", func(n need) string { return string(n) })
		lines = append(lines, fmt.Sprintf(columns, status, mode.Name, mode.Commands+": needs "+cmp.Or(needs, "nothing")))
	}
	lines = append(lines, "")
	for _, found := range r.Needs {
		lines = append(lines, fmt.Sprintf(columns, found.Status, found.Need, found.Detail))
		if found.Remedy != "" {
			lines = append(lines, fmt.Sprintf(columns, "", "", found.Remedy))
		}
	}
	return lines
}

func (c *DoctorConfig) examine(ctx context.Context, needed need) needResult {
	var detail, remedy string
	var err error
	unmet := statusDoubtful
	switch needed {
	case needDocker:
		detail, err = kurtosis.DockerVersion(ctx)
		unmet, remedy = statusMissing, "Install Docker (docs.docker.com/get-docker), start it, and let this user reach it."
	case needKurtosis:
		remedy = "Install Kurtosis " + kurtosis.KnownVersion + " (docs.kurtosis.com/install)."
		if detail, err = kurtosis.Version(ctx); err != nil {
			unmet = statusMissing
		} else if detail != kurtosis.KnownVersion {
			err = fmt.Errorf("version %s, and assay reads the output of %s", detail, kurtosis.KnownVersion)
		}
	case needPackage:
		detail, err = c.find()
	case needImage:
		detail, err = c.sidecarImage(ctx)
		remedy = "Unless it can be pulled, build it from a checkout of Commit-Boost, or name another as MEV_BOOST_IMAGE in .env."
	case needMemory:
		detail, err = kurtosis.CheckMemory(ctx, 1)
		remedy = "Stop other programs, or use a larger machine."
	}
	if err != nil {
		return needResult{needed, unmet, err.Error(), remedy}
	}
	return needResult{Need: needed, Status: statusMet, Detail: detail}
}

func (c *DoctorConfig) sidecarImage(ctx context.Context) (string, error) {
	images, err := c.images()
	if err != nil {
		return "", err
	}
	image, err := kurtosis.FindImage(ctx, images.Sidecar)
	if err != nil {
		return "", fmt.Errorf("%s was not found: %w", images.Sidecar, err)
	}
	return images.Sidecar + " is " + image.ID, nil
}
