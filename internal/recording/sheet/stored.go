package sheet

// storedColumn is a column in memory, whose row i is element first + i·stride.
type storedColumn struct {
	// number is NaN for a gap and infinite for what is no number. It is nil if all is text.
	number        func(element int) float64
	text          func(element int) string
	first, stride int
}

// store gives s its rows, of which line gives the Line.
func (s *Sheet) store(columns []storedColumn, rows int, line func(i int) int) {
	s.RowEstimate = rows
	s.rows = func(yield func(Row, error) bool) {
		for i := 0; i < rows && yield(Row{Line: line(i), stored: columns, index: i}, nil); i++ {
		}
	}
	s.describeColumns()
}
