package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/doppel/doppel/internal/recording/array"
)

// series is one recording in a folder, with a numbered file for each time, or one for each array and time.
type series struct {
	path  string
	steps []step
	// tables are the folder's other files, which may have times, inputs and parameters.
	tables []string
}

// step is the files of one time, and the number in their names.
type step struct {
	number float64
	files  []snapshot
}

// snapshot is a file of one time. name is for an array that has none of its own.
type snapshot struct{ path, name string }

var (
	// numberedFile captures the words before a name's last number, and that number.
	numberedFile = regexp.MustCompile(`^(.*?)[ _.=-]*(\d+(?:\.\d+)?(?:e[-+]\d+)?)$`)
	// runWord begins the name of a file that is a whole recording.
	runWord = regexp.MustCompile(`(?i)(^|[ _-])(run|case|sim|simulation|traj|trajectory|trial|train|test|sample|exp|experiment)$`)
)

// fewestUntimed is how many files make a series where no time says that they are one.
const fewestUntimed = 16

// IsSeries reports whether a folder is one recording with an array for each time, which [Open] reads.
func IsSeries(dir string, hints Hints) bool { return findSeries(dir, hints) != nil }

// findSeries is nil unless the folder's numbered files each hold a field, and a single time or none.
func findSeries(dir string, hints Hints) *series {
	entries, _ := os.ReadDir(dir) // The caller meets any fault again.
	s, numbered := &series{path: dir}, map[float64][]snapshot{}
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(dir, entry.Name())
		_, arrays := snapshotForms[extension(name)]
		switch m := numberedFile.FindStringSubmatch(stem(name)); {
		case entry.IsDir() || strings.HasPrefix(name, "."):
		case arrays && m != nil:
			number, _ := strconv.ParseFloat(m[2], 64)
			numbered[number] = append(numbered[number], snapshot{path, cmp.Or(m[1], unnamedField)})
		case arrays || extension(name) == ".csv":
			s.tables = append(s.tables, path)
		}
	}
	for _, number := range slices.Sorted(maps.Keys(numbered)) {
		// A lone t_9.npy is named for its time, and one beside u_9.npy holds it.
		if files := numbered[number]; len(files) == 1 && files[0].name != temperature && hints.IsTime(files[0].name) {
			files[0].name = unnamedField
		}
		s.steps = append(s.steps, step{number, numbered[number]})
	}
	if len(s.steps) < 2 {
		return nil
	}
	// A long matrix of a few columns is a table, and so is a whole recording.
	timed, tabular, wide := false, false, false
	first := s.steps[0].files[0]
	err := first.with(func(_ *os.File, arrays []array.Array) error {
		tabular = hasTimes(arrays, hints)
		for _, a := range arrays {
			shape := squeezed(a.Shape)
			timed = timed || hints.IsTime(leaf(a.Name)) && a.Len() == 1 || hints.expects(shape)
			wide = wide || a.IsNumeric() && a.Len() > widestColumns && !(len(shape) == 2 && shape[1] <= widestColumns && shape[0] > 4*shape[1])
		}
		return nil
	})
	many := len(s.steps) >= fewestUntimed || slices.ContainsFunc(s.tables, func(path string) bool { return hints.IsTime(stem(path)) })
	if err != nil || tabular || !timed && !(wide && many && !runWord.MatchString(first.name)) {
		return nil
	}
	return s
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// with calls use with the file's arrays, all named.
func (f snapshot) with(use func(file *os.File, arrays []array.Array) error) error {
	return snapshotForms[extension(f.path)].with(f.path, func(file *os.File, arrays []array.Array) error {
		for k := range arrays {
			arrays[k].Name = cmp.Or(arrays[k].Name, f.name)
		}
		return use(file, arrays)
	})
}

// part is one array of a series. A field's values stay in its files.
type part struct {
	array.Array
	field  bool
	files  []snapshot
	values []float64
}

// open makes a sheet with a row for each step.
func (r *series) open(hints Hints) (*Sheet, error) {
	parts, err := r.parts(hints)
	if err != nil {
		return nil, err
	}
	s, rows := &Sheet{Path: r.path, HasHeader: true, decimal: '.', lineWord: "row"}, len(r.steps)
	if rows > 1 {
		s.note("is read as one run, with a row for each of its %d numbered times: name its files to read each as a run", rows)
	}
	var arrays []array.Array
	for _, p := range parts {
		if !p.field {
			arrays = append(arrays, listOf(p.Name, p.values, slices.Concat([]int{rows}, squeezed(p.Shape))...))
		} else if err := s.addField(&Field{leaf(p.Name), p.Shape, p.read}); err != nil {
			return nil, err
		}
	}
	for _, path := range r.tables {
		more, err := r.columnsIn(s, path, hints)
		if err != nil {
			return nil, err
		}
		arrays = append(arrays, more...)
	}
	if !slices.ContainsFunc(arrays, func(a array.Array) bool { return hints.IsTime(leaf(a.Name)) }) && rows > 1 {
		arrays = append(arrays, r.numbers())
	}
	var columns []storedColumn
	for k, name := range shortNames(arrays, hints) {
		if columns = append(columns, s.addArray(name, arrays[k], rowAxis(arrays[k], rows))...); len(columns) > MaxColumns {
			return nil, fmt.Errorf("%s has over the limit of %d columns", r.path, MaxColumns)
		}
	}
	s.store(columns, rows, func(i int) int { return i + 1 })
	return s, nil
}

// numbers are those in the files' names. They are the times if any has a fraction, and otherwise show which rows are missing.
func (r *series) numbers() array.Array {
	name, values := "index", make([]float64, len(r.steps))
	for i, step := range r.steps {
		if values[i] = step.number; step.number != math.Trunc(step.number) {
			name = "time"
		}
	}
	return listOf(name, values, len(values))
}

func listOf(name string, values []float64, shape ...int) array.Array {
	return array.Array{Name: name, Shape: shape, Number: func(i int) float64 { return values[i] }, Text: func(i int) string { return array.Spell(values[i], 64) }}
}

// parts lists the numeric arrays of the first step, which every other must have in the same shapes.
func (r *series) parts(hints Hints) (parts []*part, err error) {
	named := map[string]*part{}
	for i, step := range r.steps {
		for _, f := range step.files {
			err := f.with(func(file *os.File, arrays []array.Array) error {
				for _, a := range arrays {
					p := named[a.Name]
					if p == nil && i == 0 && a.IsNumeric() && a.Len() > 0 {
						p = &part{Array: array.Array{Name: a.Name, Shape: a.Shape}, field: isField(leaf(a.Name), a, a.Len(), hints)}
						named[a.Name], parts = p, append(parts, p)
					}
					if p != nil {
						if err := p.add(i, f, file, a); err != nil {
							return err
						}
					}
				}
				return nil
			})
			if err != nil {
				return nil, err
			}
		}
		for _, p := range parts {
			if len(p.files) <= i {
				return nil, fmt.Errorf("%s has no %s to go with %s, and each time needs the same arrays", r.path, quote(p.Name), filepath.Base(step.files[0].path))
			}
		}
	}
	return parts, nil
}

// add takes the array of step i.
func (p *part) add(i int, f snapshot, file *os.File, a array.Array) error {
	if len(p.files) > i {
		return fmt.Errorf("%s and %s both have %s at one time: give each run its own folder", p.files[i].path, f.path, quote(p.Name))
	}
	p.files = append(p.files, f)
	if err := p.check(i, a); err != nil || p.field {
		return err
	}
	if p.Len() > MaxColumns {
		return fmt.Errorf("%s: %s is %s, and the limit is %d columns", f.path, quote(p.Name), ShapeText(p.Shape), MaxColumns)
	}
	for values, err := range a.Rows(file, -1, []int{0}) {
		if err != nil {
			return fmt.Errorf("%s %w", f.path, err)
		}
		p.values = append(p.values, values...)
	}
	return nil
}

func (p *part) check(i int, a array.Array) error {
	if !a.IsNumeric() || !slices.Equal(a.Shape, p.Shape) {
		return fmt.Errorf("%s: %s is not numbers of the shape %v, as it is in %s", p.files[i].path, quote(p.Name), p.Shape, filepath.Base(p.files[0].path))
	}
	return nil
}

// read is [Field.Read].
func (p *part) read(indices []int) iter.Seq2[[]float64, error] {
	return func(yield func([]float64, error) bool) {
		stopped := errors.New("no more rows are wanted")
		for _, i := range indices {
			err := p.files[i].with(func(file *os.File, arrays []array.Array) error {
				var a array.Array
				if k := slices.IndexFunc(arrays, func(a array.Array) bool { return a.Name == p.Name }); k >= 0 {
					a = arrays[k]
				}
				if err := p.check(i, a); err != nil {
					return err
				}
				for row, err := range a.Rows(file, -1, []int{0}) {
					if err != nil {
						return fmt.Errorf("%s %w", p.files[i].path, err)
					}
					if !yield(row, nil) {
						return stopped
					}
				}
				return nil
			})
			if err != nil {
				if err != stopped {
					yield(nil, err)
				}
				return
			}
		}
	}
}

// columnsIn takes from one of the folder's tables the single numbers, and the lists with a value for each step.
func (r *series) columnsIn(s *Sheet, path string, hints Hints) (kept []array.Array, err error) {
	var others []string
	keep := func(a array.Array) bool {
		fits := a.Unread == "" && (a.Len() == 1 && a.IsNumeric() || a.Len() == len(r.steps) && len(squeezed(a.Shape)) == 1 ||
			rowAxis(a, len(r.steps)) == 0 && a.Len() <= widestColumns*len(r.steps))
		if !fits {
			others = append(others, quote(a.Name))
		}
		return fits
	}
	if extension(path) == ".csv" {
		kept, err = listsIn(path, hints)
		kept = slices.DeleteFunc(kept, func(a array.Array) bool { return !keep(a) })
	} else {
		err = snapshot{path, stem(path)}.with(func(file *os.File, arrays []array.Array) error {
			for _, a := range arrays {
				if keep(a) {
					a, err := a.Load(file)
					if err != nil {
						return fmt.Errorf("%s %w", path, err)
					}
					kept = append(kept, a)
				}
			}
			return nil
		})
	}
	if others != nil {
		s.note("left out what in %s is neither one number nor %d rows: %s", filepath.Base(path), len(r.steps), some(others))
	}
	return kept, err
}

// listsIn is each column of a text table.
func listsIn(path string, hints Hints) ([]array.Array, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	table, err := openTextFile(path, info.Size(), hints)
	if err != nil {
		return nil, err
	}
	numbers, texts := make([][]float64, len(table.Columns)), make([][]string, len(table.Columns))
	for row, err := range table.Rows() {
		if err != nil {
			return nil, err
		}
		for j, c := range table.Columns {
			v, ok := table.Value(row, j)
			if !ok && c.Kind == Numeric {
				return nil, table.CellError(row, j, "is not a number")
			}
			numbers[j], texts[j] = append(numbers[j], v), append(texts[j], row.Cell(j))
		}
	}
	lists := make([]array.Array, len(table.Columns))
	for j, c := range table.Columns {
		if lists[j] = listOf(c.Name, numbers[j], len(numbers[j])); c.Kind != Numeric {
			lists[j].Number, lists[j].Text = nil, func(i int) string { return texts[j][i] }
		}
		lists[j].Unit = c.Unit
	}
	return lists, nil
}
