package train

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/format"
)

// gauge is what the training tracks show of one output, in its own units.
type gauge struct {
	dataset.Column
	values []float64
	// low and high are its extremes, and floor and ceiling the same where it saturates there, and
	// otherwise infinite.
	low, high, floor, ceiling float64
	mean, spread              float64
	// pace is the root mean square of its change in a step.
	pace float64
	// ruler is what its errors are measured in: its spread, or less if it only drifts so far.
	ruler float64
}

func newGauge(tracks []track, j int, column dataset.Column) *gauge {
	g := &gauge{Column: column, low: math.Inf(1), high: math.Inf(-1)}
	for _, t := range tracks {
		for k := range t.Len() {
			if x := t.Outputs.Row(k)[j]; !math.IsNaN(x) {
				g.values, g.low, g.high = append(g.values, x), min(g.low, x), max(g.high, x)
			}
		}
	}
	g.mean, g.spread = g.low, max(math.Abs(g.low), 1)
	if g.low < g.high {
		g.mean, g.spread = stat.PopMeanStdDev(g.values, nil)
	}
	const swing = 8 // steps: most of a half period
	g.pace, g.ruler = typicalChange(tracks, j, 1), g.spread
	if change := typicalChange(tracks, j, swing); change > 0 {
		g.ruler = min(g.spread, change)
	}
	g.floor, g.ceiling = math.Inf(-1), math.Inf(1)
	if g.saturates(tracks, j, g.low) {
		g.floor = g.low
	}
	if g.saturates(tracks, j, g.high) {
		g.ceiling = g.high
	}
	return g
}

// limited reports whether the output saturates.
func (g *gauge) limited() bool { return !infinite(g.floor) || !infinite(g.ceiling) }

// typicalChange is the root mean square of output j's change over some steps, or 0 if none is known.
func typicalChange(tracks []track, j, steps int) float64 {
	count, squares := 0.0, 0.0
	for _, t := range tracks {
		for k := steps; k < t.Len(); k++ {
			if change := t.Outputs.Row(k)[j] - t.Outputs.Row(k - steps)[j]; !math.IsNaN(change) {
				count, squares = count+1, squares+change*change
			}
		}
	}
	return math.Sqrt(squares / max(count, 1))
}

// saturates reports whether output j runs into a limit at speed and stays exactly there, as no
// smooth motion does. The last few counts of a coarse sensor are no such arrival.
func (g *gauge) saturates(tracks []track, j int, limit float64) bool {
	const stay, counts = 3, 4
	resolution, arrival := math.Inf(1), 0.0
	for _, t := range tracks {
		held := 0
		for k := 1; k < t.Len(); k++ {
			x := t.Outputs.Row(k)[j]
			if step := math.Abs(x - t.Outputs.Row(k - 1)[j]); step > 0 {
				resolution = min(resolution, step)
			}
			if held++; x != limit {
				held = 0
			}
			if before := t.Outputs.Row(max(0, k-stay))[j]; held == stay && !math.IsNaN(before) {
				arrival = max(arrival, math.Abs(before-limit))
			}
		}
	}
	return !g.Wraps && arrival > max(g.pace/2, counts*resolution)
}

// channel scales the output to a spread of 1. As an angle of the given period, it is measured
// from its mean direction, with whole turns left out.
func (g *gauge) channel(period float64) format.Channel {
	c := format.Channel{Column: g.Column, Offset: g.mean, Scale: g.spread}
	if period == 0 || g.high-g.low < period/2 {
		return c
	}
	c.Period = period
	if g.Period == 0 && g.high-g.low < period {
		c.Period = 0
	}
	var sines, cosines, squares float64
	for _, x := range g.values {
		sin, cos := math.Sincos(2 * math.Pi * x / period)
		sines, cosines = sines+sin, cosines+cos
	}
	c.Offset = math.Atan2(sines, cosines) * period / (2 * math.Pi)
	if g.high-g.low < period {
		c.Offset = g.mean + math.Remainder(c.Offset-g.mean, period)
	}
	for _, x := range g.values {
		squares += math.Pow(math.Remainder(x-c.Offset, period), 2)
	}
	c.Scale = max(math.Sqrt(squares/float64(len(g.values))), 1e-6*period)
	return c
}
