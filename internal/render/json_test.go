package render_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/output"
	"assay/internal/render"
	"assay/internal/verdict"
)

func TestOutsideTextLeavesJSONValid(t *testing.T) {
	require.True(t, json.Valid([]byte(render.Written(t, output.WriteJSON[*verdict.Report]))))
}
