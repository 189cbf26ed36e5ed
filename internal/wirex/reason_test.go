package wirex_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/verdict"
	"assay/internal/wirex/client"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/fixture/fixturetest"
	"assay/internal/wirex/judge"
	"assay/internal/wirex/profile"
	"assay/internal/wirex/suite"
)

func declaring(t *testing.T, exception string) []*fixture.Entry {
	t.Helper()
	f := fixturetest.New(invalidTest, fixture.Blocks)
	f.JSON["blocks"].([]object)[1]["expectException"] = exception
	return fromFiles(t, f)
}

func TestBuiltInRejectionsHaveTheirReasonsChecked(t *testing.T) {
	t.Parallel()
	var invalid []*fixture.Entry
	for _, entry := range suite.Entries() {
		if entry.Invalid && suite.RunsByDefault(entry.ID, "full") && entry.Network == "Cancun" {
			invalid = append(invalid, entry)
		}
	}
	for _, r := range run(t, honest(t), invalid) {
		requirePass(t, r)
		require.Len(t, r.Rejections, 1, r.ID)
		require.True(t, r.Rejections[0].Checked, "%s: %s", r.ID, r.Rejections[0].Reason)
	}
}

func TestTheLoggedReasonIsHeldAgainstTheFixture(t *testing.T) {
	t.Parallel()
	source := honest(t)
	wrong := run(t, source, declaring(t, "BlockException.INVALID_GAS_USED"))[0]
	requireFailure(t, wrong, judge.WrongReason, "reads as INVALID_STATE_ROOT; expected BlockException.INVALID_GAS_USED; the client's reason: invalid merkle root")

	for exception, checked := range map[string]bool{
		"BlockException.INVALID_GAS_USED|BlockException.INVALID_STATE_ROOT": true,
		"BlockException.INVALID_GAS_USED|BlockException.OF_A_LATER_FORK":    false,
		"InvalidStateRoot": false,
	} {
		r := run(t, source, declaring(t, exception))[0]
		requirePass(t, r)
		require.Equal(t, checked, r.Rejections[0].Checked, exception)
		require.Contains(t, r.Rejections[0].Reason, "invalid merkle root")
	}
}

// withoutProfile is a client that is known only by the name in its Hello.
type withoutProfile struct{ *rigged }

func (withoutProfile) Profile() *profile.Profile { return profile.Bare("unknown") }

func TestValidationErrorIsHeldAgainstTheFixture(t *testing.T) {
	t.Parallel()
	stating := func(reason string) result {
		source := newRigged(t, func(instance *client.Instance, _ int) { intercept(t, instance, onRefusal(refusing(reason))) })
		return run(t, withoutProfile{source}, builtIn(invalidTest))[0]
	}
	requireFailure(t, stating("nonce too low"), judge.WrongReason, "NONCE_MISMATCH_TOO_LOW")
	for reason, checked := range map[string]bool{"invalid merkle root": true, "no idea": false, "": false} {
		r := stating(reason)
		requirePass(t, r)
		require.Equal(t, []verdict.Rejection{{Exception: "BlockException.INVALID_STATE_ROOT", Reason: reason, Checked: checked}}, r.Rejections)
	}
}

func TestAClientWithNoPeerIsAskedItsName(t *testing.T) {
	t.Parallel()
	r := run(t, withoutProfile{honest(t)}, declaring(t, "BlockException.INVALID_GAS_USED"), inEngineMode)[0]
	requireFailure(t, r, judge.WrongReason, "reads as INVALID_STATE_ROOT")
}
