// Command seed measures what assay catches. It builds a geth with many bugs, each
// behind a switch, and runs the built-in suite against one bug after another.
// docs/seeded-bugs.md has the results.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"slices"

	"assay/internal/testenv"
	"assay/internal/verdict"
)

func main() {
	pattern := flag.String("bug", "", "run only the bugs whose name matches this regular expression")
	sample := flag.Bool("sample", false, "run only the first bug of each kind")
	corpus := flag.String("compare", "", "run geth's own tools instead of assay, with the fixtures in this folder for evm blocktest")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	chosen, err := choose(*pattern, *sample)
	if err == nil && *corpus != "" {
		err = compare(ctx, chosen, *corpus)
	} else if err == nil {
		err = hunt(ctx, chosen)
	}
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "seed:", err)
		os.Exit(1)
	}
}

func choose(pattern string, firstOfEachKind bool) ([]bug, error) {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	chosen := slices.DeleteFunc(slices.Clone(bugs), func(b bug) bool { return !wanted.MatchString(b.name) })
	if firstOfEachKind {
		chosen = slices.CompactFunc(chosen, func(a, b bug) bool { return a.kind == b.kind })
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no bug matches %q", pattern)
	}
	return chosen, nil
}

// hunt prints assay's first failure for each bug, and fails if one is missed.
func hunt(ctx context.Context, chosen []bug) error {
	if err := buildSeeded(ctx, "geth"); err != nil {
		return err
	}
	if _, err := goCommand(ctx, testenv.Root(), "build", "-o", programs, "./cmd/assay"); err != nil {
		return err
	}
	var missed []string
	for _, bug := range chosen {
		// The default command runs every mode. Starting with the likeliest only saves time.
		failure, err := firstFailure(ctx, bug, bug.kind.mode)
		if err == nil && failure == "" {
			failure, err = firstFailure(ctx, bug, "all")
		}
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", bug.name, err)
		case failure == "":
			missed, failure = append(missed, bug.name), "MISSED"
		case !regexp.MustCompile(bug.message).MatchString(failure):
			missed, failure = append(missed, bug.name), "UNRELATED FAILURE "+failure
		}
		fmt.Printf("%s: %s\n", bug.name, failure)
	}
	if fmt.Printf("assay caught %d of %d bugs\n", len(chosen)-len(missed), len(chosen)); missed != nil {
		return fmt.Errorf("not caught: %v", missed)
	}
	return nil
}

// firstFailure is empty if the client passes.
func firstFailure(ctx context.Context, bug bug, mode string) (string, error) {
	cmd := exec.CommandContext(ctx, program("assay"), "wirex", "--client", "geth="+program("geth"), "--mode", mode, "--maxfail", "1", "--json")
	var log bytes.Buffer
	cmd.Env, cmd.Stderr = append(os.Environ(), bugVariable+"="+bug.name), &log
	output, err := cmd.Output()
	if exit, ran := errors.AsType[*exec.ExitError](err); err != nil && (!ran || exit.ExitCode() != verdict.ExitFail) {
		return "", fmt.Errorf("assay gave no verdict: %w\n%s", err, &log)
	}
	report, err := verdict.ReadReport(bytes.NewReader(output))
	if err != nil {
		return "", err
	}
	for _, check := range report.Checks {
		if check.Result == verdict.Fail {
			return check.ID + ": " + check.Detail, nil
		}
	}
	return "", nil
}
