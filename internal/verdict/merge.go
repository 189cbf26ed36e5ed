package verdict

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// AddProblem records why a part of the run did not happen.
func (r *Report) AddProblem(source, detail string) {
	r.Errors = append(r.Errors, Problem{Source: source, Detail: detail})
}

// Normalize gives a wirex report an order that does not depend on scheduling,
// and says each problem once.
func (r *Report) Normalize() {
	slices.SortFunc(r.Checks, func(a, b Check) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(r.Errors, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Detail, b.Detail))
	})
	r.Errors = slices.Compact(r.Errors)
}

// Part is a shard's report, and where it was read.
type Part struct {
	Source string
	Report *Report
}

// Merge joins the reports of all shards of one run. It refuses anything less or
// more, since a report of fewer tests could pass where the whole would not.
func Merge(parts []Part) (*Report, error) {
	if err := checkComplete(parts); err != nil {
		return nil, err
	}
	first := parts[0].Report
	run := *first.Wirex
	run.RunID = ""
	run.Shard, run.Planned, run.Expectations = nil, 0, slices.Clone(run.Expectations)
	run.Clients, run.Requests = slices.Clone(run.Clients), nil
	for i := range run.Expectations {
		run.Expectations[i].Matched, run.Expectations[i].Failing, run.Expectations[i].NowPassing = 0, 0, nil
	}
	merged := NewReport(first.Enclave, first.Timestamp)
	merged.Wirex = &run
	for _, part := range parts {
		report := part.Report
		if report.Timestamp.Before(merged.Timestamp) {
			merged.Timestamp = report.Timestamp
		}
		merged.Partial = merged.Partial || report.Partial || len(report.Checks) < report.Wirex.Planned
		merged.Checks = append(merged.Checks, report.Checks...)
		merged.Errors = append(merged.Errors, report.Errors...)
		run.Planned += report.Wirex.Planned
		run.Seconds = max(run.Seconds, report.Wirex.Seconds)
		if err := run.absorb(report.Wirex); err != nil {
			return nil, fmt.Errorf("%s: %w", part.Source, err)
		}
	}
	return merged, merged.RequireAllTested()
}

func checkComplete(parts []Part) error {
	if len(parts) == 0 {
		return errors.New("no report to merge")
	}
	sources := map[int]string{}
	for _, part := range parts {
		if part.Report.Wirex == nil || part.Report.Wirex.Shard == nil {
			return fmt.Errorf("%s is not the report of a shard", part.Source)
		}
		shard, first := part.Report.Wirex.Shard, parts[0].Report.Wirex.Shard
		switch {
		case shard.Count != first.Count:
			return fmt.Errorf("%s is one of %d shards, and %s one of %d", part.Source, shard.Count, parts[0].Source, first.Count)
		case shard.Index < 1 || shard.Index > shard.Count:
			return fmt.Errorf("%s claims to be shard %d of %d", part.Source, shard.Index, shard.Count)
		case (part.Report.Wirex.Quick == nil) != (parts[0].Report.Wirex.Quick == nil):
			return fmt.Errorf("only one of %s and %s ran with --quick", parts[0].Source, part.Source)
		case shard.Plan != first.Plan:
			return fmt.Errorf("%s and %s are of runs with different tests or clients", parts[0].Source, part.Source)
		case sources[shard.Index] != "":
			return fmt.Errorf("shard %d/%d is repeated: %s and %s", shard.Index, shard.Count, sources[shard.Index], part.Source)
		}
		sources[shard.Index] = part.Source
	}
	count := parts[0].Report.Wirex.Shard.Count
	for index := 1; index <= count; index++ {
		if sources[index] == "" {
			return fmt.Errorf("shard %d/%d is missing (%d of %d are here)", index, count, len(parts), count)
		}
	}
	return nil
}

func (r *WirexRun) absorb(shard *WirexRun) error {
	for _, client := range shard.Clients {
		if err := r.NoteVersion(client.Name, client.Version); err != nil {
			return err
		}
		otherProfile := func(known Client) bool {
			return known.Name == client.Name && known.Profile != "" && client.Profile != "" && known.Profile != client.Profile
		}
		if slices.ContainsFunc(r.Clients, otherProfile) {
			return fmt.Errorf("it ran the client %s with another profile than the first shard", client.Name)
		}
	}
	for _, request := range shard.Requests {
		if i := slices.IndexFunc(r.Requests, func(known Request) bool { return known.Flag == request.Flag }); i >= 0 {
			r.Requests[i].Tested = r.Requests[i].Tested || request.Tested
		} else {
			r.Requests = append(r.Requests, request)
		}
	}
	sameEntry := func(a, b Expectation) bool {
		return a.Line == b.Line && a.ID == b.ID && a.Pattern == b.Pattern && a.Class == b.Class && a.Mode == b.Mode && strings.EqualFold(a.Client, b.Client)
	}
	if !slices.EqualFunc(r.Expectations, shard.Expectations, sameEntry) {
		return errors.New("it has other known failures than another shard")
	}
	for i, known := range shard.Expectations {
		r.Expectations[i].Matched += known.Matched
		r.Expectations[i].Failing += known.Failing
		r.Expectations[i].NowPassing = slices.Concat(r.Expectations[i].NowPassing, known.NowPassing)
	}
	return nil
}
