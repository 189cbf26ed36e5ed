package kurtosis

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/shirou/gopsutil/v4/mem"

	"assay/internal/plural"
)

// KnownVersion is the Kurtosis whose output assay was written for.
const KnownVersion = "1.18.1"

// devnetMegabytes holds two relays at their cap of 8 GB, and the other services.
const devnetMegabytes = 24_000

var cliVersion = regexp.MustCompile(`CLI Version:\s+(\S+)`)

// Version is that of the Kurtosis CLI.
func Version(ctx context.Context) (string, error) {
	text, err := output(ctx, "version")
	if err != nil {
		return "", err
	}
	match := cliVersion.FindSubmatch(text)
	if match == nil {
		return "", errors.New("kurtosis version: output not recognised")
	}
	return string(match[1]), nil
}

// DockerVersion is that of the engine, which must answer.
func DockerVersion(ctx context.Context) (string, error) {
	text, err := docker(ctx, commandTimeout, "version", "--format", "{{.Server.Version}}")
	return strings.TrimSpace(string(text)), err
}

// CheckMemory says how much is available, and fails if that is short for so many devnets.
func CheckMemory(ctx context.Context, devnets int) (string, error) {
	memory, err := mem.VirtualMemoryWithContext(ctx)
	if err != nil {
		return "", fmt.Errorf("the available memory is unknown: %w", err)
	}
	available, wanted := int(memory.Available>>20), devnets*devnetMegabytes
	if available < wanted {
		return "", fmt.Errorf("%d MB of memory are available, and %s may take %d MB", available, plural.Of(devnets, "devnet"), wanted)
	}
	return fmt.Sprintf("%d MB available", available), nil
}
