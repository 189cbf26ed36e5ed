//go:build linux

package wirex_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/e2e/e2etest"
	"assay/internal/verdict"
	"assay/internal/wirex/fixture"
)

// These benchmarks time each command on a usual input, and on a far larger one.

// passAll times a run in which so many tests must pass.
func passAll(b *testing.B, tests int, args ...string) {
	b.Helper()
	out, peak := b.TempDir(), 0.0
	for b.Loop() {
		peak = max(peak, measure(b, "assay", append([]string{"wirex", "--output-dir", out}, args...)...).peakMiB)
	}
	require.Equal(b, verdict.Counts{Passed: tests}, readReport(b, out).Counts())
	b.ReportMetric(peak, "peak-MiB")
}

// BenchmarkScaleStartUp builds the command, as the test binary has more packages to set up.
func BenchmarkScaleStartUp(b *testing.B) {
	command := filepath.Join(b.TempDir(), "assay")
	e2etest.Exits(b, 0, "go", "build", "-o", command, "assay/cmd/assay")
	for b.Loop() {
		e2etest.Exits(b, 0, command, "--version")
	}
}

func BenchmarkScaleList(b *testing.B) {
	for name, input := range map[string]string{"folder": unpack(b), "archive": corpus(b, "blockchain.tar.gz")} {
		for _, copies := range []int{1, 10} {
			args := []string{"wirex", "--list"}
			for range copies {
				args = append(args, "--input", input)
			}
			b.Run(fmt.Sprint(name, "/", copies), func(b *testing.B) {
				for b.Loop() {
					require.Equal(b, 14_344, bytes.Count(e2etest.Exits(b, 0, "assay", args...).Stdout, []byte("\n")))
				}
			})
		}
	}
}

func BenchmarkScaleOneTest(b *testing.B) {
	for _, copies := range []int{1, 25} {
		b.Run(fmt.Sprint(copies*14_344), func(b *testing.B) {
			root, id := indexedRelease(b, copies)
			b.Run("id", func(b *testing.B) { passAll(b, 1, "--input", root, "--sim.limit", "id:"+id) })
			b.Run("pattern", func(b *testing.B) { passAll(b, 1, "--input", root, "--sim.limit", ".*"+regexp.QuoteMeta(id)) })
			if copies == 1 {
				b.Run("archive", func(b *testing.B) { passAll(b, 1, "--input", corpus(b, "blockchain.tar.gz"), "--sim.limit", "id:"+id) })
			}
		})
	}
}

func BenchmarkScaleFormat(b *testing.B) {
	for _, format := range fixture.Formats {
		for _, tests := range []int{100, 1000} {
			b.Run(fmt.Sprint(format, "/", tests), func(b *testing.B) { passAll(b, tests, "--input", manyTests(b, format, tests)) })
		}
	}
}

func BenchmarkScaleGroupFile(b *testing.B) {
	for _, megabytes := range []int{35, 355} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) { passAll(b, 1, "--input", largeGroup(b, megabytes)) })
	}
}

func BenchmarkScaleChain(b *testing.B) {
	for _, blocks := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(blocks), func(b *testing.B) { passAll(b, 1, "--input", transfers(b, blocks, 0)) })
	}
}

func BenchmarkScaleBodies(b *testing.B) {
	const nearTheLimit = 10<<20 - 1<<10
	for _, blocks := range []int{2, 20} {
		b.Run(fmt.Sprint(blocks), func(b *testing.B) { passAll(b, 1, "--input", transfers(b, blocks, nearTheLimit)) })
	}
}

func BenchmarkScaleReports(b *testing.B) {
	for _, results := range []int{35_000, 350_000} {
		b.Run(fmt.Sprint(results), func(b *testing.B) {
			merge, whole := append([]string{"merge"}, storedShards(b, results, 4)...), storedShards(b, results, 1)[0]
			totals := fmt.Sprintf("FAIL: %d passed, %d failed", results-results/200, results/200)
			b.Run("diff", func(b *testing.B) {
				for b.Loop() {
					require.Contains(b, string(e2etest.Exits(b, 0, "assay", "diff", whole, whole).Stdout), "0 regressions")
				}
			})
			for name, args := range map[string][]string{"merge": merge, "merge-to-folder": append(merge, "--output-dir", b.TempDir())} {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						require.Contains(b, string(e2etest.Exits(b, 1, "assay", args...).Stdout), totals)
					}
				})
			}
		})
	}
}
