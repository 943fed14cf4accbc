package export

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/doppel/doppel/learned"
)

// FMU writes a model as an FMI 2.0 Co-Simulation unit, whose identifier comes from the file's
// name. It holds the C export as sources, and a binary for this machine's platform built by the
// compiler that $CC names, or else by cc.
func FMU(model *learned.Model, path string) error {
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
	binary, err := compile(sources, u.Prefix)
	if err != nil {
		return err
	}
	description, err := u.description()
	if err != nil {
		return err
	}
	var archive bytes.Buffer
	if err := pack(&archive, append([]file{description, binary}, sources...)); err != nil {
		return err
	}
	return writeFiles(folder, []file{{name, archive.Bytes()}})
}

// unit is what an FMU's wrapper and description are made from.
type unit struct {
	*library
	variables
	// GUID ties the description to the binary.
	GUID string
}

func newUnit(model *learned.Model, name string) (*unit, error) {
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

// platforms gives FMI's name for each system, less the word size, and its libraries' extension.
var platforms = map[string]struct{ name, extension string }{
	"linux":   {"linux", ".so"},
	"darwin":  {"darwin", ".dylib"},
	"windows": {"win", ".dll"},
}

// compile builds the shared library. It is for any processor of this machine's family, since an
// FMU is made to be passed on.
func compile(sources []file, name string) (file, error) {
	platform, known := platforms[runtime.GOOS]
	if !known {
		return file{}, fmt.Errorf("FMI 2.0 has no binaries for %s: export to C instead", runtime.GOOS)
	}
	command := strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("CC")), "cc"))
	compiler, err := exec.LookPath(command[0])
	if err != nil {
		return file{}, fmt.Errorf("an FMU needs a C compiler, and %q was not found: install gcc or clang, or name one in CC", command[0])
	}
	if compiler, err = filepath.Abs(compiler); err != nil {
		return file{}, err
	}
	folder, err := os.MkdirTemp("", "doppel-fmu-")
	if err != nil {
		return file{}, err
	}
	defer os.RemoveAll(folder)
	if err := writeFiles(folder, sources); err != nil {
		return file{}, err
	}

	// Relative names keep the temporary folder out of the binary.
	library := name + platform.extension
	args := append(command[1:], "-std=c99", "-O3", "-fPIC", "-shared", "-fvisibility=hidden", "-o", library)
	for _, source := range sources {
		if filepath.Ext(source.name) == ".c" {
			args = append(args, source.name)
		}
	}
	build := exec.Command(compiler, append(args, "-lm")...)
	build.Dir = folder
	if said, err := build.CombinedOutput(); err != nil {
		reason, _, _ := strings.Cut(strings.TrimSpace(string(said)), "\n")
		return file{}, fmt.Errorf("%s could not build the FMU: %s", command[0], cmp.Or(reason, err.Error()))
	}
	data, err := os.ReadFile(filepath.Join(folder, library))
	if err != nil {
		return file{}, fmt.Errorf("%s did not build the FMU: %w", command[0], err)
	}
	return file{"binaries/" + platform.name + strconv.Itoa(strconv.IntSize) + "/" + library, data}, nil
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
