//go:build !linux

package geth

import "assay/internal/launch"

var startRelaxed = launch.Start
