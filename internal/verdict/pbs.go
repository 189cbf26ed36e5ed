package verdict

// Window is the slots that a pbs run observed.
type Window struct {
	Start uint64 `json:"start_slot"`
	End   uint64 `json:"end_slot"`
}

// Holds says whether the slot is in the window, both ends included.
func (w Window) Holds(slot uint64) bool { return w.Start <= slot && slot <= w.End }

// Death is a service that was down when a pbs run ended.
type Death struct {
	Service string `json:"service"`
	// Cause is the root cause from its log, or else how it failed to answer.
	Cause string `json:"cause"`
	// RootCause is what triage found, if it ran.
	RootCause *RootCause `json:"root_cause,omitzero"`
}

// RootCause is the crash beneath a service's other errors.
type RootCause struct {
	// Kind is Panic, Fatal or Killed.
	Kind     string  `json:"kind"`
	Location *string `json:"location"`
	Message  string  `json:"message"`
	LogTail  string  `json:"log_tail"`
}

// Provenance says what a pbs run was configured with.
type Provenance struct {
	ConfigPath string  `json:"config_path,omitempty"`
	ConfigHash string  `json:"config_hash,omitempty"`
	Images     []Image `json:"images"`
}

// Image is the container image that played a role.
type Image struct {
	Role string `json:"role"`
	Name string `json:"name"`
	// ID is null where the name was not resolved.
	ID *string `json:"id"`
}
