package kurtosis

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"assay/internal/launch"
	"assay/internal/pbs/commitboost"
)

func (p Probe) checkHelix(ctx context.Context, args *commitboost.ArgsFile, report *PreflightReport) Finding {
	config, err := args.HelixConfig()
	switch {
	case err != nil:
		return unfilled("helix_relay_config", err)
	case config == "" || args.HelixImage() == "":
		return undecided("to try helix, assay needs helix_relay_config and helix_relay_image in the args-file")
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
	guard, err := launch.NewGuard("docker", "rm", "--force", name)
	if err != nil {
		return nil, err
	}
	defer guard.Dismiss()
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout := &startWatch{captured{stop: stop}}
	cmd := exec.Command("docker", append(args, imageID, "-c", helixScript)...)
	cmd.Stdout, cmd.Env = stdout, append(os.Environ(), env...)
	stderr, err := execute(running, p.Timeout, cmd)
	// A container outlives its client. This fails if it has ended by itself.
	_, _ = docker(context.WithoutCancel(ctx), commandTimeout, "rm", "--force", name)
	return slices.Concat(launch.Lines(string(stdout.text)), stderr), err
}

// startWatch keeps helix's log, and ends the probe once that shows a config read.
type startWatch struct{ captured }

func (w *startWatch) Write(p []byte) (int, error) {
	// The sign may have begun in the last write.
	const longestSign = 64
	from := max(len(w.text)-longestSign, 0)
	n, err := w.captured.Write(p)
	if pastConfig.Match(w.text[from:]) {
		w.stop(nil)
	}
	return n, err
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
