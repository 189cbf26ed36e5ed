// Command assay tells Ethereum teams whether they can release.
package main

import (
	"os"

	"assay/internal/cli"
)

func main() { os.Exit(cli.Main()) }
