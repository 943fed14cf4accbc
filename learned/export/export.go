// Package export writes a model for hosts that do not run Go: as C, as ONNX or as an FMU.
//
// Each export is translated from the model's tapes, so every kind of model has all three. They
// take and give values in the recording's own units, and the same model always gives the same bytes.
package export

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/doppel/doppel/internal/atomicfile"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/internal/format"
)

// Target is a form in which a model can be exported.
type Target struct {
	Name string
	// Summary says in a few words what Write leaves at its path.
	Summary string
	Write   func(model *learned.Model, path string) error
}

// Targets lists every target.
var Targets = []Target{
	{"onnx", "a folder with encode.onnx, start.onnx, step.onnx and decode.onnx", ONNX},
	{"c", "one C99 file, with its header beside it", C},
	{"fmu", "an FMI 2.0 Co-Simulation unit", FMU},
}

// Write exports a model to the target of the given name.
func Write(model *learned.Model, target, path string) error {
	var names []string
	for _, t := range Targets {
		if t.Name == target {
			return t.Write(model, path)
		}
		names = append(names, t.Name)
	}
	return fmt.Errorf("cannot export to %q: choose one of %s", target, strings.Join(names, ", "))
}

// contents returns what a model's file holds.
func contents(model *learned.Model) (*format.Model, error) {
	var encoded bytes.Buffer
	if _, err := model.Reduced().WriteTo(&encoded); err != nil {
		return nil, err
	}
	m, err := format.Read(&encoded)
	if err == nil {
		m.Bases = model.Bases()
	}
	return m, err
}

// file is part of an export. Its name has slashes between folders.
type file struct {
	name string
	data []byte
}

// checkReplaceable refuses a file that the user did not name, unless it begins with the mark of an
// earlier export. What is not a plain file is left for writeFiles to refuse.
func checkReplaceable(path, mark string) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return nil
	}
	old, err := os.Open(path)
	if err != nil {
		return err
	}
	defer old.Close()
	start, err := io.ReadAll(io.LimitReader(old, int64(len(mark))))
	if err == nil && string(start) != mark {
		err = fmt.Errorf("cannot export: that would replace %s, which is not an earlier export; move it, or choose another name", path)
	}
	return err
}

// writeFiles writes files under a folder, making any folder that is missing. It replaces none
// of them until it has written them all.
func writeFiles(folder string, files []file) error {
	if len(files) == 0 {
		return nil
	}
	path := filepath.Join(folder, filepath.FromSlash(files[0].name))
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return atomicfile.Replace(path, func(draft string) error {
		if err := os.WriteFile(draft, files[0].data, 0o666); err != nil {
			return fmt.Errorf("cannot write %s: %w", path, err)
		}
		return writeFiles(folder, files[1:])
	})
}
