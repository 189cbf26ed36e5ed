package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"assay/internal/testenv"
)

func TestTheManualListsEveryBug(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "seeded-bugs.md"))
	require.NoError(t, err)
	for _, bug := range bugs {
		assert.Contains(t, string(page), "| `"+bug.name+"` | "+bug.description+" |")
		assert.NotEmpty(t, bug.message, "any failure would count as catching %s", bug.name)
	}
}
