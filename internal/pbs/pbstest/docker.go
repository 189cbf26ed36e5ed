package pbstest

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Docker is the main function of a program that stands in for the CLI. With no
// Host, it has no engine.
func Docker() { exitOn(Host(os.Getenv(HostVariable)).docker(os.Args[1:])) }

func (h Host) docker(args []string) error {
	if h == "" || h.has("no-docker") {
		return errors.New("failed to connect to the docker API; check if the daemon is running")
	}
	if err := h.record(append([]string{"docker"}, args...)...); err != nil {
		return err
	}
	return subcommand(args, map[string]func(*invocation) error{
		"version": dockerVersion, "pull": h.pullImage, "image inspect": h.inspectImage, "run": h.runContainer,
		"rm": h.removeContainer, "ps": h.listContainers, "container inspect": h.inspectContainer, "logs": h.containerLog,
	})
}

func printFormatted(format string, object any) error {
	parsed, err := template.New("").Funcs(template.FuncMap{"json": func(value any) (string, error) {
		text, err := json.Marshal(value)
		return string(text), err
	}}).Parse(format + "\n")
	if err != nil {
		return err
	}
	return parsed.Execute(os.Stdout, object)
}

func dockerVersion(call *invocation) error {
	format := call.String("format", "", "")
	call.operands(0)
	type part struct{ Version string }
	return printFormatted(*format, struct{ Server part }{part{"28.3.0"}})
}

func repoDigest(name, id string) string {
	return regexp.MustCompile(`[:@].*`).ReplaceAllString(name, "") + "@sha256:" + enclaveUUID(id) + enclaveUUID(id)
}

// find is the id of an image's name or digest in a table, whose last line wins.
func (h Host) find(table, name string) (id string) {
	text, _ := h.read(table)
	for line := range strings.Lines(text) {
		if cells := strings.Fields(line); len(cells) == 2 && (name == cells[0] || name == repoDigest(cells[0], cells[1])) {
			id = cells[1]
		}
	}
	return id
}

func (h Host) pull(name string) error {
	id := h.find("registry", name)
	if id == "" {
		return errors.New("error response from daemon: manifest unknown")
	}
	return writeFile(h.path("images"), os.O_APPEND, name+" "+id+"\n")
}

func (h Host) pullImage(call *invocation) error {
	call.BoolP("quiet", "q", false, "")
	return h.pull(call.operands(1)[0])
}

func (h Host) inspectImage(call *invocation) error {
	format := call.String("format", "", "")
	names := call.operands(1)
	image := struct {
		ID          string `json:"Id"`
		RepoDigests []string
	}{ID: h.find("images", names[0])}
	if image.ID == "" {
		return errors.New("error response from daemon: No such image: " + names[0])
	}
	if h.find("registry", repoDigest(names[0], image.ID)) != "" {
		image.RepoDigests = []string{repoDigest(names[0], image.ID)}
	}
	return printFormatted(*format, image)
}

var helixLaunch = regexp.MustCompile(`^printf %s "\$(\w+)" >(\S+) && exec /app/helix-relay --config (\S+)$`)

// runContainer knows one program: helix, behind a shell that writes its config.
func (h Host) runContainer(call *invocation) error {
	call.SetInterspersed(false)
	call.String("network", "", "")
	remove, name := call.Bool("rm", false, ""), call.String("name", "", "")
	entrypoint, env := call.String("entrypoint", "", ""), call.StringArrayP("env", "e", nil, "")
	command := call.operands(3)
	script := helixLaunch.FindStringSubmatch(command[2])
	if images, _ := h.read("images"); !slices.Contains(strings.Fields(images), command[0]) {
		return errors.New("unable to find image " + command[0])
	} else if *entrypoint != "sh" || command[1] != "-c" || script == nil || script[2] != script[3] || !slices.Contains(*env, script[1]) {
		return errors.New("sh: 1: not found")
	}
	if err := writeFile(h.path("containers", *name), os.O_EXCL, ""); err != nil {
		return err
	}
	err := h.helix(os.Getenv(script[1]), slices.Contains(*env, "RELAY_KEY") && os.Getenv("RELAY_KEY") != "")
	if *remove {
		err = errors.Join(err, os.Remove(h.path("containers", *name)))
	}
	return err
}

func (h Host) helix(config string, hasKey bool) error {
	if log, found := h.fault("helix-exits"); found {
		return errors.New(log)
	}
	if err := LoadHelixConfig(config); err != nil {
		return fmt.Errorf("thread 'main' panicked at crates/common/src/config.rs:209:51:\nfailed to parse config file: Error(%q, line: 1, column: 1)", err.Error())
	}
	if !hasKey {
		return errors.New("thread 'main' panicked at crates/common/src/config.rs:220:23:\nRELAY_KEY should be set: NotPresent")
	}
	if !h.has("helix-is-silent") {
		fmt.Println("2026-08-20T10:00:00Z INFO helix_common::metrics: starting metrics server")
	}
	return h.hang()
}

func (h Host) removeContainer(call *invocation) error {
	force := call.BoolP("force", "f", false, "")
	names := call.operands(1)
	if !*force {
		return errors.New("cannot remove a running container")
	}
	return os.Remove(h.path("containers", names[0]))
}

// exitedRow is a line of `docker ps`. Each enclave has all the exited services.
type exitedRow struct{ ID, enclave, service string }

func (r exitedRow) Label(name string) string {
	return map[string]string{"com.kurtosistech.enclave-id": enclaveUUID(r.enclave), "com.kurtosistech.id": r.service}[name]
}

func (h Host) listContainers(call *invocation) (err error) {
	format, all, filters := call.String("format", "", ""), call.BoolP("all", "a", false, ""), call.StringArray("filter", nil, "")
	call.operands(0)
	for _, filter := range *filters {
		if filter != "status=exited" && filter != "label=com.kurtosistech.container-type=user-service" {
			return fmt.Errorf("invalid filter %q", filter)
		}
	}
	for _, service := range h.list("exited") {
		if !*all {
			break
		}
		// Someone else's enclave has a service of the same name, which cannot be read.
		err = errors.Join(err, printFormatted(*format, exitedRow{"0123456789ab", "another", service}))
		for _, enclave := range h.list("enclaves") {
			err = errors.Join(err, printFormatted(*format, exitedRow{enclaveUUID(service)[:12], enclave, service}))
		}
	}
	return err
}

func (h Host) exited(id string) (state, log string, err error) {
	for _, service := range h.list("exited") {
		if text, _ := h.read("exited", service); enclaveUUID(service)[:12] == id {
			state, log, _ = strings.Cut(text, "\n")
			return state, log, nil
		}
	}
	return "", "", errors.New("error response from daemon: No such container: " + id)
}

func (h Host) inspectContainer(call *invocation) error {
	format := call.String("format", "", "")
	state, _, err := h.exited(call.operands(1)[0])
	if err != nil {
		return err
	}
	return printFormatted(*format, struct{ State jsontext.Value }{jsontext.Value(state)})
}

func (h Host) containerLog(call *invocation) error {
	tail := call.IntP("tail", "n", 1<<30, "")
	_, log, err := h.exited(call.operands(1)[0])
	lines := slices.Collect(strings.Lines(log))
	fmt.Fprint(os.Stderr, strings.Join(lines[max(len(lines)-*tail, 0):], ""))
	return err
}
