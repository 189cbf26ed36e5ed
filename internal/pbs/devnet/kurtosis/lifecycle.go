package kurtosis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"assay/internal/launch"
)

const (
	// engineTimeout is for a command that may first pull and start Kurtosis itself,
	// or has a dozen containers to stop.
	engineTimeout = 5 * time.Minute
	maxNameLength = 60
)

var notInName = regexp.MustCompile(`[^-A-Za-z0-9]+`)

// NameFor is the enclave of a scenario or a file: with the prefix CB, cb-mux.yml
// runs as CB-mux.
func NameFor(prefix, config string) string {
	stem := strings.TrimSuffix(filepath.Base(config), filepath.Ext(config))
	name := strings.Trim(notInName.ReplaceAllString(prefix+"-"+strings.TrimPrefix(stem, "cb-"), "-"), "-")
	return name[:min(len(name), maxNameLength)]
}

// FindPackage gives a package on disk by its absolute path, and a remote one as it is.
func FindPackage(locator string) (string, error) {
	if strings.HasPrefix(locator, "github.com/") {
		return locator, nil
	}
	path, err := filepath.Abs(locator)
	if err == nil && filepath.Base(path) == "kurtosis.yml" {
		path = filepath.Dir(path)
	}
	if _, missing := os.Stat(filepath.Join(path, "kurtosis.yml")); err != nil || missing != nil {
		return "", fmt.Errorf("%s holds no kurtosis.yml: clone github.com/Commit-Boost/ethereum-package there, or give --package, or --target stock", locator)
	}
	return path, nil
}

// exists also looks at the UUIDs, since Kurtosis takes a word for a UUID before
// it takes it for a name. The table shows their start.
func (e Enclave) exists(ctx context.Context) (bool, error) {
	table, err := capture(ctx, engineTimeout, exec.Command("kurtosis", "enclave", "ls"))
	return slices.ContainsFunc(launch.Lines(string(table)), func(row string) bool {
		cells := strings.Fields(row)
		return len(cells) > 2 && cells[0] != "UUID" && (cells[1] == string(e) || strings.HasPrefix(string(e), cells[0]))
	}), err
}

// makeRoom sees to it that no enclave has the name. `kurtosis run` would instead
// launch into one that is there.
func (e Enclave) makeRoom(ctx context.Context, replace bool) error {
	taken, err := e.exists(ctx)
	switch {
	case err != nil || !taken:
		return cmp.Or(err, ctx.Err())
	case !replace:
		return fmt.Errorf("the enclave %s exists already: give --replace to remove it, or another --enclave or --enclave-prefix", e)
	default:
		return cmp.Or(e.remove(ctx), ctx.Err())
	}
}

// create says whether the enclave is ours to remove, which it may be after an error too.
func (e Enclave) create(ctx context.Context) (ours bool, err error) {
	// The engine would carry on after an interrupt, and leave an enclave that we knew nothing of.
	err = run(context.WithoutCancel(ctx), engineTimeout, io.Discard, "enclave", "add", "--name", string(e))
	return err == nil || errors.Is(err, errNoAnswer), err
}

// remove outlasts an interrupt, and does not mind an enclave that is gone already.
func (e Enclave) remove(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	err := run(ctx, engineTimeout, io.Discard, "enclave", "rm", "--force", string(e))
	if err != nil {
		if there, listErr := e.exists(ctx); listErr == nil && !there {
			return nil
		}
	}
	return err
}
