// Package assets holds the scenarios and trained models that are built into the binary.
package assets

import (
	"embed"
	"io/fs"
	"slices"
	"strings"
)

//go:embed scenarios/*.toml models
var files embed.FS

// Scenarios lists the names of the bundled scenarios, in order.
func Scenarios() []string { return names("scenarios/", ".toml") }

// Models lists the names of the bundled models, in order.
func Models() []string { return names("models/", ".doppel") }

// Scenario is the text of a bundled scenario, if there is one of that name.
func Scenario(name string) ([]byte, bool) { return read("scenarios/" + name + ".toml") }

// Model is the file of a bundled model, if there is one of that name.
func Model(name string) ([]byte, bool) { return read("models/" + name + ".doppel") }

// Description says in a line what a bundled scenario is. It is the comment on the file's first line.
func Description(name string) string {
	text, _ := Scenario(name)
	line, _, _ := strings.Cut(string(text), "\n")
	return strings.TrimSpace(strings.TrimPrefix(line, "#"))
}

func read(path string) ([]byte, bool) {
	data, err := files.ReadFile(path)
	return data, err == nil
}

func names(folder, extension string) []string {
	paths, _ := fs.Glob(files, folder+"*"+extension) // fails only for a malformed pattern
	for i, path := range paths {
		paths[i] = strings.TrimSuffix(strings.TrimPrefix(path, folder), extension)
	}
	slices.Sort(paths)
	return paths
}
