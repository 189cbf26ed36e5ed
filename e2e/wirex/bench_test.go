//go:build linux

package wirex_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/core/types"
	"github.com/stretchr/testify/require"

	"assay/e2e/e2etest"
	"assay/internal/launch"
	"assay/internal/testenv"
	"assay/internal/verdict"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/fixture/fixturetest"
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
			require.Contains(b, []int{0, 1}, e2etest.ExitCode(err))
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

func BenchmarkAgainstEVMBlocktest(b *testing.B) {
	evm, unpacked, archive := testenv.GoTool(b, "evm"), unpack(b), corpus(b, "blockchain.tar.gz")
	for b.Loop() {
		// Each runs twice, in mirrored order, since a shared machine's speed drifts.
		commands := [][]string{{evm, "blocktest", "--workers", "2", unpacked}, {"assay", "wirex", "--input", unpacked}, {"assay", "wirex", "--input", archive}}
		var seconds [3]float64
		var peak float64
		for _, i := range []int{0, 1, 2, 2, 1, 0} {
			used := measure(b, commands[i][0], commands[i][1:]...)
			b.Log(commands[i], used.wall)
			if seconds[i] += used.wall.Seconds() / 2; i > 0 {
				peak = max(peak, used.peakMiB)
			}
		}
		b.ReportMetric(seconds[0], "evm-s")
		b.ReportMetric(seconds[1], "assay-s")
		b.ReportMetric(seconds[1]/seconds[0], "assay/evm")
		b.ReportMetric(seconds[2]/seconds[1], "archive/folder")
		b.ReportMetric(peak, "peak-MiB")
	}
}

func BenchmarkBuiltInSuite(b *testing.B) {
	for _, client := range []string{"embedded", "geth=" + testenv.GoTool(b, "geth")} {
		name, _, _ := strings.Cut(client, "=")
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				used := measure(b, "assay", "wirex", "--client", client)
				b.ReportMetric(used.cpu.Seconds(), "cpu-s")
				b.ReportMetric(used.peakMiB, "peak-MiB")
			}
		})
	}
}

func BenchmarkQuickOnAnExternalGeth(b *testing.B) {
	args := []string{"wirex", "--client", "geth=" + testenv.GoTool(b, "geth"), "--input", unpack(b)}
	for b.Loop() {
		quick, whole := measure(b, "assay", append(args, "--quick")...), measure(b, "assay", args...)
		b.ReportMetric(quick.wall.Seconds(), "quick-s")
		b.ReportMetric(whole.wall.Seconds()/quick.wall.Seconds(), "whole/quick")
		b.ReportMetric(max(quick.peakMiB, whole.peakMiB), "peak-MiB")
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
		seconds, merge := make([]float64, 4), []string{"merge", b.TempDir(), b.TempDir(), b.TempDir(), b.TempDir()}
		// Each runs twice, in mirrored order, since a shared machine's speed drifts.
		for _, i := range []int{0, 1, 2, 3, 3, 2, 1, 0} {
			seconds[i] += measure(b, "assay", "wirex", "--input", unpacked, "--shard", fmt.Sprint(i+1, "/4"), "--output-dir", merge[i+1]).wall.Seconds() / 2
		}
		whole, merged := verdicts(b, assay(b, "wirex", "--input", unpacked), "embedded"), verdicts(b, assay(b, merge...), "embedded")
		require.Len(b, merged, len(whole))
		for id, result := range whole {
			require.Equal(b, result, merged[id], id)
		}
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

func BenchmarkExternalGethOnTheCorpus(b *testing.B) {
	input := unpack(b)
	for b.Loop() {
		out := b.TempDir()
		used := measure(b, "assay", "wirex", "--input", input, gethFlag(b), "--output-dir", out)
		counts := readReport(b, out).Counts()
		b.Logf("%+v", counts)
		b.ReportMetric(float64(counts.Passed+counts.Failed)/used.wall.Seconds(), "tests/s")
		b.ReportMetric(100*used.ownCPU.Seconds()/used.cpu.Seconds(), "own-CPU-%")
	}
}

// oneGroup writes tests that share a genesis and differ in their one block.
func oneGroup(b *testing.B, count int) string {
	b.Helper()
	f, tests := fixturetest.New("single_block[fork_Prague]", fixture.Blocks), fixturetest.Object{}
	for i := range count {
		test := maps.Clone(f.JSON)
		encoded, err := f.FirstBlockWith(func(header *types.Header) { header.Extra = fmt.Append(nil, i) })
		require.NoError(b, err)
		test["blocks"] = []fixturetest.Object{{"rlp": encoded, "blockHeader": fixturetest.Object{}}}
		tests[strconv.Itoa(i)] = test
	}
	text, err := json.Marshal(tests)
	path := filepath.Join(b.TempDir(), "group.json")
	require.NoError(b, errors.Join(err, os.WriteFile(path, text, 0o644)))
	return path
}

func BenchmarkExternalGethReused(b *testing.B) {
	input, clients := oneGroup(b, 1000), []string{"--client=embedded", gethFlag(b)}
	for b.Loop() {
		var millis, tests, ownCPU, allCPU [2]float64
		for _, i := range []int{0, 1, 1, 0} {
			out := b.TempDir()
			used := measure(b, "assay", "wirex", "--input", input, clients[i], "-n1", "--timing-data", "--output-dir", out)
			ownCPU[i], allCPU[i] = ownCPU[i]+used.ownCPU.Seconds(), allCPU[i]+used.cpu.Seconds()
			for _, r := range resultsOf(b, readReport(b, out)) {
				require.Equal(b, verdict.Pass, r.Result, r.Detail)
				if r.Timing.Boot == 0 {
					millis[i], tests[i] = millis[i]+r.Millis, tests[i]+1
				}
			}
		}
		b.ReportMetric(millis[0]/tests[0], "embedded-ms/test")
		b.ReportMetric(millis[1]/tests[1]/(millis[0]/tests[0]), "external/embedded")
		b.ReportMetric(100*ownCPU[1]/allCPU[1], "own-CPU-%")
	}
}
