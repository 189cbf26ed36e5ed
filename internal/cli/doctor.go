package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"assay/internal/output"
	"assay/internal/pbs/kurtosis"
	"assay/internal/verdict"
)

// purpose is some commands, and what they take beyond assay itself.
type purpose struct {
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

var modes = []purpose{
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

type examined struct {
	Need   need       `json:"name"`
	Status needStatus `json:"status"`
	Detail string     `json:"detail"`
	Remedy string     `json:"remedy,omitzero"`
}

type doctorReport struct {
	SchemaVersion int        `json:"schema_version"`
	Modes         []purpose  `json:"modes"`
	Needs         []examined `json:"needs"`
}

type doctorFlags struct {
	packageFlags
	locator string
	json    bool
}

func newDoctor() *cobra.Command {
	var flags doctorFlags
	var names []string
	for _, mode := range modes {
		names = append(names, mode.Name)
	}
	cmd := &cobra.Command{
		Use:       "doctor [" + strings.Join(names, "|") + "]...",
		Short:     "Say what each mode needs, what is missing here, and how to get it",
		ValidArgs: names,
		Args:      cobra.OnlyValidArgs,
		RunE:      func(cmd *cobra.Command, asked []string) error { return runDoctor(cmd, &flags, asked) },
	}
	cmd.Flags().BoolVar(&flags.json, "json", false, "give the findings as JSON")
	addPackageFlag(cmd, &flags.locator)
	flags.addTo(cmd)
	return cmd
}

func runDoctor(cmd *cobra.Command, flags *doctorFlags, asked []string) error {
	report := doctorReport{SchemaVersion: verdict.SchemaVersion}
	statuses := map[need]needStatus{}
	for _, mode := range modes {
		if len(asked) > 0 && !slices.Contains(asked, mode.Name) {
			continue
		}
		for _, needed := range mode.Needs {
			if statuses[needed] == "" {
				found := flags.examine(cmd.Context(), needed)
				report.Needs, statuses[needed] = append(report.Needs, found), found.Status
			}
		}
		mode.Ready = !slices.ContainsFunc(mode.Needs, func(n need) bool { return statuses[n] == statusMissing })
		report.Modes = append(report.Modes, mode)
	}
	if cmd.Context().Err() != nil {
		return errInterrupted
	}
	if err := output.Findings(consoleFor(flags.json), report, report.lines()); err != nil {
		return err
	}
	if slices.ContainsFunc(report.Modes, func(m purpose) bool { return !m.Ready }) {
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
		var needs []string
		for _, needed := range mode.Needs {
			needs = append(needs, string(needed))
		}
		lines = append(lines, fmt.Sprintf(columns, status, mode.Name, mode.Commands+": needs "+cmp.Or(strings.Join(needs, ", "), "nothing")))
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

func (f *doctorFlags) examine(ctx context.Context, needed need) examined {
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
		detail, err = kurtosis.FindPackage(cmp.Or(f.locator, f.target.Package()))
	case needImage:
		detail, err = f.sidecarImage(ctx)
		remedy = "Unless it can be pulled, build it from a checkout of Commit-Boost, or name another as MEV_BOOST_IMAGE in .env."
	case needMemory:
		detail, err = kurtosis.CheckMemory(ctx, 1)
		remedy = "Stop other programs, or use a larger machine."
	}
	if err != nil {
		return examined{needed, unmet, err.Error(), remedy}
	}
	return examined{Need: needed, Status: statusMet, Detail: detail}
}

func (f *doctorFlags) sidecarImage(ctx context.Context) (string, error) {
	images, err := f.images()
	if err != nil {
		return "", err
	}
	id, err := kurtosis.ImageID(ctx, images.Sidecar)
	if err != nil {
		return "", fmt.Errorf("%s was not found: %w", images.Sidecar, err)
	}
	return images.Sidecar + " is " + id, nil
}
