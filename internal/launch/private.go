package launch

import "errors"

// ErrNoPrivateNetwork is a system that gives a program no network of its own.
var ErrNoPrivateNetwork = errors.New("this system does not allow a network namespace")
