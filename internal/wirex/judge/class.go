package judge

import "slices"

// Class is the stable cause of anything but a pass. Reports store it.
type Class string

// Failures of the client.
const (
	Accepted         Class = "accepted"
	TransientValid   Class = "transient-valid"
	Rejected         Class = "rejected"
	ChildRejected    Class = "child-rejected"
	WrongReason      Class = "wrong-reason"
	WrongBlame       Class = "wrong-blame"
	AncestorRejected Class = "ancestor-rejected"
	WrongHead        Class = "wrong-head"
	WrongChain       Class = "wrong-chain"
	WrongStatus      Class = "wrong-status"
	WrongDisconnect  Class = "wrong-disconnect"
	ForgeryKept      Class = "forgery-kept"
	WrongReply       Class = "wrong-reply"
	NoReply          Class = "no-reply"
	WrongState       Class = "wrong-state"
	LostData         Class = "lost-data"
	NoRestart        Class = "no-restart"
	NotOnWire        Class = "not-on-wire"
	WrongError       Class = "wrong-error"
	EngineError      Class = "engine-error"
	Timeout          Class = "timeout"
	Unresponsive     Class = "unresponsive"
	Disconnected     Class = "disconnected"
	Handshake        Class = "handshake"
	Crashed          Class = "crashed"
)

// Failures lists the classes above.
var Failures = []Class{
	Accepted, TransientValid, Rejected, ChildRejected, WrongReason, WrongBlame, AncestorRejected, WrongHead,
	WrongChain, WrongStatus, WrongDisconnect, WrongReply, NoReply, ForgeryKept, WrongState,
	LostData, NoRestart, NotOnWire, WrongError, EngineError, Timeout, Unresponsive, Disconnected, Handshake, Crashed,
}

// FailureNames are the Failures as text.
func FailureNames() (names []string) {
	for _, class := range Failures {
		names = append(names, string(class))
	}
	return names
}

// Reasons to skip a test.
const (
	Uncarriable Class = "uncarriable"
	TooShort    Class = "too-short"
	// Unsupported is about the client, and NotApplicable about the test, on any client.
	Unsupported   Class = "unsupported"
	NotApplicable Class = "not-applicable"
)

// Reasons why a test could not run. They are no fault of the client's, but
// they keep the run from passing.
const (
	BadFixture Class = "bad-fixture"
	Setup      Class = "setup"
)

// Skips reports whether the class leaves the client unjudged.
func (c Class) Skips() bool {
	return c == Uncarriable || c == TooShort || c == Unsupported || c == NotApplicable || c.CouldNotRun()
}

// CouldNotRun reports whether the test should have run, and did not.
func (c Class) CouldNotRun() bool { return c == BadFixture || c == Setup }

// Fails reports whether the class is charged to the client.
func (c Class) Fails() bool { return c != "" && !c.Skips() }

// MayFollowPause reports whether a correct client can end in the class because
// assay stood still, and so left it without a peer or ran out of time.
func (c Class) MayFollowPause() bool {
	return slices.Contains([]Class{Timeout, Unresponsive, Disconnected, Handshake, EngineError, WrongHead, NotOnWire, NoReply, Setup}, c)
}
