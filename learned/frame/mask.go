package frame

import (
	"errors"
	"image"
)

// Mask marks some cells of a grid that is laid over a frame. The zero value marks none.
type Mask struct {
	// Cells is the size of the grid.
	Cells image.Point `json:"cells"`
	// Runs are the lengths of the stretches of cells, row by row, that are in turn unmarked and marked.
	Runs []int `json:"runs"`
}

func newMask(cells image.Point, marked func(cell int) bool) Mask {
	m := Mask{cells, []int{0}}
	for cell := range cells.X * cells.Y {
		if marked(cell) == (len(m.Runs)%2 == 1) {
			m.Runs = append(m.Runs, 0)
		}
		m.Runs[len(m.Runs)-1]++
	}
	if len(m.Runs) == 1 {
		return Mask{}
	}
	return m
}

func (m Mask) check(frame image.Point) error {
	if min(m.Cells.X, m.Cells.Y) < 0 || m.Cells.X > frame.X || m.Cells.Y > frame.Y {
		return errors.New("a mask has more cells than the frame has pixels")
	}
	left := m.Cells.X * m.Cells.Y
	for i, run := range m.Runs {
		if left -= run; run < min(i, 1) || left < 0 {
			return errors.New("a mask's runs do not fit its cells")
		}
	}
	return nil
}

// Strips are the marked cells as boxes in a picture of a size, each one cell high.
func (m Mask) Strips(size image.Point) (boxes []image.Rectangle) {
	cell := 0
	for i, run := range m.Runs {
		end := cell + run
		for ; i%2 == 1 && cell < end; cell += m.Cells.X - cell%m.Cells.X {
			x, y := cell%m.Cells.X, cell/m.Cells.X
			boxes = append(boxes, enlarged(image.Rect(x, y, min(m.Cells.X, x+end-cell), y+1), m.Cells, size))
		}
		cell = end
	}
	return boxes
}

// enlarged is a box of cells in the pixels of a picture of a size.
func enlarged(box image.Rectangle, cells, size image.Point) image.Rectangle {
	return image.Rect(box.Min.X*size.X/cells.X, box.Min.Y*size.Y/cells.Y, box.Max.X*size.X/cells.X, box.Max.Y*size.Y/cells.Y)
}
