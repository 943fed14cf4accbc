package score

import (
	"math"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

// UsualBand is the probability of the band that is scored unless another is asked for.
const UsualBand = 0.9

// BandScore says how well a model's band held the measurements.
type BandScore struct {
	// Probability is the share that it should hold.
	Probability float64 `json:"probability"`
	// Coverage is the share of all the values that it held.
	Coverage Number `json:"coverage"`
	// Columns has each column of a table, and each named field. Pooled is all the columns of a wide table, or the keypoints of frames, in pixels.
	Columns map[string]BandFit `json:"columns,omitempty"`
	Pooled  *BandFit           `json:"pooled,omitempty"`
}

// BandFit is how a band fits some values.
type BandFit struct {
	Coverage Number `json:"coverage"`
	// HalfWidth is its mean, in the values' unit. OverRMSE is that divided by the forecast's RMSE, which
	// for steady normal errors and a band of 0.9 is ideally 1.64.
	HalfWidth Number `json:"half_width"`
	OverRMSE  Number `json:"half_width_over_rmse"`
}

// bandTally follows one forecast's band. A nil tally does nothing.
type bandTally struct {
	probability float64
	// low and high are the latest bounds.
	low, high []float64
	// sums has one for each column of a table and each named field, or else one for all the values. ends is
	// where the values of each end.
	sums []bandSums
	ends []int
}

type bandSums struct{ held, halfWidth, squares average }

func (s *bandSums) merge(other bandSums) {
	s.held.merge(other.held)
	s.halfWidth.merge(other.halfWidth)
	s.squares.merge(other.squares)
}

func (s *bandSums) fit() BandFit {
	return BandFit{Number(s.held.value()), Number(s.halfWidth.value()), Number(s.halfWidth.value() / math.Sqrt(s.squares.value()))}
}

// newBandTally is nil for a probability of 0, or a model with no band.
func newBandTally(info learned.Info, probability float64) *bandTally {
	n := info.BandLen
	if probability == 0 || n == 0 {
		return nil
	}
	t := &bandTally{probability: probability, low: make([]float64, n), high: make([]float64, n), ends: []int{n}}
	if info.Fields != nil || !info.HasFrames() && n <= WidestTable {
		t.ends = dataset.Range(1, len(info.Outputs)+1)
		for _, f := range info.Fields {
			t.ends = append(t.ends, f.Offset+f.Len())
		}
	}
	t.sums = make([]bandSums, len(t.ends))
	return t
}

// add compares a twin's band with the truth, some of whose first values may wrap with a period. The band
// of a forecast that is no longer finite holds nothing.
func (t *bandTally) add(twin *learned.Twin, finite bool, truth, periods []float64) {
	if t == nil {
		return
	}
	if finite = finite && twin.Band(t.low, t.high, t.probability) == nil; !finite {
		fillWithGaps(t.low, t.high)
	}
	group := 0
	for j, want := range truth {
		for j >= t.ends[group] {
			group++
		}
		// A masked cell is NaN in the forecast.
		if math.IsNaN(want) || finite && math.IsNaN(t.low[j]) {
			continue
		}
		period, held := 0.0, 0.0
		if j < len(periods) {
			period = periods[j]
		}
		half, miss := (t.high[j]-t.low[j])/2, difference((t.low[j]+t.high[j])/2, want, period)
		// An output that never varies has a band of no width, and a miss of only rounding.
		if math.Abs(miss) <= half+rounding*math.Abs(want) {
			held = 1
		}
		sums := &t.sums[group]
		if sums.held.add(held); finite {
			sums.halfWidth.add(half)
			sums.squares.add(miss * miss)
		}
	}
}

// addFrame is add for the keypoints of a frame's code, which a spare twin finds.
func (t *bandTally) addFrame(twin *learned.Twin, finite bool, spare *frameScorer, code []float64) {
	if t == nil {
		return
	}
	points := make([]float64, len(t.low))
	spare.keypoints(points, code)
	t.add(twin, finite, points, nil)
}

// bounds are the latest, or nil.
func (t *bandTally) bounds() (low, high []float64) {
	if t == nil {
		return nil, nil
	}
	return t.low, t.high
}

// pooledBand is nil if no band was followed. columns names those of a table.
func pooledBand(runs []*outcome, columns []string) *BandScore {
	if runs[0].band == nil {
		return nil
	}
	var all bandSums
	s := &BandScore{Probability: runs[0].band.probability, Columns: map[string]BandFit{}}
	for j := range runs[0].band.sums {
		var sums bandSums
		for _, run := range runs {
			sums.merge(run.band.sums[j])
		}
		if all.merge(sums); j < len(columns) {
			s.Columns[columns[j]] = sums.fit()
		}
	}
	if s.Coverage = all.fit().Coverage; len(columns) == 0 {
		s.Pooled = new(all.fit())
	}
	return s
}
