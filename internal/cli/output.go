package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/doppel/doppel/internal/atomicfile"
	"github.com/doppel/doppel/internal/recording/sheet"
	"github.com/doppel/doppel/internal/recording/video"
	"github.com/doppel/doppel/learned"
)

// checkOutputFile reports, before any long work, why a file cannot be written at path.
func checkOutputFile(path string, inputs ...string) error {
	if old, err := os.Stat(path); err == nil && old.IsDir() || strings.HasSuffix(path, "/") {
		return fmt.Errorf("cannot write %s: it is a folder, and the result is a file", path)
	}
	return checkOutput(path, inputs...)
}

// checkOutput reports why a file or folder cannot be put at path, in place of any that is there.
func checkOutput(path string, inputs ...string) error {
	if path == "" {
		return errors.New("the output's name is empty")
	}
	if old, err := os.Stat(path); err == nil {
		if !old.IsDir() && !old.Mode().IsRegular() {
			return nil // a device or a pipe
		}
		for _, input := range inputs {
			if within(input, path) || within(path, input) && filepath.Ext(path) != modelExtension {
				return overwrites(path, input)
			}
		}
	}
	return probe(path, filepath.Dir(filepath.Clean(path)))
}

// checkOutputDir makes a folder for a command to add files to, or reports why it cannot.
func checkOutputDir(path string, inputs ...string) error {
	for _, input := range inputs {
		if within(path, input) {
			return fmt.Errorf("cannot write to %s: it is, or is inside, the input %s", path, input)
		}
	}
	if err := os.MkdirAll(path, 0o777); err != nil {
		return atomicfile.CannotWrite(path, err)
	}
	return probe(path, path)
}

// checkResultFile is checkOutputFile for what is not a model.
func checkResultFile(path string, inputs ...string) error {
	return cmp.Or(checkOutputFile(path, inputs...), checkNotModel(path))
}

// checkNotModel keeps another kind of result from taking a model's place.
func checkNotModel(path string) error {
	if filepath.Ext(path) == modelExtension {
		return fmt.Errorf("cannot write %s: %s names a model, and the result is not one", path, modelExtension)
	}
	return nil
}

// checkObservations is checkOutput for a model's rows, which go in a table, or its frames.
func checkObservations(info learned.Info, path string, inputs ...string) error {
	extension := strings.ToLower(filepath.Ext(path))
	switch {
	case !info.HasFrames() && (video.IsVideo(path) || video.IsImage(path)):
		return fmt.Errorf("cannot write %s: this model gives rows, so name a .csv or .npz file", path)
	case info.HasFrames() && (extension == ".csv" || sheet.IsBinary(path)):
		return fmt.Errorf("cannot write %s: this model gives frames, so name a folder, a .gif or an .mp4", path)
	case info.HasFrames() && !video.IsVideo(path):
		return cmp.Or(checkOutput(path, inputs...), checkNotModel(path))
	}
	return checkResultFile(path, inputs...)
}

// within reports whether path is the existing file or folder outer, or inside it, under any name.
func within(path, outer string) bool {
	target, err := os.Stat(outer)
	if err != nil || path == "" {
		return false
	}
	if real, err := filepath.EvalSymlinks(path); err == nil {
		path = real
	}
	path, _ = filepath.Abs(path)
	for {
		if file, err := os.Stat(path); err == nil && os.SameFile(file, target) {
			return true
		}
		parent := filepath.Dir(path)
		if parent == path {
			return false
		}
		path = parent
	}
}

// probe tries to make a file in the folder that path needs.
func probe(path, folder string) error {
	file, err := os.CreateTemp(folder, ".probe-")
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot write %s: there is no folder %s to write in", path, folder)
	}
	if err != nil {
		return atomicfile.CannotWrite(path, err)
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

func overwrites(path, input string) error {
	return fmt.Errorf("cannot write %s: that would overwrite the input %s", path, input)
}
