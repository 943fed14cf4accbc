package plots

import (
	"math"
	"strconv"

	"gonum.org/v1/plot"
)

// wantedTicks is about how many labels an axis gets.
const wantedTicks = 6

// place is where a value lies on an axis, or NaN if the axis cannot show it. A logarithmic axis
// is a linear one of exponents, because plot.LogScale leaves too much room for the axis's label.
func place(value float64, logarithmic bool) float64 {
	if logarithmic {
		value = math.Log10(value)
	}
	// The bound leaves room for the arithmetic of ticks.
	if math.Abs(value) < 1e100 {
		return value
	}
	return math.NaN()
}

// scale sets an axis's ticks, once the data have set its range.
func scale(axis *plot.Axis, logarithmic bool) {
	axis.Tick.Marker = plot.TickerFunc(roundTicks)
	if !(axis.Min <= axis.Max) {
		return // no data
	}
	if logarithmic {
		axis.Min = math.Floor(axis.Min)
		axis.Max, axis.Tick.Marker = max(axis.Min+1, math.Ceil(axis.Max)), plot.TickerFunc(decadeTicks)
		return
	}
	// Values that differ only by rounding still need a range to be drawn in.
	if least := 1e-9 * math.Abs(axis.Max); axis.Max-axis.Min < least {
		axis.Min, axis.Max = axis.Min-least, axis.Max+least
	}
}

// roundTicks are at the multiples of 1, 2 or 5 times a power of ten.
func roundTicks(low, high float64) []plot.Tick {
	rough := (high - low) / wantedTicks
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	switch share := rough / step; {
	case share > 7:
		step *= 10
	case share > 3:
		step *= 5
	case share > 1.4:
		step *= 2
	}
	var ticks []plot.Tick
	for k := int64(math.Ceil(low / step)); float64(k)*step <= high; k++ {
		ticks = append(ticks, tick(float64(k)*step, float64(k)*step))
	}
	return ticks
}

// decadeTicks label whole exponents with their powers of ten.
func decadeTicks(low, high float64) []plot.Tick {
	first, last := int(low), int(high)
	var ticks []plot.Tick
	for power := last; power >= first; power -= 1 + (last-first)/(wantedTicks+3) {
		ticks = append(ticks, tick(float64(power), math.Pow10(power)))
	}
	return ticks
}

func tick(at, value float64) plot.Tick {
	return plot.Tick{Value: at, Label: strconv.FormatFloat(value, 'g', 12, 64)}
}
