package sidecar

import (
	"testing"

	"assay/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }
