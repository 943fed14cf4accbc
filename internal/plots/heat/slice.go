package heat

import (
	"fmt"
	"image"
	"slices"
	"strconv"
	"strings"
)

// Slice is a plane through an array whose last axis runs fastest.
type Slice struct {
	Shape []int
	// Down and Across are the axes that are drawn, with Down the earlier. Each other is held at its index in At.
	Down, Across int
	At           []int
}

// NewSlice is the plane of a shape's two longest axes, through the middle of the others. Of equal
// axes it takes the last. It reports false if fewer than two axes are longer than 1.
func NewSlice(shape []int) (Slice, bool) {
	s := Slice{Shape: shape, At: make([]int, len(shape))}
	var axes []int
	for axis, n := range shape {
		if s.At[axis] = (n - 1) / 2; n > 1 {
			axes = append(axes, axis)
		}
	}
	if len(axes) < 2 {
		return Slice{}, false
	}
	slices.SortStableFunc(axes, func(a, b int) int { return shape[a] - shape[b] })
	longest := axes[len(axes)-2:]
	s.Down, s.Across = slices.Min(longest), slices.Max(longest)
	return s, true
}

// ParseSlice reads a slice as NumPy writes it: an index or a colon for each axis, as in "12,:,:".
func ParseSlice(text string, shape []int) (Slice, error) {
	parts := strings.Split(strings.Trim(text, "[] "), ",")
	if len(parts) != len(shape) {
		return Slice{}, fmt.Errorf("give an index or a colon for each of its %d axes", len(shape))
	}
	s := Slice{Shape: shape, At: make([]int, len(shape))}
	var drawn []int
	for axis, part := range parts {
		if part = strings.TrimSpace(part); part == ":" {
			drawn = append(drawn, axis)
			continue
		}
		i, err := strconv.Atoi(part)
		if err != nil || i < 0 || i >= shape[axis] {
			return Slice{}, fmt.Errorf("axis %d takes a colon or an index from 0 to %d, not %q", axis, shape[axis]-1, part)
		}
		s.At[axis] = i
	}
	if len(drawn) != 2 {
		return Slice{}, fmt.Errorf("give a colon for each of the two axes to draw, not for %d", len(drawn))
	}
	s.Down, s.Across = drawn[0], drawn[1]
	return s, nil
}

// String is as in "[12, :, :]".
func (s Slice) String() string { return s.Index(":", ":") }

// Index writes the slice with down and across in the places of the axes that are drawn.
func (s Slice) Index(down, across string) string {
	parts := make([]string, len(s.At))
	for axis, i := range s.At {
		parts[axis] = strconv.Itoa(i)
	}
	parts[s.Down], parts[s.Across] = down, across
	return "[" + strings.Join(parts, ", ") + "]"
}

// Size is the cells across and down.
func (s Slice) Size() image.Point { return image.Pt(s.Shape[s.Across], s.Shape[s.Down]) }

// Aspect is the width over the height at which to draw it. Cells are square, unless that leaves a sliver.
func (s Slice) Aspect() float64 {
	const widest = 4
	return max(1.0/widest, min(widest, float64(s.Size().X)/float64(s.Size().Y)))
}

// Moves reports whether the slice can be moved along an axis.
func (s Slice) Moves(axis int) bool { return axis != s.Down && axis != s.Across && s.Shape[axis] > 1 }

// Turn goes on to the next pair of axes longer than 1, round and round.
func (s *Slice) Turn() {
	n := len(s.Shape)
	for pair := s.Down*n + s.Across + n*n - 1; ; pair-- {
		if down, across := pair/n%n, pair%n; down < across && s.Shape[down] > 1 && s.Shape[across] > 1 {
			s.Down, s.Across = down, across
			return
		}
	}
}

// steps is the place in the array of the slice's first cell, and how far on its neighbours are.
func (s Slice) steps() (first, down, across int) {
	step := 1
	for axis, n := range slices.Backward(s.Shape) {
		switch axis {
		case s.Down:
			down = step
		case s.Across:
			across = step
		default:
			first += s.At[axis] * step
		}
		step *= n
	}
	return first, down, across
}

// Place is where in the array a cell of the slice is.
func (s Slice) Place(cell image.Point) int {
	first, down, across := s.steps()
	return first + cell.Y*down + cell.X*across
}
