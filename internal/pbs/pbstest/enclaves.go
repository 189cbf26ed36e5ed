package pbstest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

var validEnclave = regexp.MustCompile(`^[-A-Za-z0-9]{1,60}$`)

func (h Host) kurtosis(network string, args []string) error {
	if err := h.record(append([]string{"kurtosis"}, args...)...); err != nil {
		return err
	}
	known, err := subcommand(args, map[string]func([]string) error{
		"version": h.version, "run": h.runPackage,
		"enclave ls": h.listEnclaves, "enclave add": h.addEnclave, "enclave rm": h.removeEnclave,
		"enclave inspect": func(args []string) error { return h.inspectEnclave(network, args) },
	})
	if known {
		return err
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

func noFlags(*pflag.FlagSet) {}

func (h Host) version(args []string) error {
	version, found := h.fault("version")
	if !found {
		version = "1.18.1"
	}
	fmt.Printf("CLI Version:   %s\n\nTo see the engine version (provided it is running): kurtosis engine status\n", strings.TrimSpace(version))
	_, err := parse(args, 0, noFlags)
	return err
}

func (h Host) listEnclaves(args []string) error {
	fmt.Println("UUID           Name   Status    Creation Time")
	for _, name := range h.list("enclaves") {
		fmt.Printf("%.12s   %s   RUNNING   Thu, 20 Aug 2026 10:00:00 UTC\n", enclaveUUID(name), name)
	}
	_, err := parse(args, 0, noFlags)
	return err
}

func (h Host) addEnclave(args []string) error {
	var name string
	if _, err := parse(args, 0, func(flags *pflag.FlagSet) { flags.StringVarP(&name, "name", "n", "", "") }); err != nil {
		return err
	}
	if !validEnclave.MatchString(name) {
		return fmt.Errorf("enclave name '%s' doesn't match allowed enclave name regex", name)
	}
	if h.has("name-taken-meanwhile") {
		_ = h.write(os.O_EXCL, "", "enclaves", name) // The next one fails either way.
	}
	if h.write(os.O_EXCL, "", "enclaves", name) != nil {
		return fmt.Errorf("cannot create enclave '%s' because an enclave with that name already exists", name)
	}
	return h.record("standing", strconv.Itoa(len(h.list("enclaves"))))
}

func (h Host) removeEnclave(args []string) error {
	var force bool
	names, err := parse(args, 1, func(flags *pflag.FlagSet) { flags.BoolVarP(&force, "force", "f", false, "") })
	switch {
	case err != nil:
		return err
	case !force || h.has("rm-fails"):
		return fmt.Errorf("an error occurred destroying enclave '%s'", names[0])
	}
	return os.Remove(h.path("enclaves", names[0]))
}

func (h Host) inspectEnclave(network string, args []string) error {
	names, err := parse(args, 1, noFlags)
	if err != nil {
		return err
	}
	state, found := h.read("enclaves", names[0])
	if !found {
		return fmt.Errorf("no enclave found for identifier '%s'", names[0])
	}
	text := []byte(inspectHead + "UUID   Name   Ports   Status\n")
	if state != "" {
		text, err = os.ReadFile(filepath.Join(network, inspectFile))
	}
	fmt.Print(strings.NewReplacer(Enclave, names[0], "5d1c0e7a9b42", enclaveUUID(names[0])[:12]).Replace(string(text)))
	return err
}

func (h Host) runPackage(args []string) error {
	var enclave, argsFile, download string
	locators, err := parse(args, 1, func(flags *pflag.FlagSet) {
		flags.StringVar(&enclave, "enclave", "", "")
		flags.StringVar(&argsFile, "args-file", "", "")
		flags.StringVar(&download, "image-download", "missing", "")
	})
	if err != nil {
		return err
	}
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
	if err := errors.Join(h.write(os.O_TRUNC, "", "enclaves", enclave), h.write(os.O_TRUNC, string(text), "launched", enclave+".yml")); err != nil {
		return err
	}
	devnet, err := Interpret(text, stock)
	if err != nil {
		return starlarkFailure("interpreting", "Evaluation error: fail: "+err.Error())
	}
	if moved, found := h.fault("tag-moves"); found {
		err = h.write(os.O_APPEND, moved, "registry")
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
	return errors.Join(err, h.write(os.O_TRUNC, "launched", "enclaves", enclave))
}

func starlarkFailure(stage, complaint string) error {
	fmt.Printf("There was an error %s Starlark code \n%s\n\nError encountered running Starlark code.\n\n%s", stage, complaint, inspectHead)
	return errors.New("the run failed")
}
