package render

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/gzip"

	"assay/internal/each"
	"assay/internal/verdict"
)

const (
	maxSlowest = 20
	// testsPerChunk is enough to compress well, and few enough to unpack on a click.
	testsPerChunk = 256
)

// testsData is the tests of a wirex report. What the lists need is in columns,
// which a browser reads quickly. The rest stays packed until a test is opened.
type testsData struct {
	Kinds []testKind `json:"kinds"`

	// A check's id is its name, a hyphen, and its kind's client and suffix.
	Names  []string  `json:"names"`
	KindOf []int     `json:"kind_of"`
	Millis []float64 `json:"ms"`
	// Explanations are empty for passes.
	Explanations []string `json:"explanations"`

	// Each chunk is a JSON array of testEvidence, in gzip.
	Chunks    [][]byte `json:"chunks"`
	ChunkSize int      `json:"chunk_size"`

	Slowest []int `json:"slowest"`
	// Disagreements are names with their suffixes. Agreement is a sentence, for when there is none.
	Disagreements []string          `json:"disagreements"`
	Agreement     string            `json:"agreement"`
	Notes         []string          `json:"notes"`
	Meanings      map[string]string `json:"meanings"`
	// Subjects has each client as a sentence starts with it.
	Subjects map[string]string `json:"subjects"`
}

// testKind is what many tests have in common.
type testKind struct {
	Client string         `json:"client"`
	Fork   string         `json:"fork"`
	Mode   string         `json:"mode"`
	Suffix string         `json:"suffix"`
	Result verdict.Result `json:"result"`
	Cause  string         `json:"cause"`
}

type testEvidence struct {
	Detail string         `json:"detail"`
	Data   jsontext.Value `json:"data"`
	// Transcript is that of a pass. A failure has its own in Data.
	Transcript []verdict.Event `json:"transcript,omitzero"`
}

func testsDataOf(run Run, tests []test) (data *testsData, err error) {
	data = &testsData{ChunkSize: testsPerChunk, Slowest: slowest(tests), Notes: notes(tests), Meanings: classMeanings, Subjects: map[string]string{}}
	kinds := map[testKind]int{}
	for _, t := range tests {
		name, suffix := t.splitID()
		kind := testKind{t.Client, t.Network, t.ModeName(), suffix, t.Result, t.Class}
		if _, known := kinds[kind]; !known {
			kinds[kind], data.Kinds = len(kinds), append(data.Kinds, kind)
			data.Subjects[t.Client] = subject(t.Client)
		}
		explanation := ""
		if t.Result != verdict.Pass {
			explanation = t.explanation()
		}
		data.Names, data.KindOf = append(data.Names, name), append(data.KindOf, kinds[kind])
		data.Millis, data.Explanations = append(data.Millis, t.Millis), append(data.Explanations, explanation)
	}
	for _, row := range disagreements(tests) {
		data.Disagreements = append(data.Disagreements, row.test)
	}
	if len(data.Disagreements) == 0 {
		data.Agreement = agreement(run.Report.Wirex, tests)
	}
	var transcripts map[string][]verdict.Event
	if run.Transcripts != nil {
		transcripts = run.Transcripts(data.notablePasses(tests))
	}
	data.Chunks, err = pack(run.Report.Checks, transcripts)
	return data, err
}

// slowest gives indexes of tests that were judged.
func slowest(tests []test) []int {
	var order []int
	for i := range tests {
		if tests[i].Result != verdict.Skip {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(tests[b].Millis, tests[a].Millis), a-b) })
	order, _ = firstOf(order, maxSlowest)
	return order
}

// notablePasses are those whose transcript someone will want: the slowest, and
// those of a test that another client fails.
func (d *testsData) notablePasses(tests []test) []*verdict.Check {
	var passes []*verdict.Check
	for i, t := range tests {
		_, disputed := slices.BinarySearch(d.Disagreements, t.name())
		if t.Result == verdict.Pass && (disputed || slices.Contains(d.Slowest, i)) {
			passes = append(passes, t.Check)
		}
	}
	return passes
}

func pack(checks []verdict.Check, transcripts map[string][]verdict.Event) ([][]byte, error) {
	var chunks [][]byte
	zipper := gzip.NewWriter(nil)
	for some := range slices.Chunk(checks, testsPerChunk) {
		evidence := each.Map(some, func(c verdict.Check) testEvidence { return testEvidence{c.Detail, c.Data, transcripts[c.ID]} })
		var chunk bytes.Buffer
		zipper.Reset(&chunk)
		if err := errors.Join(json.MarshalWrite(zipper, evidence, jsontext.AllowInvalidUTF8(true)), zipper.Close()); err != nil {
			return nil, err
		}
		chunks = append(chunks, chunk.Bytes())
	}
	return chunks, nil
}
