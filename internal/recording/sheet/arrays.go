package sheet

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/doppel/doppel/internal/recording/array"
)

// Array is one whose elements are columns. They are side by side, in row-major order, and called
// Name00000, Name00001 and so on. A single number is one column of its own name.
type Array struct {
	Name string
	// Shape is that of one row. Constant says that the file has no more than that.
	Shape    []int
	Constant bool
}

// CellName is the name of element k of an array, as a column.
func CellName(name string, k int) string { return fmt.Sprintf("%s%05d", name, k) }

// arrayForm is a kind of file that holds arrays.
type arrayForm struct {
	read array.Reader
	// anyAxis says that the rows are as likely to lie along any other axis as along the first.
	anyAxis bool
	// remedy is for a file whose data are in arrays that cannot be read.
	remedy string
}

// snapshotForms are those in which a file may also hold just one time.
var snapshotForms = map[string]arrayForm{
	".mat": {read: array.ReadMAT, anyAxis: true, remedy: "; for a table, save table2struct(T, 'ToScalar', true)"},
	".npy": {read: array.ReadNPY},
	".npz": {read: array.ReadNPZ},
}

// with calls use with a file's arrays, while it is open.
func (f arrayForm) with(path string, use func(file *os.File, arrays []array.Array) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	arrays, err := f.read(file, info.Size())
	if err != nil {
		return fmt.Errorf("%s %w", path, err)
	}
	return use(file, arrays)
}

func (f arrayForm) open(path string, _ int64, hints Hints) (s *Sheet, err error) {
	err = f.with(path, func(file *os.File, arrays []array.Array) error {
		if _, may := snapshotForms[extension(path)]; may && isOneRow(arrays, hints) {
			s, err = (&series{path: path, steps: []step{{files: []snapshot{{path, unnamedField}}}}}).open(hints)
		} else {
			s, err = f.table(path, file, arrays, hints)
		}
		return err
	})
	return s, err
}

// table makes a sheet of a file's arrays.
func (f arrayForm) table(path string, file *os.File, arrays []array.Array, hints Hints) (*Sheet, error) {
	// A time that lies on its side shows that the arrays came from MATLAB.
	f.anyAxis = f.anyAxis || slices.ContainsFunc(arrays, func(a array.Array) bool {
		return len(a.Shape) == 2 && a.Shape[0] == 1 && a.Shape[1] > 1 && hints.IsTime(leaf(a.Name))
	})
	rows := f.findRows(arrays, hints)
	var grids [][]int
	for _, a := range arrays {
		if rows > 0 && misfit(a, rows) == "" && isField(cmp.Or(leaf(a.Name), unnamedField), a, a.Len()/rows, hints) {
			grids = append(grids, squeezed(rowShape(a, f.fieldAxis(a, rows, hints))))
		}
	}
	var used []array.Array
	var others []string
	for _, a := range arrays {
		reason := misfit(a, rows)
		if reason == "" && !isWanted(a.Name, hints) && !isWanted(leaf(a.Name), hints) && isMesh(a, file, grids) {
			reason = "of a field's grid"
		}
		if reason == "" {
			used = append(used, a)
		} else if reason != isSetting {
			others = append(others, fmt.Sprintf("%s (%s)", quote(cmp.Or(a.Name, "the array")), reason))
		}
	}
	if rows == 0 || len(used) == 0 || rows == 1 && len(others) > 0 && f.anyAxis {
		if others == nil {
			return nil, fmt.Errorf("%s has no rows of numbers", path)
		}
		return nil, fmt.Errorf("%s has no rows of numbers, only %s: save plain arrays of real numbers%s", path, some(others), f.remedy)
	}
	s := &Sheet{Path: path, HasHeader: used[0].Name != "", decimal: '.', lineWord: "row"}
	if others != nil {
		s.note("left out what is not %d rows of numbers: %s", rows, some(others))
	}
	var columns []storedColumn
	for k, name := range shortNames(used, hints) {
		a, axis := used[k], rowAxis(used[k], rows)
		if isField(cmp.Or(name, unnamedField), a, a.Len()/rows, hints) {
			axis := f.fieldAxis(a, rows, hints)
			field := fieldIn(path, cmp.Or(name, unnamedField), a, axis)
			if err := s.addField(field); err != nil {
				return nil, err
			}
			doubt := ""
			if slices.Contains(field.Shape, rows) {
				doubt = "; another axis is as long, so if this is the wrong one, save a row less"
			} else if f.anyAxis && !hasTimes(arrays, hints) {
				doubt = "; if that is the wrong axis, save the times too"
			}
			if axis > 0 || doubt != "" {
				s.note("%s is %s, with the rows along axis %d%s", quote(field.Name), ShapeText(a.Shape), axis+1, doubt)
			}
			continue
		}
		if width := len(columns) + max(1, a.Len()/rows); width > MaxColumns {
			return nil, fmt.Errorf("%s has %d columns with %s, which is %s, and the limit is %d", path, width, quote(name), ShapeText(a.Shape), MaxColumns)
		}
		a, err := a.Load(file)
		if err != nil {
			return nil, fmt.Errorf("%s %w", path, err)
		}
		columns = append(columns, s.addArray(name, a, axis)...)
	}
	s.store(columns, rows, func(i int) int { return i + 1 })
	return s, nil
}

// ownRows is how many rows an array would have if it were alone, or 0 for a single number.
func (f arrayForm) ownRows(a array.Array) int {
	switch {
	case a.Unread != "" || a.Len() == 0 || len(a.Shape) == 0:
		return 0
	case f.anyAxis:
		return slices.Max(a.Shape)
	}
	return a.Shape[0]
}

// rowAxis is the first axis of a that is rows long, or −1.
func rowAxis(a array.Array, rows int) int { return slices.Index(a.Shape, rows) }

// findRows chooses the length of the table among those of the arrays: that of the most arrays
// that were asked for, then that of a time, and then that which holds the most numbers.
func (f arrayForm) findRows(arrays []array.Array, hints Hints) int {
	type support struct{ wanted, timed, numbers int }
	lengths := map[int]*support{}
	for _, a := range arrays {
		if n := f.ownRows(a); n > 0 && (a.IsNumeric() || n > 1) {
			lengths[n] = cmp.Or(lengths[n], &support{})
			if lengths[n].numbers += a.Len(); a.Len() == n && hints.IsTime(leaf(a.Name)) {
				lengths[n].timed = 1
			}
		}
	}
	if f.anyAxis && len(lengths) > 1 {
		delete(lengths, 1) // In MATLAB a single number is a matrix too.
	}
	for _, a := range arrays {
		if !isWanted(a.Name, hints) && !isWanted(leaf(a.Name), hints) {
			continue
		}
		for axis, n := range a.Shape {
			if lengths[n] != nil && (axis == 0 || f.anyAxis) && rowAxis(a, n) == axis {
				lengths[n].wanted++
			}
		}
	}
	rows, best := 0, support{}
	for n, s := range lengths {
		if cmp.Or(s.wanted-best.wanted, s.timed-best.timed, s.numbers-best.numbers, n-rows) > 0 {
			rows, best = n, *s
		}
	}
	return rows
}

func isWanted(name string, hints Hints) bool {
	return hints.IsWanted(name) || hints.IsWanted(CellName(name, 0))
}

// isSetting is the reason to leave out a string or the like, which goes without saying.
const isSetting = "a setting"

// maxConstant is the largest single number that becomes a column. Beyond it are codes for no limit.
const maxConstant = 1e100

// misfit says why an array is no part of a table of that many rows, or is empty.
func misfit(a array.Array, rows int) string {
	axis := rowAxis(a, rows)
	switch {
	case a.Unread != "":
		return a.Unread
	case a.Len() == 0, a.Len() == 1 && (a.Number == nil && axis < 0 || a.Number != nil && !(math.Abs(a.Number(0)) <= maxConstant)):
		return isSetting
	case a.Len() > 1 && (axis < 0 || axis > 0 && rows == 1):
		return ShapeText(a.Shape)
	}
	return ""
}

// ShapeText spells a shape, as in 32×64.
func ShapeText(shape []int) string {
	lengths := make([]string, len(shape))
	for axis, n := range shape {
		lengths[axis] = strconv.Itoa(n)
	}
	if len(lengths) == 1 {
		return lengths[0] + " long"
	}
	return strings.Join(lengths, "×")
}

// leaf is the last field in the name of a part of a struct.
func leaf(name string) string {
	if i := strings.LastIndexByte(name, '.'); i+1 < len(name) && !isDigit(name[i+1]) {
		return name[i+1:]
	}
	return name
}

// shortNames calls a field of a struct by its own name, unless that is shared or the whole name was asked for.
func shortNames(arrays []array.Array, hints Hints) []string {
	uses := map[string]int{}
	for _, a := range arrays {
		uses[leaf(a.Name)]++
	}
	names := make([]string, len(arrays))
	for k, a := range arrays {
		if names[k] = leaf(a.Name); uses[names[k]] > 1 || isWanted(a.Name, hints) {
			names[k] = a.Name
		}
	}
	return names
}

// addArray adds an array's columns, whose rows lie along axis. With no such axis it is one constant.
func (s *Sheet) addArray(name string, a array.Array, axis int) []storedColumn {
	column, strides := storedColumn{number: a.Number, text: a.Text}, a.Strides()
	whole, firsts := &Array{Name: cmp.Or(name, unnamedField), Constant: axis < 0}, []int{0}
	for other, n := range a.Shape {
		if other == axis {
			column.stride = strides[axis]
		} else {
			var finer []int
			for _, first := range firsts {
				for i := range n {
					finer = append(finer, first+i*strides[other])
				}
			}
			whole.Shape, firsts = append(whole.Shape, n), finer
		}
	}
	// A matrix with no name is a table with no header.
	plain := name == "" && len(squeezed(whole.Shape)) < 2
	if len(firsts) > 1 && !plain {
		s.HasHeader = true
		s.note("%s is %s, with the rows along axis %d, and gives the columns %s to %s", quote(whole.Name), ShapeText(a.Shape), axis+1, CellName(whole.Name, 0), CellName(whole.Name, len(firsts)-1))
	}
	var columns []storedColumn
	for k, first := range firsts {
		c := Column{Name: strings.Join(strings.Fields(name), " "), Unit: a.Unit}
		if plain {
			c.Name, c.Unnamed = numberedName(len(s.Columns)), true
		} else if len(firsts) > 1 {
			c.Name, c.Array = CellName(whole.Name, k), whole
		} else if whole.Constant {
			c.Array = &Array{Name: c.Name, Constant: true}
		}
		column.first = first
		s.Columns, columns = append(s.Columns, c), append(columns, column)
	}
	return columns
}
