package pbs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"assay/internal/output"
	"assay/internal/pbs/commitboost"
	"assay/internal/pbs/devnet/scenario"
)

// config is one thing to run: a scenario's name, a spec file or an args-file.
type config struct {
	name string
	spec scenario.Spec
	// args is nil for a scenario, which any backend may set up.
	args *commitboost.ArgsFile
	// optional marks a scenario of "all", which is skipped if the programs cannot run it.
	optional bool
}

// allScenarios stands for every named scenario.
const allScenarios = "all"

func hasExtension(path string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}

func isArgsFile(path string) bool { return hasExtension(path, ".yml", ".yaml") }

// readConfigs takes a folder for the args-files in it. A scenario's name comes
// before a folder's.
func readConfigs(names []string) (configs []*config, err error) {
	for _, name := range names {
		if strings.EqualFold(strings.TrimSpace(name), allScenarios) {
			for _, named := range scenario.Catalog {
				configs = append(configs, &config{name: named.Name, spec: named.Spec, optional: true})
			}
			continue
		}
		listed := []string{name}
		if _, unnamed := scenario.Find(name); unnamed != nil && output.IsFolder(name) {
			if listed, err = argsFilesIn(name); err != nil {
				return nil, err
			}
		}
		for _, name := range listed {
			config, err := readConfig(name)
			if err != nil {
				return nil, err
			}
			configs = append(configs, config)
		}
	}
	return configs, nil
}

func argsFilesIn(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	var files []string
	for _, entry := range entries {
		if !entry.IsDir() && isArgsFile(entry.Name()) && !strings.HasPrefix(entry.Name(), ".") {
			files = append(files, filepath.Join(folder, entry.Name()))
		}
	}
	if err == nil && len(files) == 0 {
		err = errors.New(folder + " holds no args-file (.yml, .yaml)")
	}
	return files, err
}

func readConfig(name string) (*config, error) {
	switch {
	case isArgsFile(name):
		args, err := commitboost.ReadArgsFile(name)
		if err != nil {
			return nil, err
		}
		spec, err := scenario.SpecOf(args.Text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return &config{name: name, spec: spec, args: args}, nil
	case hasExtension(name, ".json"):
		spec, err := output.Read(name, scenario.ReadSpec)
		if err != nil {
			return nil, err
		}
		return &config{name: name, spec: *spec}, nil
	}
	named, err := scenario.Find(name)
	if err != nil {
		return nil, fmt.Errorf("%w, and the name is not that of a Kurtosis args-file (.yml, .yaml) or a scenario file (.json)", err)
	}
	return &config{name: named.Name, spec: named.Spec}, nil
}

// argsFile writes a scenario's into the scratch folder.
func (c *config) argsFile(pkg *Package, scratch string) (*commitboost.ArgsFile, error) {
	if c.args != nil {
		return c.args, nil
	}
	text, err := pkg.argsFile(c.name, c.spec)
	if err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp(scratch, "")
	if err != nil {
		return nil, err
	}
	path := filepath.Join(folder, "args.yml")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		return nil, err
	}
	return commitboost.ReadArgsFile(path)
}
