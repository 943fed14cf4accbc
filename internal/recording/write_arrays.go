package recording

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/doppel/doppel/internal/atomicfile"
	"github.com/doppel/doppel/internal/recording/array"
	"github.com/doppel/doppel/learned/dataset"
)

// writeArrays writes an array for each of the layout's, with the rows along its first axis. A .npy file gets only the field.
func (l Layout) writeArrays(path string, samples iter.Seq2[Sample, error]) error {
	lone := hasExtension(path, ".npy")
	if lone && (len(l.fields) != 1 || l.fields[0].Offset > 0) {
		return fmt.Errorf("cannot write %s: a .npy file holds one field and no other output, so name a .npz file", path)
	}
	// An archive has one array after another, and a forecast one row after another.
	var cells spool
	if l.fields != nil {
		var err error
		if cells.file, err = os.CreateTemp(filepath.Dir(path), ".cells-"); err != nil {
			return fmt.Errorf("cannot write %s: %w", path, err)
		}
		defer os.Remove(cells.file.Name())
		defer cells.file.Close()
	}
	columns, rows := dataset.Table{Columns: len(l.uses)}, 0
	for s, err := range samples {
		if rows++; err != nil {
			return err
		}
		for j := range l.uses {
			v, fault := l.value(j, s, rows)
			columns.Values, err = append(columns.Values, v), cmp.Or(err, fault)
		}
		if err == nil && l.fields != nil {
			err = cells.add(s, l.fields)
		}
		if err != nil {
			return fmt.Errorf("cannot write %s: %w", path, err)
		}
	}
	members := l.members(columns, rows)
	first := 0
	for _, f := range l.fields {
		members = append(members, array.Member{Name: f.Name, Shape: slices.Concat([]int{rows}, f.Shape), Values: cells.part(first, f.Len(), rows)})
		first += f.Len()
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		if lone {
			return array.WriteNPY(w, members[len(members)-1])
		}
		return array.WriteNPZ(w, members...)
	})
}

// members gathers the columns into their arrays. A constant stays one number unless it has changed.
func (l Layout) members(columns dataset.Table, rows int) (members []array.Member) {
	for from, to := 0, 1; from < len(l.uses); from, to = to, to+1 {
		name, shape, whole := l.header[from], []int{rows}, l.arrays[from]
		for whole != nil && to < len(l.uses) && l.arrays[to] == whole {
			to++
		}
		var values []float64
		for i := range rows {
			values = append(values, columns.Row(i)[from:to]...)
		}
		switch {
		case l.uses[from].role == dateRole || l.uses[from].role == unused && !slices.ContainsFunc(values, func(v float64) bool { return !math.IsNaN(v) }):
			continue
		case whole == nil:
		case !whole.Constant:
			name, shape = whole.Name, append(shape, whole.Shape...)
		case rows > 0 && slices.Min(values) == slices.Max(values):
			values, shape = values[:1], nil
		}
		members = append(members, array.Held(name, values, shape...))
	}
	return members
}

// spool keeps rows of cells in a file.
type spool struct {
	file *os.File
	// row is the latest, as bytes.
	row []byte
}

func (s *spool) add(sample Sample, fields []fieldUse) error {
	s.row = s.row[:0]
	for _, f := range fields {
		for _, v := range f.In(map[role][]float64{outputRole: sample.Outputs, lowRole: sample.Low, highRole: sample.High}[f.role]) {
			s.row = binary.NativeEndian.AppendUint64(s.row, math.Float64bits(v))
		}
	}
	_, err := s.file.Write(s.row)
	return err
}

// part yields n cells of each row, from first on.
func (s *spool) part(first, n, rows int) iter.Seq2[[]float64, error] {
	return func(yield func([]float64, error) bool) {
		const size = 8
		cells := make([]float64, n)
		for i := range rows {
			_, err := s.file.ReadAt(s.row[:size*n], int64(i*len(s.row)+size*first))
			for k := range cells {
				cells[k] = math.Float64frombits(binary.NativeEndian.Uint64(s.row[size*k:]))
			}
			if !yield(cells, err) {
				return
			}
		}
	}
}
