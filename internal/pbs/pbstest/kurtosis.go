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
		err = errors.Join(err, service.flushLog())
	}
	if err := errors.Join(err, table.Flush(), renameio.WriteFile(filepath.Join(n.Dir, inspectFile), []byte(inspectHead+text.String()), 0o644)); err != nil {
		panic(err)
	}
}

func (s *Server) flushLog() error {
	file, err := os.OpenFile(s.LogPath(), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	for _, line := range s.log {
		fmt.Fprintln(file, line)
	}
	s.log = nil
	return file.Close()
}

// Kurtosis is the main function of a program that stands in for the CLI.
func Kurtosis() {
	serve := kurtosis
	if host := Host(os.Getenv(HostVariable)); host != "" {
		serve = host.kurtosis
	}
	if err := serve(os.Getenv(DirVariable), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "Error: ", err)
		os.Exit(1)
	}
}

func kurtosis(dir string, args []string) error {
	command := strings.Join(args[:min(len(args), 2)], " ")
	arity, known := map[string]int{"enclave inspect": 1, "service logs": 2, "service exec": 3}[command]
	if !known {
		return fmt.Errorf("unknown command %q for \"kurtosis\"", command)
	}
	var all bool
	var last int
	call := newInvocation(args[2:])
	if command == "service logs" {
		call.BoolVarP(&all, "all", "a", false, "")
		call.IntVarP(&last, "num", "n", 200, "")
	}
	if args = call.operands(arity); args[0] != Enclave {
		return fmt.Errorf("no enclave found for identifier '%s'", args[0])
	}
	file := map[string]string{"enclave inspect": inspectFile, "service logs": args[arity-1] + ".log", "service exec": metricsFile}[command]
	text, err := os.ReadFile(filepath.Join(dir, file))
	switch {
	case err != nil:
		return err
	case command == "service exec":
		return execCurl(args[1], args[2], string(text))
	case command == "service logs":
		lines := slices.Collect(strings.Lines(string(text)))
		if !all {
			lines = lines[max(len(lines)-last, 0):]
		}
		for _, line := range lines {
			fmt.Print("[", args[1], "] ", line)
		}
	default:
		fmt.Print(string(text))
	}
	return nil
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
