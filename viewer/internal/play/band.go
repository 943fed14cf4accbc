package play

import (
	"math"

	"github.com/doppel/doppel/learned"
)

// BandShare is the share of the measurements that a band is to hold.
const BandShare = 0.9

// bandColumns is the width of [Track.Bands].
func bandColumns(info learned.Info) int {
	if info.BandLen > 0 && len(info.Fields) > 0 {
		return len(info.Outputs) + len(info.Fields)
	}
	return info.BandLen
}

// keepBand writes the live twin's band into the history as row i.
func (t *Track) keepBand(i int) {
	if t.Info.BandLen == 0 || t.Fault != nil || t.live.Band(t.low, t.high, BandShare) != nil {
		return
	}
	halves := t.Bands.Row(i)
	columns := len(halves) - len(t.Info.Fields)
	for j := range columns {
		halves[j] = (t.high[j] - t.low[j]) / 2
	}
	for k, field := range t.Info.Fields {
		sum, count, low := 0.0, 0.0, field.In(t.low)
		for j, high := range field.In(t.high) {
			if half := (high - low[j]) / 2; !math.IsNaN(half) {
				sum, count = sum+half*half, count+1
			}
		}
		halves[columns+k] = math.Sqrt(sum / count)
	}
}

// LatestBand is the row of Bands at row i or, where a jump has passed over that, at the last one before.
func (t *Track) LatestBand(i int) []float64 {
	for i > 0 && math.IsNaN(t.Bands.Row(i)[0]) {
		i--
	}
	return t.Bands.Row(i)
}
