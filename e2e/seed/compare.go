package main

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/p2p/enode"

	"assay/internal/launch"
)

// part is as much of one of geth's tools as runs in one go. It gives the names of
// the tests that fail, with the variable set for the seeded programs.
type part func(ctx context.Context, variable string) (failed []string, err error)

// compare prints what geth's own tools catch. A tool catches a bug if a test fails
// that passes without it.
func compare(ctx context.Context, chosen []bug, corpus string) error {
	if err := buildSeeded(ctx, "geth", "evm", "devp2p"); err != nil {
		return err
	}
	blocktest, err := blocktestParts(corpus)
	if err != nil {
		return err
	}
	tools := []struct {
		name  string
		parts []part
	}{
		{"snap-test", []part{devp2pPart("snap-test"), devp2pPart("snap2-test")}},
		{"eth-test", []part{devp2pPart("eth-test")}},
		{"evm blocktest", blocktest},
	}
	for _, tool := range tools {
		caught := map[string]string{}
		for _, run := range tool.parts {
			if err := tryBugs(ctx, run, chosen, caught); err != nil {
				return fmt.Errorf("%s: %w", tool.name, err)
			}
		}
		fmt.Printf("%s caught %d of %d bugs\n", tool.name, len(caught), len(chosen))
		for _, bug := range chosen {
			if test := caught[bug.name]; test != "" {
				fmt.Printf("  %s: %s\n", bug.name, test)
			}
		}
	}
	return nil
}

// tryBugs first runs without a bug, and then with each whose switch was consulted.
func tryBugs(ctx context.Context, run part, chosen []bug, caught map[string]string) error {
	record, err := os.CreateTemp("", "reached")
	if err != nil {
		return err
	}
	defer os.Remove(record.Name())
	defer record.Close()
	known, err := run(ctx, reachedVariable+"="+record.Name())
	if err != nil {
		return err
	}
	if len(known) > 0 {
		fmt.Fprintf(os.Stderr, "%d tests fail without a bug, such as %s\n", len(known), known[0])
	}
	reached, err := io.ReadAll(record)
	if err != nil {
		return err
	}
	for _, bug := range chosen {
		if caught[bug.name] != "" || !slices.Contains(strings.Fields(string(reached)), bug.name) {
			continue
		}
		failed, err := run(ctx, bugVariable+"="+bug.name)
		if err != nil {
			return fmt.Errorf("%s: %w", bug.name, err)
		}
		if failed = slices.DeleteFunc(failed, func(test string) bool { return slices.Contains(known, test) }); len(failed) > 0 {
			caught[bug.name] = failed[0]
		}
	}
	return nil
}

// blocktestParts splits the corpus, so that a bug is tried only on the files that reach it.
func blocktestParts(corpus string) (parts []part, err error) {
	const filesPerPart = 64
	var files []string
	err = filepath.WalkDir(corpus, func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".json" {
			files = append(files, path)
		}
		return err
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s holds no fixtures", corpus)
	}
	for chunk := range slices.Chunk(files, filesPerPart) {
		parts = append(parts, func(ctx context.Context, variable string) (failed []string, err error) {
			var results []struct {
				Name string
				Pass bool
			}
			// It exits with an error if a test fails.
			output, exit := command(ctx, variable, "evm", append([]string{"blocktest"}, chunk...)...).Output()
			if err := json.Unmarshal(output, &results); err != nil {
				return nil, errors.Join(exit, err)
			}
			for _, result := range results {
				if !result.Pass {
					failed = append(failed, result.Name)
				}
			}
			return failed, nil
		})
	}
	return parts, err
}

var (
	failedTest = regexp.MustCompile(`(?m)^-- FAIL (\S+)`)
	testTally  = regexp.MustCompile(`(?m)^\d+/\d+ tests passed`)
)

// devp2pPart runs a suite against a new geth that has imported the suite's own chain.
func devp2pPart(suite string) part {
	return func(ctx context.Context, variable string) (failed []string, err error) {
		module, err := gethSource(ctx)
		if err != nil {
			return nil, err
		}
		chain := filepath.Join(module, "cmd", "devp2p", "internal", "ethtest", "testdata")
		workspace, err := os.MkdirTemp("", "seed")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(workspace)
		for _, setUp := range [][]string{{"init", "genesis.json"}, {"import", "chain.rlp"}} {
			output, err := command(ctx, variable, "geth", "--cache=64", setUp[0], "--datadir", workspace, filepath.Join(chain, setUp[1])).CombinedOutput()
			if err != nil {
				return nil, fmt.Errorf("geth %s: %w\n%s", setUp[0], err, output)
			}
		}
		node, address, err := startGeth(ctx, variable, workspace, suite == "snap2-test")
		if err != nil {
			return nil, err
		}
		defer node.Kill()
		output, exit := command(ctx, "", "devp2p", slices.Concat([]string{"rlpx", suite, "--chain", chain}, address)...).CombinedOutput()
		if !testTally.Match(output) {
			return nil, errors.Join(exit, fmt.Errorf("it ran no tests:\n%s", output))
		}
		for _, match := range failedTest.FindAllSubmatch(output, -1) {
			failed = append(failed, string(match[1]))
		}
		return failed, nil
	}
}

// startGeth also gives the flags by which the devp2p command finds the node.
func startGeth(ctx context.Context, variable, folder string, snap2 bool) (*launch.Process, []string, error) {
	p2pPort, p2pErr := launch.FreePort()
	enginePort, engineErr := launch.FreePort()
	key, keyErr := crypto.GenerateKey()
	secret, listen := hex.EncodeToString(crypto.Keccak256([]byte(rand.Text()))), fmt.Sprintf("127.0.0.1:%d", p2pPort)
	// Only a config file can keep the devp2p port on loopback.
	config, secretFile := filepath.Join(folder, "config.toml"), filepath.Join(folder, "jwt")
	err := errors.Join(p2pErr, engineErr, keyErr,
		os.WriteFile(config, fmt.Appendf(nil, "[Node.P2P]\nListenAddr = %q\n", listen), 0o600),
		os.WriteFile(secretFile, []byte(secret), 0o600))
	if err != nil {
		return nil, nil, err
	}
	node, err := launch.Start(command(ctx, variable, "geth", "--config", config, "--datadir", folder, "--cache=64", "--syncmode=full",
		"--nodiscover", "--bootnodes=", "--nat=none", "--ipcdisable", "--datadir.minfreedisk=0", "--snap.v2="+strconv.FormatBool(snap2),
		"--nodekeyhex", hex.EncodeToString(crypto.FromECDSA(key)), "--authrpc.port", strconv.Itoa(enginePort), "--authrpc.jwtsecret", secretFile))
	if err != nil {
		return nil, nil, err
	}
	engine := fmt.Sprintf("127.0.0.1:%d", enginePort)
	if err := node.AwaitListener(ctx, engine); err != nil {
		defer node.Kill()
		return nil, nil, fmt.Errorf("geth did not start: %w: %v", err, node.LogSince(0))
	}
	peer := enode.NewV4(&key.PublicKey, []byte{127, 0, 0, 1}, p2pPort, 0)
	return node, []string{"--node", peer.URLv4(), "--engineapi", "http://" + engine, "--jwtsecret", secret}, nil
}

func command(ctx context.Context, variable, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program(name), args...)
	cmd.Env = append(os.Environ(), variable, "GETH_CRYPTO_KZG_LAZY=true")
	return cmd
}
