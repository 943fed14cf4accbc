package fit

// Table is a matrix of either Floats or Bytes, row by row. A loss sees bytes as 0 to 255.
type Table struct {
	Width  int
	Floats []float32
	Bytes  []uint8
}

// Len is the number of rows.
func (t *Table) Len() int { return (len(t.Floats) + len(t.Bytes)) / t.Width }

// Row is row i of a table of floats, not a copy.
func (t *Table) Row(i int) []float32 { return t.Floats[i*t.Width : (i+1)*t.Width] }

// read fills dst from the table, beginning with the given row.
func (t *Table) read(dst []float32, row int) {
	if t.Bytes == nil {
		copy(dst, t.Floats[row*t.Width:])
		return
	}
	for i, b := range t.Bytes[row*t.Width:][:len(dst)] {
		dst[i] = float32(b)
	}
}
