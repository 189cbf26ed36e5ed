package wirex

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"assay/internal/wirex/client"
	"assay/internal/wirex/profile"
)

// Clients say which local clients a command is about.
type Clients struct {
	// Specs are each NAME[=BINARY].
	Specs        []string
	ProfileFiles []string
	// Args are each [NAME=]ARGUMENT, to add to the command line of one client or of all.
	Args           []string
	SyncLoopMillis uint
}

// clientChoice is one --client. Its profile is nil for the embedded client.
type clientChoice struct {
	name, binary string
	profile      *profile.Profile
	// flags select this client again.
	flags []string
}

// choices reads NAME[=BINARY]. NAME may be PROFILE@LABEL, to tell builds apart.
// With no --client, the user's profiles are the clients.
func (c *Clients) choices() ([]clientChoice, error) {
	own, specs := map[string]clientChoice{}, c.Specs
	for _, path := range c.ProfileFiles {
		loaded, err := profile.Catalog.Load(path)
		if err != nil {
			return nil, err
		}
		own[strings.ToLower(loaded.Name)] = clientChoice{profile: loaded, flags: []string{"--client-profile", path}}
		if len(c.Specs) == 0 {
			specs = append(specs, loaded.Name)
		}
	}
	var choices []clientChoice
	for _, spec := range specs {
		name, binary, _ := strings.Cut(spec, "=")
		name = strings.ToLower(strings.TrimSpace(name))
		profileName, _, _ := strings.Cut(name, "@")
		choice, isOwn := own[profileName]
		var err error
		switch {
		case slices.ContainsFunc(choices, func(other clientChoice) bool { return other.name == name }):
			err = fmt.Errorf("it is given twice: tell builds apart as %s@old and %[1]s@new", profileName)
		case !isOwn && name == client.EmbeddedName && binary != "":
			err = errors.New("the embedded client has no binary: use geth=PATH")
		case !isOwn && strings.Contains(profileName, "/"):
			err = errors.New("name the client before its binary, as in geth=PATH")
		case !isOwn && name != client.EmbeddedName:
			choice.profile, err = profile.Catalog.Builtin(profileName)
		}
		if err != nil {
			return nil, fmt.Errorf("--client %s: %w", name, err)
		}
		// A shell does not expand a tilde after the name.
		if rest, found := strings.CutPrefix(binary, "~/"); found {
			binary = filepath.Join(os.Getenv("HOME"), rest)
		}
		choice.name, choice.binary, choice.flags = name, binary, slices.Concat(choice.flags, []string{"--client", spec})
		choices = append(choices, choice)
	}
	return choices, c.addArgs(choices)
}

func (c *Clients) addArgs(choices []clientChoice) error {
	for _, given := range c.Args {
		name, rest, _ := strings.Cut(given, "=")
		named := slices.IndexFunc(choices, func(choice clientChoice) bool { return strings.EqualFold(choice.name, name) })
		takers, argument := choices, given
		if named >= 0 {
			takers, argument = choices[named:named+1], rest
		}
		taken := false
		for i := range takers {
			if choice := &takers[i]; choice.profile != nil {
				// Several builds may share one of the user's profiles.
				own := *choice.profile
				own.ExtraArgs = append(slices.Clip(own.ExtraArgs), argument)
				if err := own.Check(); err != nil {
					return fmt.Errorf("--client-arg: %w", err)
				}
				choice.profile, choice.flags, taken = &own, append(choice.flags, "--client-arg="+redacted(argument)[0]), true
			}
		}
		if !taken {
			return errors.New("--client-arg is for a client binary, and the embedded client has no command line: give --client NAME=BINARY")
		}
	}
	return nil
}

func (c *clientChoice) open(workers int, syncLoopMillis uint) (client.Source, error) {
	if c.profile == nil {
		return client.NewEmbedded(runtime.GOMAXPROCS(0) / workers)
	}
	return client.NewProcess(c.name, c.profile, c.binary, syncLoopMillis)
}

func (r *run) openClients() error {
	if r.hive != nil {
		return r.openHiveClients()
	}
	choices, err := r.choices()
	if err != nil {
		return err
	}
	if r.Attach.EngineURL != "" {
		return r.openAttached()
	}
	if len(choices) == 0 {
		if r.rerun != nil && !r.rerun.onlyEmbedded() {
			return errors.New("--rerun-failed: the report has clients other than the embedded one: name them with --client")
		}
		choices = []clientChoice{{name: client.EmbeddedName}}
	}
	if r.Workers == AutoWorkers {
		r.Workers = workersFor(choices)
	}
	flagsOf := map[string][]string{}
	for _, choice := range choices {
		source, err := choice.open(r.Workers, r.SyncLoopMillis)
		if err != nil {
			return err
		}
		r.sources, flagsOf[choice.name] = append(r.sources, source), choice.flags
	}
	r.Reproduce = r.reproducer(flagsOf)
	return nil
}

func (r *run) openAttached() error {
	source, err := client.NewAttached(r.Attach.EngineURL, r.Attach.SecretFile, r.Attach.Peer)
	if err != nil {
		return err
	}
	// The journal stores the flags, and the report the command that reruns a test.
	r.Attach.EngineURL, r.Attach.Peer = source.Addresses()
	for i, flag := range r.Flags {
		r.Flags[i].Value = cmp.Or(map[string]string{"attach": r.Attach.EngineURL, "enode": r.Attach.Peer}[flag.Name], flag.Value)
	}
	r.sources, r.Workers = []client.Source{source}, 1
	r.Reproduce = r.reproducer(map[string][]string{
		source.Name(): attachFlags(r.Attach.EngineURL, r.Attach.SecretFile, r.Attach.Peer),
	})
	return nil
}

func attachFlags(engineURL, secretFile, peer string) []string {
	return []string{"--attach", engineURL, "--jwt-secret", secretFile, "--enode", peer}
}

// workersFor gives embedded clients more workers than there are cores, since a
// test waits between its messages. Other clients fill those gaps by booting.
func workersFor(choices []clientChoice) int {
	const most = 32 // Each worker is a process of some hundred megabytes.
	workers := runtime.GOMAXPROCS(0)
	if len(choices) == 1 && choices[0].profile == nil {
		workers *= 2
	}
	return min(workers, most)
}
