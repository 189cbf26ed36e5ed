package launch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"assay/internal/bounded"
)

// Profile says how to start a program. Each kind of program embeds it, inline,
// in a profile of its own. Files, Env and the arguments are templates.
type Profile struct {
	Name string `yaml:"name"`
	// Extends names a built-in profile whose settings are the defaults.
	Extends string `yaml:"extends"`
	// Binary is looked up in PATH if the user names none.
	Binary string            `yaml:"binary"`
	Files  map[string]string `yaml:"files"`
	Env    map[string]string `yaml:"env"`
	// Init, if set, runs to its end before Run. Both are arguments of Binary.
	Init      []string `yaml:"init"`
	Run       []string `yaml:"run"`
	ExtraArgs []string `yaml:"extra_args"`
	// PrivateNetwork is for a program that cannot be told to listen on loopback alone.
	PrivateNetwork bool `yaml:"private_network"`
}

func (p *Profile) base() *Profile { return p } //nolint:unused // Catalog calls it through its type parameter.

// Catalog reads the profiles of one kind. Their Check finds mistakes before any
// program is started.
type Catalog[T any, P interface {
	*T
	base() *Profile
	Check() error
}] struct {
	// Files has the built-in profiles, as builtin/NAME.yaml.
	Files fs.FS
}

// Names lists the built-in profiles.
func (c Catalog[T, P]) Names() []string {
	names, _ := fs.Glob(c.Files, "builtin/*.yaml") // The pattern is well formed.
	for i, name := range names {
		names[i] = strings.TrimSuffix(path.Base(name), ".yaml")
	}
	return names
}

// Builtin gives a profile that comes with assay.
func (c Catalog[T, P]) Builtin(name string) (P, error) {
	text, err := fs.ReadFile(c.Files, "builtin/"+strings.ToLower(name)+".yaml")
	if err != nil {
		return nil, fmt.Errorf("no profile is named %q: the built-in ones are %s", name, strings.Join(c.Names(), ", "))
	}
	return c.Parse(text)
}

// Load reads a user's profile.
func (c Catalog[T, P]) Load(path string) (profile P, err error) {
	text, err := bounded.YAMLFile(path)
	if err == nil {
		profile, err = c.Parse(text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return profile, nil
}

var validName = regexp.MustCompile(`^[\w.+-]+$`)

// Parse reads a profile, on top of the one that it extends.
func (c Catalog[T, P]) Parse(text []byte) (profile P, err error) {
	profile = new(T)
	if err := overlay(profile, text); err != nil {
		return nil, err
	}
	if !validName.MatchString(profile.base().Name) {
		return nil, errors.New(`"name" is required, and may hold only ASCII letters, digits and _.+-`)
	}
	if parent := profile.base().Extends; parent != "" {
		if profile, err = c.Builtin(parent); err != nil {
			return nil, fmt.Errorf(`"extends": %w`, err)
		}
		if err := overlay(profile, text); err != nil {
			return nil, err
		}
	}
	if len(profile.base().Run) == 0 {
		return nil, errors.New(`"run" must list the program's arguments`)
	}
	return profile, profile.Check()
}

func overlay(profile any, text []byte) error {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	err := decoder.Decode(profile)
	if errors.Is(err, io.EOF) {
		return errors.New("the file is empty")
	}
	for err == nil {
		var next yaml.Node
		if err = decoder.Decode(&next); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil && next.Content[0].Tag != "!!null" {
			return fmt.Errorf("line %d: a file holds one profile", next.Line)
		}
	}
	return err
}
