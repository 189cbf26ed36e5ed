package pbstest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/google/renameio/v2"
)

const (
	// Enclave is the name of a network's enclave.
	Enclave = "CB-Testnet"
	// DirVariable tells the Kurtosis stand-in a network's Dir.
	DirVariable = "PBSTEST_DIR"

	inspectFile = "inspect.txt"
	// metricsFile has the URL that is port 9090 inside the sidecar's container.
	metricsFile = "metrics.url"
)

const inspectHead = `Name:            ` + Enclave + `
UUID:            5d1c0e7a9b42
Status:          RUNNING
Creation Time:   Thu, 20 Aug 2026 10:00:00 UTC
Flags:           

========================================= Files Artifacts =========================================
UUID           Name
0c9e41b7d2aa   commit-boost-config

========================================== User Services ==========================================
`

// LogPath is the file that has a service's log.
func (s *Server) LogPath() string { return filepath.Join(s.network.Dir, s.Name+".log") }

// publish writes the network's state for the stand-in, which is another process.
func (n *Network) publish() {
	if n.Dir == "" {
		return
	}
	services := slices.DeleteFunc(slices.Clone(n.servers), func(s *Server) bool { return s.ports == nil })
	services = append(services, &Server{Name: "helix-relay-postgres-2", network: n, ports: []string{"postgresql: 5432/tcp"}})
	slices.SortFunc(services, func(a, b *Server) int { return cmp.Compare(a.Name, b.Name) })
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "UUID\tName\tPorts\tStatus")
	err := renameio.WriteFile(filepath.Join(n.Dir, metricsFile), []byte(n.Sidecar.Metrics.URL), 0o644)
	for i, service := range services {
		ports, status := service.ports, "RUNNING"
		if service.dead {
			ports, status = []string{"<none>"}, "STOPPED"
		}
		fmt.Fprintf(table, "%012x\t%s\t%s\t%s\n", 0xa0c0ffee0000+i, service.Name, ports[0], status)
		for _, port := range ports[1:] {
			fmt.Fprintf(table, "\t\t%s\t\n", port)
		}
		err = errors.Join(err, writeFile(service.LogPath(), os.O_APPEND, strings.Join(append(service.log, ""), "\n")))
		service.log = nil
	}
	if err := errors.Join(err, table.Flush(), renameio.WriteFile(filepath.Join(n.Dir, inspectFile), []byte(inspectHead+text.String()), 0o644)); err != nil {
		panic(err)
	}
}

// Kurtosis is the main function of a program that stands in for the CLI.
func Kurtosis() {
	serve := kurtosis
	if host := Host(os.Getenv(HostVariable)); host != "" {
		serve = host.kurtosis
	}
	exitOn(serve(os.Getenv(DirVariable), os.Args[1:]))
}

func kurtosis(dir string, args []string) error {
	read := func(enclave, file string) string {
		if enclave != Enclave {
			exitOn(fmt.Errorf("no enclave found for identifier '%s'", enclave))
		}
		text, err := os.ReadFile(filepath.Join(dir, file))
		exitOn(err)
		return string(text)
	}
	return subcommand(args, map[string]func(*invocation) error{
		"enclave inspect": func(call *invocation) error {
			_, err := fmt.Print(read(call.operands(1)[0], inspectFile))
			return err
		},
		"service logs": func(call *invocation) error {
			all, last := call.BoolP("all", "a", false, ""), call.IntP("num", "n", 200, "")
			names := call.operands(2)
			lines := slices.Collect(strings.Lines(read(names[0], names[1]+".log")))
			if !*all {
				lines = lines[max(len(lines)-*last, 0):]
			}
			for _, line := range lines {
				fmt.Print("[", names[1], "] ", line)
			}
			return nil
		},
		"service exec": func(call *invocation) error {
			words := call.operands(3)
			return execCurl(words[1], words[2], read(words[0], metricsFile))
		},
	})
}

func execCurl(service, command, metricsURL string) error {
	if !strings.HasPrefix(service, "commit-boost") || command != "curl -s http://localhost:9090/metrics" {
		return errors.New("the command was successfully executed but returned a non-zero exit code: '7'")
	}
	response, err := http.Get(metricsURL + "/metrics")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	fmt.Fprintln(os.Stderr, "The command was successfully executed and returned '0'.")
	_, err = io.Copy(os.Stdout, response.Body)
	return err
}
