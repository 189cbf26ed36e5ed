package launch

import (
	"context"
	"errors"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAwaitEndsInEachOfThreeWays(t *testing.T) {
	process, err := Start(exec.Command("sleep", "60"))
	require.NoError(t, err)
	asked := 0
	require.NoError(t, process.Await(t.Context(), func() bool { asked++; return asked == 3 }))
	require.Equal(t, 3, asked)

	never, late := func() bool { return false }, errors.New("too late")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(late)
	require.ErrorIs(t, process.Await(ctx, never), late)

	process.Kill()
	require.ErrorIs(t, process.Await(t.Context(), never), ErrExited)
}
