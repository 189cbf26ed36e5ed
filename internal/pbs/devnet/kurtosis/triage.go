package kurtosis

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"assay/internal/launch"
	"assay/internal/pbs/verify"
	"assay/internal/verdict"
)

const logTailLines = 20

// TriageReport is the dead services of an enclave.
type TriageReport struct {
	SchemaVersion int       `json:"schema_version"`
	Enclave       Enclave   `json:"enclave"`
	Failed        []Failure `json:"failed"`
}

// Failure is a service that is not running.
type Failure struct {
	Service string `json:"service"`
	// Status is STOPPED, or UNLISTED for one that only Docker knows.
	Status    string             `json:"status"`
	RootCause *verdict.RootCause `json:"root_cause,omitzero"`
}

// Cause is the failure in one line.
func (f Failure) Cause() string {
	if f.RootCause == nil {
		return "its log shows no cause"
	}
	return f.RootCause.Message
}

var enclaveUUID = regexp.MustCompile(`(?m)^UUID:\s+([0-9a-f]+)`)

// Triage finds out why each dead service died. The target knows what is secret.
func (e Enclave) Triage(ctx context.Context, target *verify.Target) (*TriageReport, error) {
	text, err := output(ctx, "enclave", "inspect", string(e))
	if err != nil {
		return nil, err
	}
	inspect := strings.Join(launch.Lines(string(text)), "\n")
	// Either source will do: Kurtosis lists nothing of a stopped enclave, and
	// Docker nothing of one on Kubernetes.
	listed, listErr := ParseInspect(inspect)
	containers, dockerErr := deadContainers(ctx, inspect)
	if listErr != nil && len(containers) == 0 {
		return nil, errors.Join(listErr, dockerErr)
	}
	report := &TriageReport{SchemaVersion: verdict.SchemaVersion, Enclave: e}
	for _, service := range listed {
		if !service.Running {
			report.Failed = append(report.Failed, Failure{Service: service.Name, Status: "STOPPED"})
		}
	}
	for name, container := range containers {
		// One that ended well did a task of the launch.
		if container.ExitCode != 0 && !slices.ContainsFunc(listed, func(s Service) bool { return s.Name == name }) {
			report.Failed = append(report.Failed, Failure{Service: name, Status: "UNLISTED"})
		}
	}
	slices.SortFunc(report.Failed, func(a, b Failure) int { return strings.Compare(a.Service, b.Service) })
	var reading sync.WaitGroup
	for i, failure := range report.Failed {
		reading.Go(func() {
			report.Failed[i].RootCause = e.diagnose(ctx, target, failure.Service, containers[failure.Service])
		})
	}
	reading.Wait()
	return report, ctx.Err()
}

// diagnose turns to Docker where Kurtosis gives no cause, as its log stream
// breaks off at a byte that is not UTF-8.
func (e Enclave) diagnose(ctx context.Context, target *verify.Target, service string, dead *container) *verdict.RootCause {
	log := e.LastLines(ctx, service)
	cause, found := launch.RootCause(log)
	if dead == nil {
		return rootCause(target, log)
	}
	if !found || cause.Kind != launch.Panic {
		if whole, err := execute(ctx, commandTimeout, exec.Command("docker", "logs", "--tail", tailLines, dead.id)); err == nil && len(whole) > 0 {
			log = whole
		}
	}
	// The kernel leaves no line in the log of what it kills.
	const sigkill = 128 + 9
	logged := rootCause(target, log)
	switch {
	case dead.OOMKilled:
		return describe(target, launch.Cause{Kind: launch.Killed, Message: "it ran out of memory, and the kernel killed it"}, log)
	case dead.ExitCode == sigkill && logged == nil:
		return describe(target, launch.Cause{Kind: launch.Killed, Message: "it was killed by SIGKILL"}, log)
	default:
		return logged
	}
}

// rootCause is nil for a log that shows none.
func rootCause(target *verify.Target, log []string) *verdict.RootCause {
	if cause, found := launch.RootCause(log); found {
		return describe(target, cause, log)
	}
	return nil
}

func describe(target *verify.Target, cause launch.Cause, log []string) *verdict.RootCause {
	tail := slices.Clone(log[max(len(log)-logTailLines, 0):])
	for i, line := range tail {
		tail[i] = target.Quote(line)
	}
	root := &verdict.RootCause{Kind: string(cause.Kind), Message: target.Quote(cause.Message), LogTail: strings.Join(tail, "\n")}
	if cause.Location != "" {
		root.Location = new(target.Quote(cause.Location))
	}
	return root
}

// container is the state of a service's container.
type container struct {
	ExitCode  int  `json:"ExitCode"`
	OOMKilled bool `json:"OOMKilled"`

	id string
}

// deadContainers are by service. They are told by their labels, as every enclave
// of a batch has services of the same names.
func deadContainers(ctx context.Context, inspect string) (map[string]*container, error) {
	uuid := enclaveUUID.FindStringSubmatch(inspect)
	if uuid == nil {
		return nil, errors.New("kurtosis enclave inspect: output not recognised: it has no UUID")
	}
	table, err := docker(ctx, commandTimeout, "ps", "--all", "--filter", "status=exited", "--filter", "label=com.kurtosistech.container-type=user-service",
		"--format", `{{.ID}} {{.Label "com.kurtosistech.enclave-id"}} {{.Label "com.kurtosistech.id"}}`)
	if err != nil {
		return nil, err
	}
	containers := map[string]*container{}
	for _, row := range launch.Lines(string(table)) {
		// Kurtosis shows the start of a UUID, and Docker lists the newest first.
		cells := strings.Fields(row)
		if len(cells) != 3 || !strings.HasPrefix(cells[1], uuid[1]) || containers[cells[2]] != nil {
			continue
		}
		dead := &container{id: cells[0]}
		state, err := docker(ctx, commandTimeout, "container", "inspect", "--format", "{{json .State}}", dead.id)
		if err == nil {
			err = json.Unmarshal(state, dead)
		}
		if err != nil {
			return containers, fmt.Errorf("the state of %s: %w", cells[2], err)
		}
		containers[cells[2]] = dead
	}
	return containers, nil
}
