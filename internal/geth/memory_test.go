//go:build linux

package geth

import (
	"runtime/debug"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
)

func TestTheCollectorIsOffEvenForTheFirstNode(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	synctest.Test(t, func(t *testing.T) {
		keeper := newHeapKeeper()
		keeper.betweenNodes()
		defer keeper.collect.Stop()
		synctest.Wait()
		require.Equal(t, -1, debug.SetGCPercent(100))
	})
}
