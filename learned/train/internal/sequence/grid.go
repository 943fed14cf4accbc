package sequence

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/internal/quantile"
)

// Grid is the series at even times, stride units apart, as regressions on lags need it. Its own
// unit is that step. An output is interpolated between measurements that are no further apart
// than three of their usual spacings, and is otherwise NaN.
func (s *Series) Grid(stride int) *Series {
	// Where the rows thin out, the grid ends once it has this many points for each.
	const mostPerRow = 4
	grid := *s
	grid.Unit, grid.Stride, grid.Traces = float64(stride)*s.Unit, max(1, s.Stride/stride), nil
	for _, t := range s.Traces {
		span := t.Times[t.Len()-1] - t.Times[0]
		edges := make([]float64, min(mostPerRow*t.Len(), int(span/float64(stride)+0.01)+1))
		even := Trace{Times: make([]float64, len(edges))}
		for k := range edges {
			even.Times[k], edges[k] = float64(k), t.Times[0]+float64(k*stride)
		}
		for _, y := range t.Outputs {
			even.Outputs = append(even.Outputs, interpolated(t.Times, y, edges))
		}
		for _, u := range t.Inputs {
			even.Inputs = append(even.Inputs, heldMeans(t.Times, u, edges, 0))
		}
		grid.Traces = append(grid.Traces, even)
	}
	return &grid
}

// InUnits is the series with its times in a unit that is so many of its own.
func (s *Series) InUnits(units float64) *Series {
	scaled := *s
	scaled.Unit, scaled.Traces = units*s.Unit, slices.Clone(s.Traces)
	for i, t := range s.Traces {
		scaled.Traces[i].Times = numeric.Scaled(t.Times, 1/units)
	}
	return &scaled
}

func interpolated(times, values, at []float64) []float64 {
	const bridged, near = 3.1, 0.01
	var known, spacings []float64
	var measured []float64
	for k, y := range values {
		if math.IsNaN(y) {
			continue
		}
		if len(known) > 0 {
			spacings = append(spacings, times[k]-known[len(known)-1])
		}
		known, measured = append(known, times[k]), append(measured, y)
	}
	result := slices.Repeat([]float64{math.NaN()}, len(at))
	if len(spacings) == 0 {
		return result
	}
	widest := bridged * quantile.InPlace(spacings, 0.5)
	i := 0
	for k, time := range at {
		for i+2 < len(known) && known[i+1] <= time {
			i++
		}
		switch gap := known[i+1] - known[i]; {
		case gap <= widest && time > known[i]-near && time < known[i+1]+near:
			result[k] = measured[i] + (measured[i+1]-measured[i])*(time-known[i])/gap
		case math.Abs(time-known[i]) < near:
			result[k] = measured[i]
		case math.Abs(time-known[i+1]) < near:
			result[k] = measured[i+1]
		}
	}
	return result
}

// Place is a row of one of a series' traces.
type Place struct{ Trace, Row int }

// Places lists, or samples evenly down to most, the rows that have every output, as do so many
// rows before them and after them.
func (s *Series) Places(before, after, most int) []Place {
	var places []Place
	for i, t := range s.Traces {
		whole := 0
		for k := range t.Len() {
			if whole++; slices.ContainsFunc(t.Outputs, func(y []float64) bool { return math.IsNaN(y[k]) }) {
				whole = 0
			}
			if whole > before+after {
				places = append(places, Place{i, k - after})
			}
		}
	}
	return numeric.Spaced(places, most)
}

// Output is output j at a number of rows after each place.
func (s *Series) Output(places []Place, j, after int) []float64 {
	column := make([]float64, len(places))
	for i, p := range places {
		column[i] = s.Traces[p.Trace].Outputs[j][p.Row+after]
	}
	return column
}

// Input is input j at a number of rows after each place. Its first value stands for those before it.
func (s *Series) Input(places []Place, j, after int) []float64 {
	column := make([]float64, len(places))
	for i, p := range places {
		column[i] = s.Traces[p.Trace].Inputs[j][max(0, p.Row+after)]
	}
	return column
}

// Ones is a column for a regression's constant.
func Ones(places []Place) []float64 { return slices.Repeat([]float64{1}, len(places)) }

// Lags is the columns that a NARX map takes at each place: the outputs now and so many steps back,
// and then the inputs.
func (s *Series) Lags(places []Place, lags int) (columns [][]float64) {
	for lag := range lags {
		for j := range s.Outputs {
			columns = append(columns, s.Output(places, j, -lag))
		}
	}
	for lag := range lags {
		for j := range s.Inputs {
			columns = append(columns, s.Input(places, j, -lag))
		}
	}
	return columns
}

// Change is how far output j moves in the step after each place.
func (s *Series) Change(places []Place, j int) []float64 {
	return floats.SubTo(make([]float64, len(places)), s.Output(places, j, 1), s.Output(places, j, 0))
}
