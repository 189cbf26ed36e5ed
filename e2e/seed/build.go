package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"assay/internal/testenv"
)

const gethModule = "github.com/ethereum/go-ethereum"

// The variables that the seeded programs read.
const (
	// bugVariable names the one bug that is switched on.
	bugVariable = "SEEDED_BUG"
	// reachedVariable names a file that gets a line for each switch that was consulted.
	reachedVariable = "SEEDED_REACHED"
)

const switchSource = `package seeded

import (
	"os"
	"sync"
)

var (
	chosen, reachedFile = os.Getenv("` + bugVariable + `"), os.Getenv("` + reachedVariable + `")
	reached             sync.Map
)

func On(bug string) bool {
	if _, again := reached.LoadOrStore(bug, true); !again && reachedFile != "" {
		file, _ := os.OpenFile(reachedFile, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
		file.WriteString(bug + "\n")
		file.Close()
	}
	return bug == chosen
}
`

var (
	// tools is the module that pins go-ethereum's commands.
	tools = filepath.Join(testenv.Root(), "tools")
	// programs is the folder that gets assay and the seeded programs.
	programs = filepath.Join(testenv.Root(), "build", "seeded")
)

func program(name string) string { return filepath.Join(programs, name) }

// buildSeeded builds commands of go-ethereum from a copy that has all the bugs. The
// copy is always made in one place, so that Go's build cache serves the next run.
func buildSeeded(ctx context.Context, commands ...string) error {
	scratch := filepath.Join(programs, "source")
	original, err := gethSource(ctx)
	if err != nil {
		return err
	}
	module, modFile := filepath.Join(scratch, "go-ethereum"), "-modfile="+filepath.Join(scratch, "go.mod")
	defer os.RemoveAll(scratch)
	err = errors.Join(
		os.RemoveAll(scratch),
		os.CopyFS(module, os.DirFS(original)),
		os.Mkdir(filepath.Join(module, "internal", "seeded"), 0o755),
		os.WriteFile(filepath.Join(module, "internal", "seeded", "seeded.go"), []byte(switchSource), 0o644),
		copyFile(tools, scratch, "go.mod"),
		copyFile(tools, scratch, "go.sum"),
		seed(module, bugs),
	)
	if err != nil {
		return err
	}
	if _, err := goCommand(ctx, tools, "mod", "edit", modFile, "-replace", gethModule+"="+module); err != nil {
		return err
	}
	// geth's profile-guided build takes minutes.
	build := []string{"build", modFile, "-pgo=off", "-ldflags=-w", "-o", programs}
	for _, command := range commands {
		build = append(build, gethModule+"/cmd/"+command)
	}
	_, err = goCommand(ctx, tools, build...)
	return err
}

// gethSource is the module's folder in Go's cache.
func gethSource(ctx context.Context) (string, error) {
	if _, err := goCommand(ctx, tools, "mod", "download", gethModule); err != nil {
		return "", err
	}
	return goCommand(ctx, tools, "list", "-m", "-f", "{{.Dir}}", gethModule)
}

func copyFile(from, to, name string) error {
	content, err := os.ReadFile(filepath.Join(from, name))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(to, name), content, 0o644)
}

func goCommand(ctx context.Context, folder string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Stderr = folder, os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w", args[0], err)
	}
	return strings.TrimSpace(string(output)), nil
}
