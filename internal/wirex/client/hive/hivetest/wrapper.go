package hivetest

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"assay/internal/launch"

	"github.com/ethereum/go-ethereum/common/hexutil"
	json "github.com/go-json-experiment/json/v1"
)

// wrap writes a node's files by the rules of Hive's go-ethereum wrapper. Its
// own additions keep the node small, on its address, and off the internet.
func (n *node) wrap(r *http.Request) (*launch.Layout, error) {
	mode := cmp.Or(n.Variables["HIVE_NODETYPE"], "full")
	if mode != "full" && mode != "snap" {
		return nil, fmt.Errorf("unsupported HIVE_NODETYPE %q", mode)
	}
	genesis, err := mapGenesis(r, n.Variables)
	if err != nil {
		return nil, err
	}
	err = errors.Join(
		os.Mkdir(n.dir, 0o700),
		n.write("genesis.json", genesis),
		n.write("config.toml", fmt.Appendf(nil, "[Node.P2P]\nListenAddr = %q\n", n.address(devp2pPort))),
		n.write("jwtsecret", []byte(hexutil.Encode([]byte("secretsecretsecretsecretsecretse")))),
	)
	common := []string{
		"--state.scheme=path", "--syncmode=" + mode, "--bootnodes=",
		"--verbosity=" + n.Variables["HIVE_LOGLEVEL"],
		"--networkid=" + cmp.Or(n.Variables["HIVE_NETWORK_ID"], "1337"),
		"--datadir=data", "--config=config.toml", "--cache=64", "--nodiscover", "--ipcdisable",
	}
	wrapper := &launch.Layout{
		// A container inherits no variable.
		Dir: n.dir, Env: []string{"HOME=" + n.dir}, Withheld: regexp.MustCompile("."),
		Init: slices.Concat(common, []string{"init", "genesis.json"}),
		Run: slices.Concat(common, []string{
			"--http", "--http.addr=" + n.ip.String(), "--http.port=" + strconv.Itoa(rpcPort), "--http.api=admin,eth",
			"--datadir.minfreedisk=0",
			// Not every client advertises the address at which it can be reached.
			"--nat=none",
		}),
	}
	if n.Variables["HIVE_TERMINAL_TOTAL_DIFFICULTY"] != "" {
		wrapper.Run = append(wrapper.Run, "--authrpc.addr="+n.ip.String(), "--authrpc.port="+strconv.Itoa(enginePort), "--authrpc.jwtsecret=jwtsecret")
	} else {
		// In a container, the Engine API is then out of the simulator's reach.
		wrapper.Run = append(wrapper.Run, "--authrpc.addr="+n.ip.String(), "--authrpc.port=0")
	}
	if n.Variables["HIVE_EXPECT_DEEP_REORGS"] != "" {
		wrapper.Env = append(wrapper.Env, "GETH_ENGINE_MAXREORGDEPTH=512")
	}
	return wrapper, err
}

func (n *node) write(name string, content []byte) error {
	return os.WriteFile(filepath.Join(n.dir, name), content, 0o600)
}

// mapGenesis replaces the uploaded file's config with one made of the variables.
func mapGenesis(r *http.Request, variables map[string]string) ([]byte, error) {
	file, _, err := r.FormFile("/genesis.json")
	if err != nil {
		return nil, fmt.Errorf("no file was uploaded as /genesis.json: %w", err)
	}
	defer file.Close()
	genesis := map[string]json.RawMessage{}
	if err := json.NewDecoder(file).Decode(&genesis); err != nil {
		return nil, err
	}
	if genesis["config"], err = ChainConfig(variables); err != nil {
		return nil, err
	}
	return json.Marshal(genesis)
}
