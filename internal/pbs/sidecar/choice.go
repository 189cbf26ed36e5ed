package sidecar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"assay/internal/launch"
	"assay/internal/pbs/evidence"
	"assay/internal/redact"
)

// Choice is what the command line says about the sidecar.
type Choice struct {
	// Name is NAME or NAME=BINARY.
	Name                    string
	ProfileFile, ConfigFile string
	Args                    []string
	// Attach is the port or the address of a sidecar that the user starts.
	Attach string
}

// Customizes says whether it has more than a name.
func (c *Choice) Customizes() bool {
	return c.ProfileFile != "" || c.ConfigFile != "" || len(c.Args) > 0 || c.Attach != ""
}

// Find refuses all that can be refused before a launch. What an attached sidecar
// is to be started with is printed to the console.
func (c *Choice) Find(ctx context.Context, console io.Writer) (_ *Binary, err error) {
	name, program, _ := strings.Cut(c.Name, "=")
	b := &Binary{choice: *c}
	if b.Profile, err = c.profile(strings.ToLower(strings.TrimSpace(name))); err != nil {
		return nil, err
	}
	for _, arg := range c.Args {
		if flag, _, _ := splitFlag(arg); slices.Contains(b.ReservedFlags, flag) {
			return nil, fmt.Errorf("--sidecar-arg cannot give -%s: assay sets the sidecar's address, chain and relays itself", flag)
		}
	}
	b.ExtraArgs = slices.Concat(b.ExtraArgs, c.Args)
	b.Secrets = b.findSecrets()
	if c.Attach != "" {
		if b.attachment, err = newAttachment(c.Attach, console); err != nil {
			return nil, fmt.Errorf("--attach: %w", err)
		}
	}
	if b.Path = cmp.Or(b.Binary, b.Name); program != "" || !b.Attached() {
		if err := b.locate(ctx, cmp.Or(program, b.Path)); err != nil {
			return nil, err
		}
	}
	if c.ConfigFile != "" {
		if err := b.adopt(c.ConfigFile); err != nil {
			return nil, fmt.Errorf("%s: %w", c.ConfigFile, err)
		}
	}
	return b, b.Secrets.Error(b.Settle(Example(Timing{LateInSlot: 2 * time.Second, HeaderTimeout: time.Second, PayloadTimeout: time.Second})))
}

func (c *Choice) profile(name string) (*Profile, error) {
	if c.ProfileFile != "" {
		return loadProfile(c.ProfileFile, name)
	}
	if name == "" && c.ConfigFile != "" && !strings.EqualFold(filepath.Ext(c.ConfigFile), ".toml") {
		name = "mev-boost"
	}
	profile, err := Profiles.Builtin(cmp.Or(name, evidence.CommitBoost))
	if err != nil {
		return nil, fmt.Errorf("there is no sidecar %q: want %s, or either with =BINARY", name, strings.Join(Profiles.Names(), " or "))
	}
	return profile, nil
}

// loadProfile takes the name that --sidecar gave, if any.
func loadProfile(path, name string) (*Profile, error) {
	profile, err := Profiles.Load(path)
	if err == nil && name != "" && !strings.EqualFold(name, profile.Name) && name != profile.Family() {
		return nil, fmt.Errorf("--sidecar names %s, but %s is the profile of %s", name, path, profile.Name)
	}
	return profile, err
}

func (b *Binary) locate(ctx context.Context, program string) (err error) {
	if b.Path, err = launch.FindBinary(program); err != nil {
		advice := "put the binary"
		if b.Download != "" {
			advice = "get a binary from " + b.Download + ", and put it"
		}
		return fmt.Errorf("%w: %s on PATH or give --sidecar %s=PATH", err, advice, b.Name)
	}
	// A profile that tells no releases apart may be of a program that has no --version.
	oldest := b.Releases[0].Since
	if oldest == "" {
		return nil
	}
	if b.Version = askVersion(ctx, b.Path); b.before(oldest) {
		return errors.New(b.String() + " is too old: assay supports " + oldest + " and later, which you can get from " + cmp.Or(b.Download, "its makers"))
	}
	return nil
}

var secretName = regexp.MustCompile(`(?i)key|token|secret|password|jwt|auth`)

// findSecrets takes the values of the variables and flags whose names say that they are secret, and those in URLs.
func (b *Binary) findSecrets() (secrets redact.Secrets) {
	add := func(name, value string) {
		if address, err := redact.ParseURL(value); err == nil && strings.Contains(value, "://") {
			secrets = append(secrets, redact.InURL(address)...)
		} else if secretName.MatchString(name) {
			secrets = append(secrets, redact.Values(value)...)
		}
	}
	for name, value := range b.Env {
		add(name, value)
	}
	lastFlag := ""
	for _, arg := range slices.Concat(b.Run, b.ExtraArgs) {
		flag, value, _ := splitFlag(arg)
		if flag == "" {
			add(lastFlag, arg)
		}
		add(flag, value)
		lastFlag = flag
	}
	return secrets
}

// Flags are the words of a command line that choose this sidecar again, less their secrets.
func (b *Binary) Flags() (words []string) {
	add := func(flag, value string) {
		if value != "" {
			words = append(words, flag, value)
		}
	}
	add("--sidecar", b.choice.Name)
	add("--sidecar-profile", b.choice.ProfileFile)
	add("--sidecar-config", b.choice.ConfigFile)
	add("--attach", b.choice.Attach)
	for _, arg := range b.choice.Args {
		words = append(words, "--sidecar-arg="+b.Secrets.Scrub(arg))
	}
	if len(words) == 0 {
		add("--sidecar", b.Name)
	}
	return words
}
