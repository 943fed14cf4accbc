package learned

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/doppel/doppel/internal/words"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/latent"
)

const (
	// spareRows is how many rows before its history a stretch keeps, for getting past gaps.
	spareRows = 256
	// A frame stands for a time within frameSlack intervals of its own.
	frameSlack = 0.005
	// A value is interpolated well if the product of the distances to its two neighbours, to
	// which the error is proportional, is within valueSlack squared intervals.
	valueSlack = 0.05
	// A row counts as on a discrete model's grid within stampSlack steps, and half its
	// distance from the next row.
	stampSlack = 0.1
)

// stretch is the end of a run, made ready for [Twin.Follow].
//
// Encode takes MinHistory rows on a grid, one Interval apart. The grid ends at a row of the
// stretch, the anchor, and the filter takes the rows after that.
type stretch struct {
	header *format.Header
	run    dataset.Run
	// Each row has its index in the run, its time relative to the last, and its scaled input.
	rows   []int
	times  []float64
	inputs [][]float32
}

func newStretch(h *format.Header, run dataset.Run) (*stretch, error) {
	if err := checkRun(h, run); err != nil {
		return nil, err
	}
	s := &stretch{header: h, run: run}
	if !h.HasDynamics() || len(run.Times) == 0 {
		s.rows, s.times = []int{run.Len() - 1}, []float64{0}
	} else if err := s.takeRows(); err != nil {
		return nil, err
	}
	for _, row := range s.rows {
		for c, v := range run.Outputs.Row(row) {
			if !math.IsNaN(v) && !latent.Finite(float64(h.Outputs[c].ToTape(v))) {
				return nil, fmt.Errorf("%q is %v in row %d, which the model cannot take", h.Outputs[c].Name, v, row)
			}
		}
	}
	return s, s.holdInputs()
}

func checkRun(h *format.Header, run dataset.Run) error {
	n := run.Len()
	switch {
	case n < h.MinHistory:
		return fmt.Errorf("%w: the run has %s, but this model needs %d", ErrHistory, words.Count(n, "row"), h.MinHistory)
	case run.Frames != nil && h.Framing == nil:
		return errNoFrames
	case run.Frames == nil && h.Framing != nil:
		return errors.New("the model is of frames, but the run has none")
	case run.Outputs.Columns != len(h.Outputs) || run.Inputs.Columns != len(h.Inputs):
		return fmt.Errorf("the run has %d outputs and %d inputs, but the model has %d and %d",
			run.Outputs.Columns, run.Inputs.Columns, len(h.Outputs), len(h.Inputs))
	case len(h.Inputs) > 0 && run.Inputs.Len() != n:
		return fmt.Errorf("the run has %d rows, but %d rows of inputs", n, run.Inputs.Len())
	case h.HasDynamics() && len(run.Times) != n && (n > 1 || len(run.Times) > 0):
		return fmt.Errorf("the run has %d rows, but %d times", n, len(run.Times))
	}
	return nil
}

// takeRows takes the rows of the best history and some before. For a discrete model it takes
// only the row nearest to each whole step, and moves its time onto that step.
func (s *stretch) takeRows() error {
	h, times := s.header, s.run.Times
	end, spare, offBy := times[len(times)-1], h.History+spareRows, 0.0
	for row := len(times) - 1; row >= 0 && spare > 0; row-- {
		time := times[row] - end
		if !latent.Finite(time) || row > 0 && !(times[row-1] < times[row]) {
			return fmt.Errorf("the run's times do not increase at row %d", row)
		}
		if h.Discrete {
			onGrid := h.MaxStep * math.Round(time/h.MaxStep)
			off := math.Abs(time-onGrid) / h.MaxStep
			if last := len(s.rows) - 1; last >= 0 && onGrid == s.times[last] {
				if off < offBy {
					s.rows[last], offBy = row, off
				}
				continue
			}
			if off > stampSlack || off > 0 && off*h.MaxStep > (times[row+1]-times[row])/2 {
				continue
			}
			time, offBy = onGrid, off
		}
		if -time > float64(h.History)*h.Interval {
			spare--
		}
		s.rows, s.times = append(s.rows, row), append(s.times, time)
	}
	slices.Reverse(s.rows)
	slices.Reverse(s.times)
	return nil
}

// holdInputs scales the inputs. A gap takes the value before it, or failing that the one after.
func (s *stretch) holdInputs() error {
	s.inputs = make([][]float32, len(s.rows))
	table, channels := s.run.Inputs, s.header.Inputs
	held := slices.Repeat([]float64{math.NaN()}, len(channels))
	for c := range held {
		for row := s.rows[0]; row >= 0 && math.IsNaN(held[c]); row-- {
			held[c] = table.Row(row)[c]
		}
		for row := s.rows[0]; row < table.Len() && math.IsNaN(held[c]); row++ {
			held[c] = table.Row(row)[c]
		}
		if math.IsNaN(held[c]) {
			return fmt.Errorf("%w: the input %q has no values", ErrHistory, channels[c].Name)
		}
	}
	for i, row := range s.rows {
		for c, v := range table.Row(row) {
			if !math.IsNaN(v) {
				held[c] = v
			}
		}
		s.inputs[i] = make([]float32, len(channels))
		if err := scale(s.inputs[i], "the input", held, channels); err != nil {
			return fmt.Errorf("row %d: %w", row, err)
		}
	}
	return nil
}

// anchor chooses the anchor. It is exact if the run gives the rows of its grid well. If no anchor
// is, the state that Encode gives is only a guess, and enough rows follow to fit it to.
func (s *stretch) anchor() (anchor int, exact bool, err error) {
	h := s.header
	latest, err := s.latestEnough()
	if err != nil {
		return 0, false, err
	}
	best := s.nearest(-float64(h.History-h.MinHistory) * h.Interval)
	// An earlier anchor than the best costs only time, and a later one loses history.
	for i := best; i >= max(0, best-spareRows/4); i-- {
		if s.fillsGrid(i) {
			return i, true, nil
		}
	}
	for i := best + 1; i < len(s.rows); i++ {
		if s.fillsGrid(i) {
			return i, true, nil
		}
	}
	// A row beyond those that the fit needs shows whether it found the right path.
	return min(best, max(0, latest-1)), false, nil
}

// latestEnough is the last row from which on every column has MinHistory values.
func (s *stretch) latestEnough() (int, error) {
	need := s.header.MinHistory
	latest := len(s.rows) - need
	if latest < 0 {
		return 0, fmt.Errorf("%w: this model needs %d rows a whole number of its %.6g s steps apart", ErrHistory, need, s.header.MaxStep)
	}
	for c, channel := range s.header.Outputs {
		i := s.seek(c, len(s.rows)-1, -1, need)
		if i < 0 {
			return 0, fmt.Errorf("%w: this model needs %d recent values of %q", ErrHistory, need, channel.Name)
		}
		latest = min(latest, i)
	}
	return latest, nil
}

// enoughFrom is the end of the fewest rows from first on in which every column has MinHistory values.
func (s *stretch) enoughFrom(first int) int {
	end := first + s.header.MinHistory
	for c := range s.header.Outputs {
		end = max(end, s.seek(c, first, 1, s.header.MinHistory)+1)
	}
	return end
}

// seek goes from row i in a direction, 1 or −1, to the count-th value of column c. It returns −1
// if there are too few.
func (s *stretch) seek(c, i, direction, count int) int {
	for ; i >= 0 && i < len(s.rows); i += direction {
		if !math.IsNaN(s.value(i, c)) {
			if count--; count == 0 {
				return i
			}
		}
	}
	return -1
}

func (s *stretch) value(i, c int) float64 { return s.run.Outputs.Row(s.rows[i])[c] }

// gridTime is the time of row k of the grid that ends at the anchor.
func (s *stretch) gridTime(anchor, k int) float64 {
	return s.times[anchor] - float64(s.header.MinHistory-1-k)*s.header.Interval
}

func (s *stretch) fillsGrid(anchor int) bool {
	for k := range s.header.MinHistory {
		time := s.gridTime(anchor, k)
		if s.header.Framing != nil && math.Abs(s.times[s.nearest(time)]-time) > frameSlack*s.header.Interval {
			return false
		}
		for c := range s.header.Outputs {
			if _, good := s.interpolate(c, time); !good {
				return false
			}
		}
	}
	return true
}

// nearest is the row whose time is nearest.
func (s *stretch) nearest(time float64) int {
	i, _ := slices.BinarySearch(s.times, time)
	if i == len(s.times) || i > 0 && time-s.times[i-1] < s.times[i]-time {
		return i - 1
	}
	return i
}

// interpolate is the value of column c at a time, on the line through its two neighbours. The
// column must have a value somewhere.
func (s *stretch) interpolate(c int, time float64) (value float64, good bool) {
	next, _ := slices.BinarySearch(s.times, time)
	a, b := s.seek(c, next-1, -1, 1), s.seek(c, next, 1, 1)
	if a < 0 {
		a, b = b, s.seek(c, next, 1, 2)
	} else if b < 0 {
		b = s.seek(c, next-1, -1, 2)
	}
	interval, sinceA := s.header.Interval, time-s.times[a]
	if b < 0 {
		return s.value(a, c), math.Abs(sinceA) <= frameSlack*interval
	}
	// Far outside the two neighbours a line is a worse guess than holding on.
	gap := s.times[b] - s.times[a]
	reach := max(1, interval/math.Abs(gap))
	share := min(max(sinceA/gap, -reach), 1+reach)
	value = s.value(a, c) + share*latent.Wrap(s.value(b, c)-s.value(a, c), s.header.Outputs[c].Period)
	return value, share > -1 && share < 2 && math.Abs(sinceA*(time-s.times[b])) <= valueSlack*interval*interval
}

// gridInput writes the input of row k of the grid that ends at the anchor. Encode takes the
// feed-through off the row's outputs, so that input must be interpolated just as they were.
// Otherwise it matters only as what drives the interval after the row.
func (s *stretch) gridInput(dst []float32, anchor, k int) {
	time := s.gridTime(anchor, k)
	if !s.header.FeedThrough {
		s.meanInput(dst, time, s.gridTime(anchor, k+1))
		return
	}
	next, _ := slices.BinarySearch(s.times, time)
	copy(dst, s.inputs[next])
	if next > 0 {
		share := float32((s.times[next] - time) / (s.times[next] - s.times[next-1]))
		for c, before := range s.inputs[next-1] {
			dst[c] += share * (before - dst[c])
		}
	}
}

// meanInput writes the mean of the held inputs from one time to another. The first row's input
// is held backwards, and the last's forwards.
func (s *stretch) meanInput(dst []float32, from, to float64) {
	next, _ := slices.BinarySearch(s.times, from)
	i := max(0, next-1)
	copy(dst, s.inputs[i])
	for i++; i < len(s.rows) && s.times[i] < to; i++ {
		share := float32((to - s.times[i]) / (to - from))
		for c := range dst {
			dst[c] += share * (s.inputs[i][c] - s.inputs[i-1][c])
		}
	}
}
