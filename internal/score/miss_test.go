package score

import (
	"math"
	"testing"
)

func TestAMissIsTheRMSDistanceOfAPoint(t *testing.T) {
	// One of two points is at (0, 0) and then at (6, 8), and the other stays.
	m := newMisses(2)
	for _, truth := range [][]float64{{0, 0, 9, 9}, {6, 8, 9, 9}} {
		m.see(truth)
		m.note(ofModel, []float64{truth[0] + 3, truth[1] - 4, 9, 14})
		m.note(ofLinear, []float64{gap, 0, 9, 9})
	}
	runs := []*outcome{{times: []float64{0, 1, 2}, misses: m}}
	near(t, "the model's miss", float64(*pooledMiss(runs, ofModel)), 5, 1e-12)
	near(t, "the mean's miss", float64(*pooledMiss(runs, ofMean)), 5/math.Sqrt2, 1e-12)
	if miss := pooledMiss(runs, ofLinear); miss.Finite() {
		t.Errorf("a forecast that is not finite misses by %v", *miss)
	}
}
