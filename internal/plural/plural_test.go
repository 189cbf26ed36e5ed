package plural

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOf(t *testing.T) {
	assert.Equal(t, "0 slots", Of(0, "slot"))
	assert.Equal(t, "1 delivered block", Of(uint64(1), "delivered block"))
	assert.Equal(t, "2 batches", Of(2, "batch"))
	assert.Equal(t, "2 epochs", Of(2, "epoch"))
}
