package play

import (
	"math"

	"gonum.org/v1/gonum/floats"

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
		sum, count, low, shares := 0.0, 0.0, field.In(t.low), field.In(t.high)
		for j := range shares {
			if shares[j] = (shares[j] - low[j]) / 2; !math.IsNaN(shares[j]) {
				sum, count = sum+shares[j]*shares[j], count+1
			}
		}
		halves[columns+k] = math.Sqrt(sum / count)
		floats.Scale(1/halves[columns+k], shares)
	}
}

// FieldBand is the root mean square half-width of the band of field k at row i, and each cell's as a
// multiple of that. A band keeps its shape over a field as it widens.
func (t *Track) FieldBand(i, k int) (half float64, shares []float64) {
	// A jump passes over rows, which then take the band of the last one before.
	j := len(t.Info.Outputs) + k
	for i > 0 && math.IsNaN(t.Bands.Row(i)[j]) {
		i--
	}
	return t.Bands.Row(i)[j], t.Info.Fields[k].In(t.high)
}
