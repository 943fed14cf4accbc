package plots

import (
	"math"
	"strconv"

	"gonum.org/v1/plot"
)

// wantedTicks is about how many labels an axis gets.
const wantedTicks = 6

// scale sets an axis's ticks, and makes it logarithmic if asked, once the data have set its range.
func scale(axis *plot.Axis, logarithmic bool) {
	axis.Tick.Marker = plot.TickerFunc(roundTicks)
	if !(axis.Min <= axis.Max) {
		return // no data
	}
	if logarithmic {
		low := math.Floor(math.Log10(axis.Min))
		axis.Min, axis.Max = math.Pow(10, low), math.Pow(10, max(low+1, math.Ceil(math.Log10(axis.Max))))
		axis.Scale, axis.Tick.Marker = plot.LogScale{}, plot.TickerFunc(decadeTicks)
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
		ticks = append(ticks, tick(float64(k)*step))
	}
	return ticks
}

// decadeTicks are at powers of ten, as the ends of the range are.
func decadeTicks(low, high float64) []plot.Tick {
	first, last := int(math.Round(math.Log10(low))), int(math.Round(math.Log10(high)))
	var ticks []plot.Tick
	for power := last; power >= first; power -= 1 + (last-first)/(wantedTicks+3) {
		ticks = append(ticks, tick(math.Pow(10, float64(power))))
	}
	return ticks
}

func tick(value float64) plot.Tick {
	return plot.Tick{Value: value, Label: strconv.FormatFloat(value, 'g', 12, 64)}
}
