package score

import (
	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned/dataset"
)

// flickers reports whether the codes of frames soon lose all likeness to themselves, so that there
// are many fresh looks to learn from, and never regain it, as those of any motion that repeats would.
// Likeness is the autocorrelation.
func flickers(runs []dataset.Table) bool {
	const alike, fewestLooks, longestLag = 0.5, 30, 400
	rows, longest := 0, 0
	var mean []float64
	for _, run := range runs {
		for i := range run.Len() {
			if mean == nil {
				mean = make([]float64, run.Columns)
			}
			floats.Add(mean, run.Row(i))
		}
		rows, longest = rows+run.Len(), max(longest, run.Len())
	}
	floats.Scale(1/float64(rows), mean)
	covariance := func(lag int) float64 {
		sum, pairs := 0.0, 0.0
		for _, run := range runs {
			for i := lag; i < run.Len(); i, pairs = i+1, pairs+1 {
				for c, z := range run.Row(i) {
					sum += (z - mean[c]) * (run.Row(i - lag)[c] - mean[c])
				}
			}
		}
		return sum / pairs
	}
	variance, lost := covariance(0), 0
	for lag := 1; lag <= min(longestLag, longest/3); lag++ {
		if like := covariance(lag) >= alike*variance; like && lost > 0 {
			return false
		} else if !like && lost == 0 {
			lost = lag
		}
	}
	return lost > 0 && rows >= fewestLooks*lost && variance > 0
}
