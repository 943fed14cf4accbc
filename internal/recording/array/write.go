package array

import (
	"archive/zip"
	"encoding/binary"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"strings"
)

// Member is an array to be written.
type Member struct {
	Name string
	// Shape is empty for a single number.
	Shape []int
	// Complex says that each element is two of the values: its real part and its imaginary part.
	Complex bool
	// Values yields the elements in pieces of any length, with the last axis running fastest.
	Values iter.Seq2[[]float64, error]
}

// Held is a member whose values are in memory.
func Held(name string, values []float64, shape ...int) Member {
	return Member{Name: name, Shape: shape, Values: func(yield func([]float64, error) bool) { yield(values, nil) }}
}

// WriteNPZ writes members as numpy.savez would, in double precision.
func WriteNPZ(w io.Writer, members ...Member) error {
	archive := zip.NewWriter(w)
	for _, m := range members {
		file, err := archive.CreateHeader(&zip.FileHeader{Name: m.Name + ".npy"})
		if err != nil {
			return err
		}
		if err := WriteNPY(file, m); err != nil {
			return err
		}
	}
	return archive.Close()
}

// WriteNPY writes one array as numpy.save would. Package npy would need all of it in memory.
func WriteNPY(w io.Writer, m Member) error {
	const prefix, alignment, piece = 10, 64, 1 << 13
	kind, left := "<f8", 1
	if m.Complex {
		kind, left = "<c16", 2
	}
	var shape strings.Builder
	for _, n := range m.Shape {
		fmt.Fprintf(&shape, "%d,", n)
		left *= n
	}
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", kind, &shape)
	header += strings.Repeat(" ", alignment-1-(prefix+len(header))%alignment) + "\n"
	data := append(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header))), header...)
	if _, err := w.Write(data); err != nil {
		return err
	}
	for values, err := range m.Values {
		if err != nil {
			return err
		}
		left -= len(values)
		for part := range slices.Chunk(values, piece) {
			data = data[:0]
			for _, v := range part {
				data = binary.LittleEndian.AppendUint64(data, math.Float64bits(v))
			}
			if _, err := w.Write(data); err != nil {
				return err
			}
		}
	}
	if left != 0 {
		return fmt.Errorf("the values of %q do not make an array of shape %v", m.Name, m.Shape)
	}
	return nil
}
