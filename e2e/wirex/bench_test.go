//go:build linux

package wirex_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"assay/internal/launch"
	"assay/internal/testenv"
	"assay/internal/verdict"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/profile"
)

// Each benchmark takes a minute or more: run them with -benchtime 1x.

type usage struct {
	wall, cpu time.Duration
	// ownCPU leaves out the children's.
	ownCPU time.Duration
	// peakMiB is the most that all the processes had resident at once.
	peakMiB float64
}

// measure runs a command that may exit with 1, as one does that meets a failing test.
func measure(b *testing.B, program string, args ...string) (used usage) {
	b.Helper()
	cmd, start := exec.CommandContext(b.Context(), program, args...), time.Now()
	require.NoError(b, cmd.Start())
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for sample := time.Tick(50 * time.Millisecond); ; {
		select {
		case err := <-ended:
			require.Contains(b, []int{0, 1}, exitCode(err))
			used.wall, used.cpu = time.Since(start), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
			return used
		case <-sample:
			pid := strconv.Itoa(cmd.Process.Pid)
			used.peakMiB = max(used.peakMiB, residentMiB(pid))
			const userTicks, systemTicks, tick = 14, 15, 10 * time.Millisecond
			used.ownCPU = max(used.ownCPU, time.Duration(statField(pid, userTicks)+statField(pid, systemTicks))*tick)
		}
	}
}

// statField counts from 1, as proc(5) does. It is zero once the process is gone.
func statField(pid string, number int) int {
	text, _ := os.ReadFile("/proc/" + pid + "/stat")
	_, afterName, _ := strings.Cut(string(text), ") ")
	if fields := strings.Fields(afterName); len(fields) > number-3 {
		value, _ := strconv.Atoi(fields[number-3])
		return value
	}
	return 0
}

func residentMiB(pid string) float64 {
	const residentPages = 24
	total := float64(statField(pid, residentPages)*os.Getpagesize()) / (1 << 20)
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			total += residentMiB(child)
		}
	}
	return total
}

func readReport(b *testing.B, dir string) *verdict.Report {
	b.Helper()
	text, err := os.ReadFile(filepath.Join(dir, "report.json"))
	require.NoError(b, err)
	report := new(verdict.Report)
	require.NoError(b, json.Unmarshal(text, report))
	return report
}

func BenchmarkAgainstEVMBlocktest(b *testing.B) {
	evm, unpacked, archive := testenv.GoTool(b, "evm"), unpack(b), corpus(b, "blockchain.tar.gz")
	for b.Loop() {
		// The baseline runs on both sides, since a shared machine's speed drifts.
		before := measure(b, evm, "blocktest", "--workers", "2", unpacked)
		folder := measure(b, "assay", "wirex", "--input", unpacked)
		packed := measure(b, "assay", "wirex", "--input", archive)
		baseline := (before.wall + measure(b, evm, "blocktest", "--workers", "2", unpacked).wall) / 2
		b.ReportMetric(baseline.Seconds(), "evm-s")
		b.ReportMetric(folder.wall.Seconds(), "assay-s")
		b.ReportMetric(folder.wall.Seconds()/baseline.Seconds(), "assay/evm")
		b.ReportMetric(packed.wall.Seconds()/folder.wall.Seconds(), "archive/folder")
		b.ReportMetric(max(folder.peakMiB, packed.peakMiB), "peak-MiB")
	}
}

func BenchmarkTenTimesTheTests(b *testing.B) {
	unpacked, copies, out := unpack(b), b.TempDir(), b.TempDir()
	require.NoError(b, filepath.WalkDir(unpacked, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		for i := 0; i < 10 && err == nil; i++ {
			renamed := strings.ReplaceAll(string(text), `"tests/`, fmt.Sprintf(`"copy%d/`, i))
			err = os.WriteFile(filepath.Join(copies, fmt.Sprint(i, strings.ReplaceAll(path[len(unpacked):], "/", "-"))), []byte(renamed), 0o644)
		}
		return err
	}))
	for b.Loop() {
		used := measure(b, "assay", "wirex", "--input", copies, "--output-dir", out)
		b.ReportMetric(float64(len(readReport(b, out).Checks)), "tests")
		b.ReportMetric(used.peakMiB, "peak-MiB")
	}
}

func BenchmarkFourShards(b *testing.B) {
	unpacked := unpack(b)
	for b.Loop() {
		var seconds []float64
		merge := []string{"merge"}
		for index := 1; index <= 4; index++ {
			out := b.TempDir()
			used := measure(b, "assay", "wirex", "--input", unpacked, "--shard", fmt.Sprint(index, "/4"), "--output-dir", out)
			seconds, merge = append(seconds, used.wall.Seconds()), append(merge, out)
		}
		require.Equal(b, verdicts(b, assay(b, "wirex", "--input", unpacked), "embedded"), verdicts(b, assay(b, merge...), "embedded"))
		b.Log(seconds)
		b.ReportMetric(slices.Max(seconds)/slices.Min(seconds), "slowest/fastest")
	}
}

// distinctGenesis picks tests that share no genesis, and gives their ids as a pattern.
func distinctGenesis(b *testing.B, input string, count int) (tests []*fixture.Test, pattern string) {
	b.Helper()
	index := fixture.Scan(b.Context(), []fixture.Input{{Path: input}}, new(fixture.Selection), func(int) {})
	seen := map[fixture.Group]bool{}
	var ids []string
	for _, entry := range index.Entries {
		if !seen[entry.Group] && !entry.Invalid && len(tests) < count {
			test, err := new(fixture.Loader).Load(entry)
			require.NoError(b, err)
			seen[entry.Group], tests, ids = true, append(tests, test), append(ids, regexp.QuoteMeta(entry.ID))
		}
	}
	return tests, strings.Join(ids, "|")
}

func BenchmarkExternalGethWithAGenesisPerTest(b *testing.B) {
	geth, input := testenv.GoTool(b, "geth"), unpack(b, "shanghai")
	tests, pattern := distinctGenesis(b, input, 150)
	for b.Loop() {
		// The baseline gets the same memory-backed folder, and one test at a time too.
		workspace, err := launch.NewWorkspace()
		require.NoError(b, err)
		dir := workspace.Dir
		var baseline time.Duration
		for i, test := range tests {
			var genesis, blocks bytes.Buffer
			require.NoError(b, new(profile.GenesisFormat).Write(&genesis, test.Genesis))
			for _, block := range test.Blocks {
				blocks.Write(block.RLP)
			}
			data, genesisFile, blocksFile := filepath.Join(dir, strconv.Itoa(i)), filepath.Join(dir, "genesis.json"), filepath.Join(dir, "blocks.rlp")
			require.NoError(b, errors.Join(os.WriteFile(genesisFile, genesis.Bytes(), 0o644), os.WriteFile(blocksFile, blocks.Bytes(), 0o644)))
			start := time.Now()
			require.NoError(b, exec.Command(geth, "--datadir", data, "init", genesisFile).Run())
			require.NoError(b, exec.Command(geth, "--datadir", data, "import", blocksFile).Run())
			baseline += time.Since(start)
		}
		require.NoError(b, workspace.Close())
		used := measure(b, "assay", "wirex", "--input", input, "--sim.limit", pattern, gethFlag(b), "-n1")
		b.ReportMetric(float64(baseline.Milliseconds())/float64(len(tests)), "init+import-ms/test")
		b.ReportMetric(float64(used.wall.Milliseconds())/float64(len(tests)), "assay-ms/test")
		b.ReportMetric(100*used.ownCPU.Seconds()/used.cpu.Seconds(), "own-CPU-%")
	}
}

func BenchmarkExternalGethReused(b *testing.B) {
	input := unpack(b, "prague")
	onReusedClient := func(client string) (millis float64, used usage) {
		out, count := b.TempDir(), 0.0
		used = measure(b, "assay", "wirex", "--input", input, client, "-n1", "--timing-data", "--output-dir", out)
		for _, r := range resultsOf(b, readReport(b, out)) {
			if r.Result == verdict.Pass && r.Timing.Boot == 0 {
				millis, count = millis+r.Millis, count+1
			}
		}
		return millis / count, used
	}
	for b.Loop() {
		embedded, _ := onReusedClient("--client=embedded")
		external, used := onReusedClient(gethFlag(b))
		b.ReportMetric(embedded, "embedded-ms/test")
		b.ReportMetric(external/embedded, "external/embedded")
		b.ReportMetric(100*used.ownCPU.Seconds()/used.cpu.Seconds(), "own-CPU-%")
	}
}
