package pbstest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var validEnclave = regexp.MustCompile(`^[-A-Za-z0-9]{1,60}$`)

func (h Host) kurtosis(network string, args []string) error {
	if err := h.record(append([]string{"kurtosis"}, args...)...); err != nil {
		return err
	}
	if len(args) < 2 || args[0] != "service" {
		return subcommand(args, map[string]func(*invocation) error{
			"version": h.version, "run": h.runPackage,
			"enclave ls": h.listEnclaves, "enclave add": h.addEnclave, "enclave rm": h.removeEnclave,
			"enclave inspect": func(call *invocation) error { return h.inspectEnclave(network, call.operands(1)[0]) },
		})
	}
	i := slices.IndexFunc(args, func(arg string) bool { return slices.Contains(h.list("enclaves"), arg) })
	if i < 0 {
		return fmt.Errorf("no enclave found in %q", args)
	}
	if h.has("logs-masked") && args[1] == "logs" {
		return errors.New("rpc error: code = Internal desc = grpc: error while marshaling: string field contains invalid UTF-8")
	}
	args[i] = Enclave
	return kurtosis(network, args)
}

func (h Host) version(call *invocation) error {
	call.operands(0)
	version, _ := h.fault("version")
	fmt.Printf("CLI Version:   %s\n\nTo see the engine version (provided it is running): kurtosis engine status\n", strings.TrimSpace(cmp.Or(version, "1.18.1")))
	return nil
}

func (h Host) listEnclaves(call *invocation) error {
	call.operands(0)
	fmt.Println("UUID           Name   Status    Creation Time")
	for _, name := range h.list("enclaves") {
		fmt.Printf("%.12s   %s   RUNNING   Thu, 20 Aug 2026 10:00:00 UTC\n", enclaveUUID(name), name)
	}
	return nil
}

func (h Host) addEnclave(call *invocation) error {
	var name string
	call.StringVarP(&name, "name", "n", "", "")
	call.operands(0)
	if !validEnclave.MatchString(name) {
		return fmt.Errorf("enclave name '%s' doesn't match allowed enclave name regex", name)
	}
	if h.has("name-taken-meanwhile") {
		_ = writeFile(h.path("enclaves", name), os.O_EXCL, "") // The next one fails either way.
	}
	if writeFile(h.path("enclaves", name), os.O_EXCL, "") != nil {
		return fmt.Errorf("cannot create enclave '%s' because an enclave with that name already exists", name)
	}
	return h.record("standing", strconv.Itoa(len(h.list("enclaves"))))
}

func (h Host) removeEnclave(call *invocation) error {
	force := call.BoolP("force", "f", false, "")
	names := call.operands(1)
	if !*force || h.has("rm-fails") {
		return fmt.Errorf("an error occurred destroying enclave '%s'", names[0])
	}
	return os.Remove(h.path("enclaves", names[0]))
}

func (h Host) inspectEnclave(network, name string) (err error) {
	state, found := h.read("enclaves", name)
	if !found {
		return fmt.Errorf("no enclave found for identifier '%s'", name)
	}
	text := []byte(inspectHead + "UUID   Name   Ports   Status\n")
	if state != "" {
		text, err = os.ReadFile(filepath.Join(network, inspectFile))
	}
	fmt.Print(strings.NewReplacer(Enclave, name, "5d1c0e7a9b42", enclaveUUID(name)[:12]).Replace(string(text)))
	return err
}

func (h Host) runPackage(call *invocation) error {
	var enclave, argsFile, download string
	call.StringVar(&enclave, "enclave", "", "")
	call.StringVar(&argsFile, "args-file", "", "")
	call.StringVar(&download, "image-download", "missing", "")
	locators := call.operands(1)
	stock := locators[0] == "github.com/ethpandaops/ethereum-package"
	if _, err := os.Stat(filepath.Join(locators[0], "kurtosis.yml")); err != nil && !stock {
		return err
	}
	if download != "always" && download != "missing" {
		return fmt.Errorf("invalid image-download value: '%s'", download)
	}
	text, err := os.ReadFile(argsFile)
	if err != nil {
		return err
	}
	// Like the real one, it creates the enclave, or launches into one that is there.
	if err := errors.Join(writeFile(h.path("enclaves", enclave), os.O_TRUNC, ""), writeFile(h.path("launched", enclave+".yml"), os.O_TRUNC, string(text))); err != nil {
		return err
	}
	devnet, err := Interpret(text, stock)
	if err != nil {
		return starlarkFailure("interpreting", "Evaluation error: fail: "+err.Error())
	}
	if moved, found := h.fault("tag-moves"); found {
		err = writeFile(h.path("registry"), os.O_APPEND, moved)
	}
	for _, image := range devnet.Images {
		if download == "always" || h.find("images", image) == "" {
			_ = h.pull(image) // The images that no test names are taken to exist.
		}
	}
	if h.has("launch-hangs") {
		return h.hang()
	}
	if complaint, found := h.fault("launch-fails"); found {
		return starlarkFailure("executing", complaint)
	}
	if h.has("launch-in-pairs") && !h.Await("kurtosis run", 2) {
		return errors.New("no second launch came")
	}
	return errors.Join(err, writeFile(h.path("enclaves", enclave), os.O_TRUNC, "launched"))
}

func starlarkFailure(stage, complaint string) error {
	fmt.Printf("There was an error %s Starlark code \n%s\n\nError encountered running Starlark code.\n\n%s", stage, complaint, inspectHead)
	return errors.New("the run failed")
}
