package export

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/internal/format"
)

// FMU writes a model as an FMI 2.0 Co-Simulation unit, whose identifier comes from the file's
// name. It holds the C export as sources, and a binary built by the compiler that $CC names, or
// else by cc.
func FMU(model *learned.Model, path string) error { return FMUFor(model, path, os.Getenv("CC")) }

// FMUFor is [FMU] with a binary from each of some compilers, such as "cc" and
// "x86_64-w64-mingw32-gcc". Each is a program, and then any options.
func FMUFor(model *learned.Model, path string, compilers ...string) error {
	folder, name := filepath.Split(path)
	stem := strings.TrimSuffix(name, filepath.Ext(name))
	if strings.Trim(stem, ".") == "" {
		return fmt.Errorf("cannot export to %q: give a file name, such as twin.fmu", path)
	}
	u, err := newUnit(model, identifier(stem))
	if err != nil {
		return err
	}
	sources, err := u.sources()
	if err != nil {
		return err
	}
	binaries, err := buildAll(compilers, sources, u.Prefix)
	if err != nil {
		return err
	}
	description, err := u.description()
	if err != nil {
		return err
	}
	var archive bytes.Buffer
	if err := pack(&archive, slices.Concat([]file{description}, binaries, sources)); err != nil {
		return err
	}
	return writeFiles(folder, []file{{name, archive.Bytes()}})
}

func buildAll(commands []string, sources []file, name string) (binaries []file, err error) {
	for _, command := range commands {
		c, err := findCompiler(command)
		if err != nil {
			return nil, err
		}
		binary, err := c.build(sources, name)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(binaries, func(f file) bool { return f.name == binary.name }); i >= 0 {
			return nil, fmt.Errorf("%q and %q both build %s, and an FMU has room for one", commands[i], command, binary.name)
		}
		binaries = append(binaries, binary)
	}
	return binaries, nil
}

// unit is what an FMU's wrapper and description are made from.
type unit struct {
	*library
	variables
	// GUID ties the description to the binary.
	GUID string
}

func newUnit(model *learned.Model, name string) (*unit, error) {
	if model.Bases() != nil {
		return nil, errors.New("an FMU has a variable for each output, so name the cells that it is to give, as with --probe")
	}
	m, err := contents(model)
	if err != nil {
		return nil, err
	}
	u := new(unit)
	if u.library, err = newLibrary(m, name); err != nil {
		return nil, err
	}
	if u.variables, err = newVariables(model, m); err != nil {
		return nil, err
	}
	hash := sha256.New()
	if _, err := model.WriteTo(hash); err != nil {
		return nil, err
	}
	sum := hash.Sum(nil)
	u.GUID = fmt.Sprintf("{%x-%x-%x-%x-%x}", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
	return u, nil
}

// TakesHistory reports whether the FMU has a parameter for rows to start from.
func (u *unit) TakesHistory() bool { return u.Framing == nil && u.HasDynamics() }

// Timed is how many of the state's last coordinates are not averaged in the search for a steady state.
func (u *unit) Timed() int {
	if last := u.StateParts()[len(u.StateParts())-1]; last.Name == format.ClockPart {
		return max(u.Known, last.Size)
	}
	return u.Known
}

// sourceNames lists the files to compile.
func (u *unit) sourceNames() []string { return []string{u.File + ".c", u.File + "_fmi.c"} }

// sources is the C export and its wrapper, named as in the archive.
func (u *unit) sources() ([]file, error) {
	files, err := u.files()
	if err != nil {
		return nil, err
	}
	wrapper, err := fill("fmi.c.tmpl", u)
	files = append(files, file{u.sourceNames()[1], wrapper})
	for i := range files {
		files[i].name = "sources/" + files[i].name
	}
	return files, err
}

// pack writes a zip archive whose files all bear the earliest date that the format has.
func pack(w io.Writer, files []file) error {
	archive := zip.NewWriter(w)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)}
		header.SetMode(0o644)
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := entry.Write(f.data); err != nil {
			return err
		}
	}
	return archive.Close()
}
