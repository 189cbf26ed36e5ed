package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"assay/internal/wirex/client"
	"assay/internal/wirex/profile"
)

// clientFlags say which local clients a command is about.
type clientFlags struct {
	clients        []string
	profileFiles   []string
	syncLoopMillis uint
}

func (f *clientFlags) addTo(cmd *cobra.Command, usage string) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.clients, "client", nil, usage)
	flags.StringArrayVar(&f.profileFiles, "client-profile", nil, "add the client profile in this YAML `file`; repeatable")
	flags.UintVar(&f.syncLoopMillis, "wirex-sync-loop-interval", 10, "`milliseconds` between runs of a client's sync timer, where it has one; 0 to leave it")
	complete(cmd, "client", append(profile.Names(), client.EmbeddedName)...)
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
func (f *clientFlags) choices() ([]clientChoice, error) {
	own, specs := map[string]clientChoice{}, f.clients
	for _, path := range f.profileFiles {
		loaded, err := profile.Load(path)
		if err != nil {
			return nil, err
		}
		own[strings.ToLower(loaded.Name)] = clientChoice{profile: loaded, flags: []string{"--client-profile", path}}
		if len(f.clients) == 0 {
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
			choice.profile, err = profile.Builtin(profileName)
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
	return choices, nil
}

func (c *clientChoice) open(workers int, syncLoopMillis uint) (client.Source, error) {
	if c.profile == nil {
		return client.NewEmbedded(runtime.GOMAXPROCS(0) / workers)
	}
	return client.NewProcess(c.name, c.profile, c.binary, syncLoopMillis)
}
