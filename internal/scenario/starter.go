package scenario

import _ "embed" // for Starter

// Starter is a commented scenario for a user to edit.
//
//go:embed starter.toml
var Starter string
