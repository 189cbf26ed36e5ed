package render

import (
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"assay/internal/verdict"
)

// JSON writes the report as it is stored, without holding its text in memory.
func JSON(w io.Writer, report *verdict.Report) error {
	encoder := jsontext.NewEncoder(w, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	return json.MarshalEncode(encoder, report, jsonv1.OmitEmptyWithLegacySemantics(true))
}
