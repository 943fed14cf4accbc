package terms

import (
	"cmp"
	"math"
	"slices"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/quantile"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// walls are the one or two places at which a coordinate q of a series turns round or stops at once.
type walls struct {
	link
	// hidden says that the rate is in no column.
	hidden bool
	// sides has 1 for a floor and −1 for a ceiling. Each has a place and a restitution.
	sides                []float64
	places, restitutions *nets.Weight
	// margin is how far from a wall a row may be and yet touch it.
	margin float64
}

func (w *walls) clone() *walls {
	c := *w
	c.places, c.restitutions = w.places.Clone(), w.restitutions.Clone()
	return &c
}

// makePassive brings each restitution down to at most 1. A fit may pass 1 on its way, since a bound
// within the step would leave it there with no gradient.
func (w *walls) makePassive() {
	for i, e := range w.restitutions.Values {
		w.restitutions.Values[i] = min(e, 1)
	}
}

// findWalls gives those of each coordinate that has any. A coordinate is an output whose rate is
// logged too, or is one of the hidden ones.
func findWalls(series *sequence.Series, hidden []link) (found []*walls) {
	for _, l := range append(loggedRates(series), hidden...) {
		if series.Outputs[l.position].Wraps {
			continue
		}
		w := &walls{link: l, hidden: hidden != nil, places: new(nets.Weight), restitutions: new(nets.Weight)}
		w.find(series, 1)
		if w.find(series, -1); len(w.sides) > 0 {
			found = append(found, w)
		}
	}
	return found
}

// speeds gives q′ as it comes into each row and as it leaves. A hidden rate is told by the rows on either side.
func (w *walls) speeds(t sequence.Trace) (into, outOf []float64) {
	if w.hidden {
		return slopes(t, w.position)
	}
	for _, v := range t.Outputs[w.rate] {
		into = append(into, w.gain*(v+w.shift))
	}
	return into, into
}

// impact is a step in which a coordinate loses its speed towards one side.
type impact struct{ place, speed, restitution, jump float64 }

// impactsOn lists the steps in which most of the speed towards a side is lost, far more abruptly than
// it changes in the steps on either side. It also gives the usual change of speed in a step.
func (w *walls) impactsOn(series *sequence.Series, side float64) (found []impact, usual float64) {
	const abrupt = 3
	var changes []float64
	for _, t := range series.Traces {
		q := t.Outputs[w.position]
		into, outOf := w.speeds(t)
		for k := 1; k+2 < t.Len(); k++ {
			before, after, h := into[k], outOf[k+1], t.Times[k+1]-t.Times[k]
			jump, beside := side*(after-before), max(math.Abs(before-into[k-1]), math.Abs(outOf[k+2]-after))
			if math.IsNaN(jump + beside + q[k] + q[k+1]) {
				continue
			}
			changes = append(changes, math.Abs(before-into[k-1]))
			if speed := -side * before; speed > 0 && jump > speed/2 && jump > abrupt*beside {
				// The wall is where the line that comes in meets the line that goes out.
				when := min(max((q[k+1]-q[k]-after*h)/(before-after), 0), h)
				found = append(found, impact{q[k] + before*when, speed, side * after / speed, jump})
			}
		}
	}
	usual = quantile.Of(changes, 0.5)
	return slices.DeleteFunc(found, func(i impact) bool { return i.jump < abrupt*usual }), usual
}

// find adds the wall on one side, if the impacts there are at one place, and next to no rows lie beyond it.
func (w *walls) find(series *sequence.Series, side float64) {
	// Places are in spreads of q.
	const fewest, widest, finest, strays = 2, 0.1, 0.01, 0.02
	found, usual := w.impactsOn(series, side)
	if len(found) < fewest {
		return
	}
	// Noise and the rows' spacing blur the soft impacts.
	slices.SortFunc(found, func(a, b impact) int { return cmp.Compare(b.jump, a.jump) })
	hard := found[fewest-1]
	found = slices.DeleteFunc(found, func(i impact) bool { return i.jump < hard.jump/4 })
	median := func(of func(impact) float64) float64 {
		var values []float64
		for _, i := range found {
			values = append(values, of(i))
		}
		return quantile.Of(values, 0.5)
	}
	place := median(func(i impact) float64 { return i.place })
	scatter := median(func(i impact) float64 { return math.Abs(i.place - place) })
	margin, beyond := finest+4*scatter+usual, 0.0
	for _, t := range series.Traces {
		for _, q := range t.Outputs[w.position] {
			if side*(q-place) < -margin {
				beyond++
			}
		}
	}
	if scatter > widest || beyond > strays*float64(series.Len()) {
		return
	}
	restitution := min(max(median(func(i impact) float64 { return i.restitution }), 0.02), 0.98)
	w.sides, w.margin = append(w.sides, side), max(w.margin, margin)
	w.places.Values, w.restitutions.Values = append(w.places.Values, float32(place)), append(w.restitutions.Values, float32(restitution))
	w.places.Shape, w.restitutions.Shape = []int{1, len(w.sides)}, []int{1, len(w.sides)}
}

// apart is the series with a gap in the rate at each row that is within a step of a wall.
func (w *walls) apart(series *sequence.Series) *sequence.Series {
	const reach = 1.2 // steps
	s := *series
	s.Traces = nil
	for _, t := range series.Traces {
		q := t.Outputs[w.position]
		into, outOf := w.speeds(t)
		t.Outputs = slices.Clone(t.Outputs)
		t.Outputs[w.rate] = slices.Clone(t.Outputs[w.rate])
		for k := range q {
			step := max(t.Times[k]-t.Times[max(k-1, 0)], t.Times[min(k+1, t.Len()-1)]-t.Times[k])
			near := w.margin + reach*step*max(math.Abs(into[k]), math.Abs(outOf[k]))
			for i, side := range w.sides {
				if side*(q[k]-float64(w.places.Values[i])) < near {
					t.Outputs[w.rate][k] = math.NaN()
				}
			}
		}
		s.Traces = append(s.Traces, t)
	}
	return &s
}
