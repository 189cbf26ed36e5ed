package exception

import "fmt"

// MarshalText lets a profile's digest cover its table.
func (r row) MarshalText() ([]byte, error) { return fmt.Append(nil, r.message, r.exceptions), nil }
