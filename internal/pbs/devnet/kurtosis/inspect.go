package kurtosis

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"assay/internal/launch"
)

// Service is a row of `kurtosis enclave inspect`.
type Service struct {
	Name    string
	Running bool
	Ports   map[string]Port
}

// Port is one of a service's ports.
type Port struct {
	Private int
	// Public is a URL or a host and port. It is empty if none is published.
	Public string
}

var (
	enclaveStatus = regexp.MustCompile(`^Status:\s+(\S+)`)
	sectionTitle  = regexp.MustCompile(`^=+ (.+?) =+$`)
	serviceRow    = regexp.MustCompile(`^[0-9a-f]{8,}\s+(\S+)\s+(?:(.*?)\s+)?([A-Z]+)$`)
	portCell      = regexp.MustCompile(`^(\S+): (\d+)/\w+(?: -> (\S+))?$`)
)

// ParseInspect reads the services out of `kurtosis enclave inspect`.
func ParseInspect(output string) ([]Service, error) {
	var services []Service
	var status, section string
	listed := false
	for _, line := range launch.Lines(output) {
		if title := sectionTitle.FindStringSubmatch(line); title != nil {
			section = title[1]
			listed = listed || section == "User Services"
			continue
		}
		if match := enclaveStatus.FindStringSubmatch(line); match != nil && section == "" {
			status = match[1]
		}
		if section != "User Services" {
			continue
		}
		// Other lines here are the table's head and the CLI's own log.
		cell := strings.TrimSpace(line)
		if row := serviceRow.FindStringSubmatch(line); row != nil {
			services = append(services, Service{Name: row[1], Running: row[3] == "RUNNING", Ports: map[string]Port{}})
			cell = row[2]
		} else if cell == line || len(services) == 0 {
			continue
		}
		if err := services[len(services)-1].addPort(cell); err != nil {
			return nil, err
		}
	}
	switch {
	case status != "" && status != "RUNNING":
		return nil, fmt.Errorf("the enclave is %s", status)
	case status == "" || !listed:
		return nil, errors.New("output not recognised: it has no enclave status and table of user services")
	}
	return services, nil
}

func (s *Service) addPort(cell string) error {
	if cell == "" || cell == "<none>" {
		return nil
	}
	match := portCell.FindStringSubmatch(cell)
	if match == nil {
		return fmt.Errorf("output not recognised: %s has the port %q", s.Name, cell)
	}
	private, err := strconv.Atoi(match[2])
	s.Ports[match[1]] = Port{private, match[3]}
	return err
}
