// Package atomicfile writes a file whole or not at all, so that a failure or a kill never
// damages the file that was there before.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// WriteBytes replaces the file at path with data.
func WriteBytes(path string, data []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Write replaces the file at path with what fill writes to a buffered writer. If fill fails,
// its error is returned as it is and the file is left alone.
func Write(path string, fill func(w io.Writer) error) error {
	return Replace(path, func(draft string) error {
		file, err := os.OpenFile(draft, os.O_WRONLY, 0)
		if err != nil {
			return CannotWrite(path, err)
		}
		defer file.Close()
		w := bufio.NewWriter(file)
		if err := fill(w); err != nil {
			return err
		}
		if err := w.Flush(); err != nil {
			return CannotWrite(path, err)
		}
		return CannotWrite(path, file.Close())
	})
}

// Replace is Write for a writer that needs a file name, such as another program. The draft is
// an empty file beside path, with the same extension.
//
// A symbolic link is followed and an old file's permissions are kept. A device or a pipe, such
// as /dev/stdout, cannot be replaced, so fill is given its own name.
func Replace(path string, fill func(draft string) error) error {
	old, err := os.Stat(path)
	exists := err == nil
	target := path
	if exists {
		if old.IsDir() {
			return fmt.Errorf("cannot write %s: it is a folder", path)
		}
		if !old.Mode().IsRegular() {
			return fill(path)
		}
		if target, err = filepath.EvalSymlinks(path); err != nil {
			return CannotWrite(path, err)
		}
	}

	draft := filepath.Join(filepath.Dir(target), ".draft-"+rand.Text()[:10]+filepath.Ext(path))
	if err := os.WriteFile(draft, nil, 0o666); err != nil {
		return CannotWrite(path, err)
	}
	defer os.Remove(draft)
	if err := fill(draft); err != nil {
		return err
	}
	if err := flushToDisk(draft); err != nil {
		return CannotWrite(path, err)
	}
	if exists {
		if err := os.Chmod(draft, old.Mode().Perm()); err != nil {
			return CannotWrite(path, err)
		}
	}
	return CannotWrite(path, os.Rename(draft, target))
}

func flushToDisk(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// CannotWrite is err with the name of the file that was asked for, in place of that of any draft. It is nil if err is.
func CannotWrite(path string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
