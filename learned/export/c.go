package export

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/template"
	"unicode"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/export/internal/cgen"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/latent"
	"github.com/doppel/doppel/learned/internal/tape"
)

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.New("").
	Funcs(template.FuncMap{"double": cgen.Double, "string": cgen.String, "floats": cgen.Floats, "doubles": cgen.Doubles}).
	ParseFS(templateFiles, "templates/*"))

// C writes a model as a C99 file and its header, which documents the calls. The path is that of
// either file, or of both less the extension. Every symbol begins with that name, so that
// several models link into one program. A file that the path does not name is replaced only if it
// is an earlier export.
func C(model *learned.Model, path string) error {
	folder, name := filepath.Split(path)
	if ext := filepath.Ext(name); ext == ".c" || ext == ".h" {
		name = strings.TrimSuffix(name, ext)
	}
	if strings.Trim(name, ".") == "" || isStream(path) {
		return fmt.Errorf("cannot export to %q: give a file name, such as twin.c", path)
	}
	if strings.ContainsAny(name, `"\`) || strings.Contains(name, "??") || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("cannot export to %q: C cannot #include a name with a double quote, a backslash, ?? or a control character", path)
	}
	m, err := contents(model)
	if err != nil {
		return err
	}
	library, err := newLibrary(m, name)
	if err != nil {
		return err
	}
	files, err := library.files()
	if err != nil {
		return err
	}
	for _, f := range files {
		if f.name != filepath.Base(path) {
			if err := checkReplaceable(filepath.Join(folder, f.name), cMark); err != nil {
				return err
			}
		}
	}
	return writeFiles(folder, files)
}

// cMark begins both files of every export to C.
const cMark = "/* A model exported by doppel"

// isStream reports whether path is a device or a pipe, which cannot take two files.
func isStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// library is what the templates of the C export are filled from.
type library struct {
	*format.Model
	// File is the name of both files, less the extension.
	File string
	// Prefix begins the names of functions and types, and Macro those of constants.
	Prefix, Macro string
	// Source is the translated tapes, which need Work floats that start on a multiple of Alignment.
	Source          string
	Work, Alignment int
	// Filtered is the filter of a long history, or nil, and Belief the floats that it remembers.
	Filtered *latent.Taped
	Belief   int
	// These are the constants of package latent, by which a twin splits or interpolates a step.
	Slack, GridSlack                  float64
	MaxSubsteps, FineBelow, FineProbe int
}

func newLibrary(m *format.Model, name string) (*library, error) {
	if err := checkModes(m, mostModesInC, "C"); err != nil {
		return nil, err
	}
	var unit cgen.Unit
	filtered, belief := latent.NewTaped(m), 0
	filter := cmp.Or(filtered, new(latent.Taped))
	if filtered != nil {
		belief = tape.Size(filter.Begin.OutputShape(0))
	}
	for _, f := range []struct {
		name string
		tape *tape.Tape
	}{
		{"encode", m.Tapes.Encode}, {"step", m.Tapes.Step}, {"decode", m.Tapes.Decode},
		{"direct", m.Tapes.Direct}, {"keypoints", m.Tapes.Keypoints}, {"distance", m.Tapes.Distance},
		{"recall", m.Tapes.Recall}, {"begin", filter.Begin}, {"carry", filter.Carry}, {"correct", filter.Correct},
	} {
		if f.tape == nil {
			continue
		}
		if err := unit.Add(f.name+"_tape", f.tape); err != nil {
			return nil, fmt.Errorf("cannot export the model's %s: %w", f.name, err)
		}
	}
	prefix := identifier(name)
	return &library{
		Model: m, File: name, Prefix: prefix, Macro: strings.ToUpper(prefix),
		Source: unit.Source(), Work: unit.Work() + cgen.Alignment, Alignment: cgen.Alignment, Filtered: filtered, Belief: belief,
		Slack: latent.Slack, GridSlack: latent.GridSlack, MaxSubsteps: latent.MaxSubsteps,
		FineBelow: latent.FineBelow, FineProbe: latent.FineProbe,
	}, nil
}

// files is the C file and then its header.
func (l *library) files() ([]file, error) {
	source, err := fill("model.c.tmpl", l)
	if err != nil {
		return nil, err
	}
	header, err := fill("model.h.tmpl", l)
	return []file{{l.File + ".c", source}, {l.File + ".h", header}}, err
}

// Interpolates reports whether a very short step follows a parabola through longer ones.
func (l *library) Interpolates() bool { return !l.Discrete && !l.Clocked }

// point is in a frame's pixels.
type point struct{ X, Y float64 }

// Centre is where the keypoint (0, 0) lies.
func (l *library) Centre() point {
	x, y := l.Framing.Locate(0, 0)
	return point{x, y}
}

// Unit is how far the keypoint (1, 1) lies from the centre.
func (l *library) Unit() point {
	x, y := l.Framing.Locate(1, 1)
	return point{x - l.Centre().X, y - l.Centre().Y}
}

func fill[Data *library | *unit](name string, data Data) ([]byte, error) {
	var text bytes.Buffer
	err := templates.ExecuteTemplate(&text, name, data)
	return text.Bytes(), err
}

// identifier is a name in lower case as a C identifier. Punctuation becomes an underscore and
// a character beyond ASCII its code point, so "Élan-2" is "ue9lan_2".
func identifier(name string) string {
	var b strings.Builder
	for _, r := range strings.ToLower(name) {
		switch {
		case r > unicode.MaxASCII:
			fmt.Fprintf(&b, "u%x", r)
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			b.WriteRune(r)
		default:
			b.WriteByte('_')
		}
	}
	if !unicode.IsLetter(rune(b.String()[0])) {
		return "model_" + b.String()
	}
	return b.String()
}
