package kurtosis

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"assay/internal/launch"
	"assay/internal/pbs"
	"assay/internal/pbs/cbconfig"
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

// Preflight holds an args-file's configs against the programs that will read them.
func (p Probe) Preflight(ctx context.Context, args *cbconfig.ArgsFile) *PreflightReport {
	report := &PreflightReport{SchemaVersion: verdict.SchemaVersion, CommitBoost: checkSidecar(args)}
	report.Helix = p.checkHelix(ctx, args, report)
	var target pbs.Target
	target.Config, _ = cbconfig.Load(args.Path, true) // One that does not load has a finding.
	for _, finding := range []*Finding{&report.Helix, &report.CommitBoost} {
		finding.Detail, finding.Reason = quote(&target, finding.Detail), quote(&target, finding.Reason)
	}
	return report
}

func unfilled(key string, err error) Finding {
	if errors.Is(err, cbconfig.ErrUnknownHole) {
		return undecided(err.Error())
	}
	return failed(key, err.Error())
}

func checkSidecar(args *cbconfig.ArgsFile) Finding {
	const key = "commit_boost_config"
	config, err := args.SidecarConfig()
	if err != nil {
		return unfilled(key, err)
	}
	unknown, refusal := cbconfig.CheckLoad(config)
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

func (p Probe) checkHelix(ctx context.Context, args *cbconfig.ArgsFile, report *PreflightReport) Finding {
	config, err := args.HelixConfig()
	switch {
	case err != nil:
		return unfilled("helix_relay_config", err)
	case config == "" || args.HelixImage() == "":
		return undecided("a probe needs helix_relay_config and helix_relay_image in the args-file")
	}
	image, err := fetchImage(ctx, args.HelixImage(), p.Download)
	if err != nil {
		return undecided(err.Error())
	}
	report.ImageID, report.pinned = image.ID, image.pinned(args.HelixImage())
	return ClassifyHelix(p.startHelix(ctx, image.ID, config))
}

const (
	// devnetRelaySecret is the key that every relay of the ethereum-package signs with. It is public.
	devnetRelaySecret = "0x607a11b45a7219cc61a3d9c5fd08c7eebd602a6a19a977f8d3771d5711a550f2"
	// helixScript takes the config from a variable, as a Docker on another machine
	// or in a sandbox cannot mount a file of ours.
	helixScript = `printf %s "$HELIX_CONFIG" >/tmp/config.yaml && exec /app/helix-relay --config /tmp/config.yaml`
)

// startHelix gives what helix printed, and how its run ended. With no network
// it can only get as far as asking for the chain.
func (p Probe) startHelix(ctx context.Context, imageID, config string) ([]string, error) {
	name := "assay-preflight-" + strings.ToLower(rand.Text())
	args := []string{"run", "--rm", "--name", name, "--network", "none", "--entrypoint", "sh"}
	env := []string{"HELIX_CONFIG=" + config, "RELAY_KEY=" + devnetRelaySecret, "POSTGRES_PASSWORD=postgres", "ADMIN_TOKEN=admin_token", "GENESIS_TIME=1700000000"}
	for _, variable := range env {
		key, _, _ := strings.Cut(variable, "=")
		args = append(args, "--env", key)
	}
	dismiss, err := launch.UndoIfKilled("docker", "rm", "--force", name)
	if err != nil {
		return nil, err
	}
	defer dismiss()
	running, stop := context.WithCancel(ctx)
	defer stop()
	stdout := &startWatch{started: stop}
	cmd := exec.Command("docker", append(args, imageID, "-c", helixScript)...)
	cmd.Stdout, cmd.Env = stdout, append(os.Environ(), env...)
	var stderr []string
	err = execute(running, p.Timeout, cmd, &stderr)
	// A container outlives its client. This fails if it has ended by itself.
	_, _ = docker(context.WithoutCancel(ctx), commandTimeout, "rm", "--force", name)
	return slices.Concat(launch.Lines(stdout.text.String()), stderr), err
}

// startWatch keeps helix's log, and calls started once that shows a config read.
type startWatch struct {
	text    bytes.Buffer
	started func()
}

func (w *startWatch) Write(p []byte) (int, error) {
	if w.text.Write(p); pastConfig.Match(w.text.Bytes()) {
		w.started()
	}
	return len(p), nil
}

var (
	// notConfig are the crashes that come of being probed with no devnet around.
	notConfig = regexp.MustCompile(`NotPresent|should be set|environment variable|VarError|unable to find config file|RELAY_KEY|env signing key|` +
		`chain_info\.rs|HousekeeperTile|current_slot|unwrap\(\).*None`)
	badConfig  = regexp.MustCompile(`\bconfig\.rs:|missing field|unknown field|untagged|failed to parse config|did not match any variant`)
	pastConfig = regexp.MustCompile(`get_chain_info|failed fetching chain info|starting metrics server`)
	backticked = regexp.MustCompile("`([^`]+)`")
)

// ClassifyHelix judges what a probed helix printed. The error is how it ended.
func ClassifyHelix(log []string, ended error) Finding {
	cause, crashed := launch.RootCause(log)
	switch {
	case notConfig.MatchString(cause.Message):
		return undecided(cause.Message)
	case badConfig.MatchString(cause.Message):
		return failed(strings.Trim(backticked.FindString(cause.Message), "`"), cause.Message)
	case slices.ContainsFunc(log, pastConfig.MatchString):
		return Finding{Verdict: Pass}
	case crashed:
		return undecided(cause.Message)
	case ended != nil:
		return undecided(fmt.Sprint("helix did not show that it read its config: ", ended))
	default:
		return undecided("helix ended, and did not show that it read its config")
	}
}
