package kurtosis

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"assay/internal/launch"
	"assay/internal/pbs/commitboost"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/verify"
	"assay/internal/verdict"
)

// Launcher takes an args-file from preflight to tear-down.
type Launcher struct {
	Probe
	// Package is what FindPackage gave.
	Package       string
	LaunchTimeout time.Duration
	// Keep leaves the enclave standing. Replace removes one that has its name.
	Keep, Replace bool
	// SkipPreflight is for a Commit-Boost that is newer than our rules.
	SkipPreflight bool
	// Trace reports every request to the listener.
	Trace bool
	// Scratch is a folder that is gone when assay is.
	Scratch string
}

// devnet is one run of a Launcher.
type devnet struct {
	*Launcher
	enclave Enclave
	args    *commitboost.ArgsFile
	plan    *verify.Plan
	target  *verify.Target
	bundle  *evidence.Bundle
	// ours is set once there is an enclave that this run created.
	ours bool
	// guard is set once a kill would remove the enclave.
	guard *launch.Guard
}

// Run gives the evidence of a run, however far it got. The error is an enclave
// that could not be removed.
func (l *Launcher) Run(ctx context.Context, enclave Enclave, args *commitboost.ArgsFile, plan *verify.Plan) (*evidence.Bundle, error) {
	d := &devnet{Launcher: l, enclave: enclave, args: args, plan: plan, target: &verify.Target{Enclave: string(enclave), Module: DevnetModule}}
	defer d.target.Close()
	leftOver := d.run(ctx)
	// Not deferred: after a panic, the guard is what removes the enclave.
	if d.guard != nil {
		d.guard.Dismiss()
	}
	return d.bundle, leftOver
}

func (d *devnet) run(ctx context.Context) (err error) {
	d.target.Config, err = commitboost.LoadConfig(d.args.Path, true)
	d.bundle = verify.NewBundle(d.target, d.plan.Rules)
	if err == nil && ctx.Err() == nil {
		err = d.launch(ctx)
	}
	switch {
	case ctx.Err() != nil:
		verify.Abort(d.bundle, d.target, errors.New("interrupted"))
	case err != nil:
		verify.Abort(d.bundle, d.target, err)
	default:
		verify.Observe(ctx, d.target, d.plan, d.bundle)
	}
	if !d.ours {
		return nil
	}
	if ctx.Err() == nil {
		d.triage(ctx)
	}
	if d.Keep {
		d.note("the enclave is still running: remove it with kurtosis enclave rm -f " + string(d.enclave))
		return nil
	}
	d.note("tearing down the enclave")
	if err := d.enclave.remove(ctx); err != nil {
		return fmt.Errorf("the enclave could not be removed; remove it with kurtosis enclave rm -f %s: %s", d.enclave, d.target.Quote(err.Error()))
	}
	return nil
}

func (d *devnet) note(text string) { d.plan.Listener.Note(text) }

func (d *devnet) launch(ctx context.Context) error {
	preflight := &PreflightReport{}
	if !d.SkipPreflight {
		d.note("preflight: checking the configs of helix and Commit-Boost")
		preflight = d.Preflight(ctx, d.args)
		findings := "preflight: " + strings.Join(preflight.Lines(), "; ")
		if preflight.Has(Fail) {
			return errors.New(findings)
		}
		d.note(findings)
	}
	argsFile, err := d.writeArgs(preflight.pinned)
	if err != nil {
		return err
	}
	if err := d.enclave.makeRoom(ctx, d.Replace); err != nil {
		return err
	}
	if !d.Keep {
		if d.guard, err = launch.NewGuard("kurtosis", "enclave", "rm", "--force", string(d.enclave)); err != nil {
			return err
		}
	}
	if d.ours, err = d.enclave.create(ctx); err != nil {
		return err
	}
	d.note("launching the enclave " + string(d.enclave))
	log, err := execute(ctx, d.LaunchTimeout, exec.Command("kurtosis", "run", d.Package,
		"--enclave", string(d.enclave), "--args-file", argsFile, "--image-download", string(d.Download)))
	swapped := d.recordImages(ctx, preflight)
	if err != nil {
		return d.explainLaunch(err, log)
	}
	if swapped != nil {
		return swapped
	}
	if err := d.enclave.Discover(ctx, d.target); err != nil {
		return err
	}
	if d.Trace {
		d.target.Trace(d.note)
	}
	return nil
}

// writeArgs names the image that was probed, if one was.
func (d *devnet) writeArgs(helixImage string) (path string, err error) {
	text := d.args.Text
	if helixImage != "" && helixImage != d.args.HelixImage() {
		if text, err = d.args.WithHelixImage(helixImage); err != nil {
			return "", err
		}
	}
	if path, err = filepath.Abs(filepath.Join(d.Scratch, string(d.enclave)+".launch.yml")); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, text, 0o600)
}

var (
	// Kurtosis prints more after its complaint: at least the table of services.
	starlarkError = regexp.MustCompile(`(?s)There was an error \w+ Starlark code\n(.*?)(?:\nError encountered running Starlark|$)`)
	startLog      = regexp.MustCompile(`(?s)== SERVICE '([^'\n]+)' LOGS =+\n(.*?)\n *== FINISHED SERVICE`)
)

// explainLaunch also records a service that failed to start. Kurtosis removes
// it, so that its log is left only in what the launch printed.
func (d *devnet) explainLaunch(err error, log []string) error {
	if errors.Is(err, errNoAnswer) {
		return fmt.Errorf("the launch failed: %w (see --launch-timeout)", err)
	}
	text := strings.Join(log, "\n")
	for _, match := range startLog.FindAllStringSubmatch(text, -1) {
		// Kurtosis indents it.
		lines := launch.Lines(strings.ReplaceAll("\n"+match[2], "\n  ", "\n"))
		d.addDeath(Failure{Service: match[1], RootCause: rootCause(d.target, lines)})
	}
	if match := starlarkError.FindStringSubmatch(text); match != nil {
		// The first line says where, and the last one why.
		lines := launch.Lines(match[1])
		if len(lines) > 2 {
			lines = []string{lines[0], lines[len(lines)-1]}
		}
		err = errors.New(strings.Join(strings.Fields(strings.Join(lines, " ")), " "))
	}
	return fmt.Errorf("the launch failed: %s", d.target.Quote(err.Error()))
}

// recordImages comes after the launch, which pulls. It fails if helix is not the
// one that was probed, as a name with no digest allows.
func (d *devnet) recordImages(ctx context.Context, preflight *PreflightReport) (swapped error) {
	images := d.bundle.Provenance.Images
	for i := range images {
		name, probed := images[i].Name, images[i].Name == d.args.HelixImage() && preflight.pinned != ""
		if probed {
			name = preflight.pinned
		}
		image, err := FindImage(ctx, name)
		if err != nil {
			continue // Its id stays null.
		}
		images[i].ID = &image.ID
		if probed && image.ID != preflight.ImageID {
			swapped = fmt.Errorf("the image %s changed during the run: its id was %s at preflight, and is %s after the launch; run again", name, preflight.ImageID, image.ID)
		}
	}
	return swapped
}

// triage adds root causes to the deaths that were observed, and the deaths that were not.
func (d *devnet) triage(ctx context.Context) {
	report, err := d.enclave.Triage(ctx, d.target)
	if err != nil {
		d.note("triage: " + d.target.Quote(err.Error()))
		return
	}
	for _, failure := range report.Failed {
		d.addDeath(failure)
	}
}

func (d *devnet) addDeath(failure Failure) {
	death := verdict.Death{Service: failure.Service, Cause: failure.Cause(), RootCause: failure.RootCause}
	i := slices.IndexFunc(d.bundle.Deaths, func(known evidence.Death) bool { return known.Service == failure.Service })
	if i < 0 {
		// It was not seen dead in the window, so no check may blame its role.
		d.bundle.Deaths = append(d.bundle.Deaths, evidence.Death{Death: death, Role: evidence.RoleOther})
	} else if failure.RootCause != nil {
		d.bundle.Deaths[i].Death = death
	}
}
