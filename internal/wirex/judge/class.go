package judge

// Class is the stable cause of anything but a pass. Reports store it.
type Class string

// Failures of the client.
const (
	Accepted         Class = "accepted"
	TransientValid   Class = "transient-valid"
	Rejected         Class = "rejected"
	WrongBlame       Class = "wrong-blame"
	AncestorRejected Class = "ancestor-rejected"
	WrongHead        Class = "wrong-head"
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
	Accepted, TransientValid, Rejected, WrongBlame, AncestorRejected, WrongHead, NotOnWire,
	WrongError, EngineError, Timeout, Unresponsive, Disconnected, Handshake, Crashed,
}

// Reasons to skip a test.
const (
	Uncarriable Class = "uncarriable"
	TooShort    Class = "too-short"
	Unsupported Class = "unsupported"
)

// Reasons why a test could not run. They are no fault of the client's, but
// they keep the run from passing.
const (
	BadFixture Class = "bad-fixture"
	Setup      Class = "setup"
)

// Skips reports whether the class leaves the client unjudged.
func (c Class) Skips() bool {
	return c == Uncarriable || c == TooShort || c == Unsupported || c.CouldNotRun()
}

// CouldNotRun reports whether the test should have run, and did not.
func (c Class) CouldNotRun() bool { return c == BadFixture || c == Setup }

// Fails reports whether the class is charged to the client.
func (c Class) Fails() bool { return c != "" && !c.Skips() }
