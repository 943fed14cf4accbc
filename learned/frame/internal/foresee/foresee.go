// Package foresee measures, in closed form, whether a few signals can be forecast, and whether they go with others.
package foresee

import (
	"cmp"
	"math"
	"slices"

	"github.com/doppel/doppel/learned/frame/internal/normal"
)

// Clock says which of some rows follow each other, and what drives them.
type Clock struct {
	// Age is, for each row, how many rows come before it without a break.
	Age []int
	// Inputs has a column for each input, with a mean of 0.
	Inputs [][]float64
}

// Signals are a few numbers of one unit for each row of a clock.
type Signals struct {
	clock *Clock
	// columns have a mean of 0, and a variance of 1 in all.
	columns [][]float64
	// analogues are, for some rows, the rows at other times that are most like them.
	analogues map[int][]int
}

// New takes over the columns.
func New(clock *Clock, columns [][]float64) *Signals {
	variance := 1e-30
	for _, column := range columns {
		Centre(column)
		variance += dot(column, column) / float64(len(column))
	}
	for _, column := range columns {
		for i := range column {
			column[i] /= math.Sqrt(variance)
		}
	}
	return &Signals{clock: clock, columns: columns}
}

// Centre takes a column's mean off it, and makes its gaps 0.
func Centre(column []float64) {
	var sum, count float64
	for _, v := range column {
		if !math.IsNaN(v) {
			sum, count = sum+v, count+1
		}
	}
	for i, v := range column {
		if column[i] = v - sum/count; math.IsNaN(v) {
			column[i] = 0
		}
	}
}

// power is the mean square of a weighted sum of rows that are lag apart.
func (s *Signals) power(lag int, weights ...float64) float64 {
	sum, count := 0.0, 0
	for i, age := range s.clock.Age {
		if age < lag*(len(weights)-1) {
			continue
		}
		count++
		for _, column := range s.columns {
			v := 0.0
			for k, weight := range weights {
				v += weight * column[i-k*lag]
			}
			sum += v * v
		}
	}
	return sum / float64(count)
}

// Jumps reports whether the signals change in leaps, as those of digits do, and not along a path.
// Second differences have twice the power of first ones for steps, and less than theirs for a swing of over six rows.
func (s *Signals) Jumps() bool {
	const ofSteps, ofVariance = 1.3, 0.1
	bend := s.power(1, 1, -2, 1)
	return bend > ofSteps*s.power(1, 1, -1) && bend > ofVariance
}

// Error is the share of the variance that a linear forecast from the past and the inputs leaves, on rows that it was
// not fitted to. It is 1 if the rows are too few to tell.
//
// Anything smooth can be carried on for a moment. So the forecast is for four times the lag at which the signals' own
// correlation falls to a half, which for a swing is two thirds of a period.
func (s *Signals) Error() float64 {
	const ahead, lags, bins = 4, 10, 16
	longest := 0
	for _, age := range s.clock.Age {
		longest = max(longest, age)
	}
	memory := 1
	for memory < longest/16 && s.power(memory, 1, -1) < 1 {
		memory += 1 + memory/8
	}
	horizon, pitch := ahead*memory, (memory+1)/2
	least := s.forecastError(horizon, pitch, lags, 0)
	// A short recording cannot fix the weights of both.
	if len(s.clock.Inputs) > 0 {
		least = min(least, s.forecastError(horizon, pitch, lags, bins), s.forecastError(0, (pitch+1)/2, 0, bins))
	}
	return least
}

// forecastError regresses each column on some of its lags, from a horizon back, and on each input's sums over some bins,
// from the row itself back. Lags and bins are pitch rows apart.
func (s *Signals) forecastError(horizon, pitch, lags, bins int) float64 {
	const folds, ridge = 5, 0.02
	var rows []int
	for i, age := range s.clock.Age {
		if age >= max(horizon+lags*pitch, bins*pitch) {
			rows = append(rows, i)
		}
	}
	width := lags + bins*len(s.clock.Inputs)
	if len(rows) < 3*width {
		return 1
	}
	x := make([]float64, len(rows)*width)
	for r, i := range rows {
		for c, input := range s.clock.Inputs {
			for back := range bins * pitch {
				x[r*width+lags+c*bins+back/pitch] += input[i-back]
			}
		}
	}
	// Each fold has its own normal equations, with the right-hand side as their last row.
	missed, all, size := 0.0, 1e-30, (width+1)*width
	sums, system := make([]float64, folds*size), make([]float64, size)
	for _, column := range s.columns {
		clear(sums)
		for r, i := range rows {
			row, own := x[r*width:][:width], sums[r*folds/len(rows)*size:]
			for k := range lags {
				row[k] = column[i-horizon-k*pitch]
			}
			for a, u := range row {
				own[width*width+a] += u * column[i]
				for b, v := range row[:a+1] {
					own[a*width+b] += u * v
				}
			}
			all += column[i] * column[i]
		}
		for fold := range folds {
			clear(system)
			for other := 1; other < folds; other++ {
				for k, v := range sums[(fold+other)%folds*size:][:size] {
					system[k] += v
				}
			}
			for a := range width {
				system[a*width+a] *= 1 + ridge
			}
			weights := system[width*width:]
			normal.Solve(system, width, weights)
			for r, i := range rows {
				if r*folds/len(rows) == fold {
					miss := column[i] - dot(weights, x[r*width:])
					missed += miss * miss
				}
			}
		}
	}
	return min(1, missed/all)
}

// Explains is the share of the variance of other signals that is told by what they were at the other times when s was most
// as it is. The parts of one mechanism explain each other, even where none can be forecast.
func (s *Signals) Explains(other *Signals) float64 {
	if s.analogues == nil {
		s.findAnalogues()
	}
	missed, all := 0.0, 1e-30
	for i := range s.clock.Age {
		alike := s.analogues[i]
		if alike == nil {
			continue
		}
		for _, column := range other.columns {
			miss := column[i]
			for _, j := range alike {
				miss -= column[j] / float64(len(alike))
			}
			missed, all = missed+miss*miss, all+column[i]*column[i]
		}
	}
	return 1 - missed/all
}

// findAnalogues takes the nearest row in each of the other parts of the clock, and keeps the nearer half of those. Rows from
// one moment would all say the same of a signal that has nothing to do with s.
func (s *Signals) findAnalogues() {
	const asked, parts = 400, 14
	n := len(s.clock.Age)
	s.analogues = map[int][]int{}
	for i := 0; i < n; i += n/asked + 1 {
		var nearest [parts]analogue
		for k := range nearest {
			nearest[k].distance = math.Inf(1)
		}
		for j := range n {
			if max(i-j, j-i) <= n/parts {
				continue
			}
			distance := 0.0
			for _, column := range s.columns {
				distance += (column[i] - column[j]) * (column[i] - column[j])
			}
			if best := &nearest[j*parts/n]; distance < best.distance {
				*best = analogue{j, distance}
			}
		}
		slices.SortStableFunc(nearest[:], func(a, b analogue) int { return cmp.Compare(a.distance, b.distance) })
		for _, a := range nearest[:parts/2-1] {
			s.analogues[i] = append(s.analogues[i], a.row)
		}
	}
}

type analogue struct {
	row      int
	distance float64
}

func dot(a, b []float64) (sum float64) {
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}
