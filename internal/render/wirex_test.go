package render

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"assay/internal/verdict"
)

func TestJUnitOfARunThatProvedNothingIsNotGreen(t *testing.T) {
	report := verdict.NewReport("wirex", time.Unix(0, 0))
	report.Wirex = new(verdict.WirexRun)
	report.Conclude()
	var junit bytes.Buffer
	require.NoError(t, JUnit(&junit, report))
	require.Contains(t, junit.String(), `errors="1"`)
}
