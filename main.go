// Doppel learns a runnable twin of a physical system from its recordings.
package main

import (
	"os"

	"github.com/doppel/doppel/internal/cli"
)

// version is set by the Makefile.
var version string

func main() {
	os.Exit(cli.Main(version, os.Args[1:]))
}
