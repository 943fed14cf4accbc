package explain

import (
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/testmodel"
)

// Each map has one input, and a step of half a second.
func TestTheLinearModelGivesAMapsOwnStepResponse(t *testing.T) {
	for name, c := range map[string]struct {
		f, c   []float64
		taps   []tap
		d      []float64
		order  int
		delays []float64
		// integrates says that the first output has no steady gain.
		integrates bool
		deadTimes  []float64
	}{
		"a double integrator": {f: []float64{1, 1, 0, 1}, c: []float64{1, 0}, taps: []tap{{0, 0, []float64{0.5, 1}}}, order: 2, delays: []float64{0}, integrates: true},
		"a change of sign":    {f: []float64{-0.8}, c: []float64{1}, taps: []tap{{0, 0, []float64{1}}}, order: 2, delays: []float64{0}},
		"a state twice over":  {f: []float64{0.4, 0.4, 0.4, 0.4}, c: []float64{1, 0}, taps: []tap{{0, 0, []float64{1, 1}}}, order: 1, delays: []float64{0}},
		"an unused lag":       {f: []float64{0.9, 0, 0, 1, 0, 0, 0, 1, 0}, c: []float64{1, 0, 0}, taps: []tap{{0, 0, []float64{1, 0, 0}}}, order: 1, delays: []float64{0}},
		"a pure delay":        {f: []float64{0}, c: []float64{1}, taps: []tap{{0, 0, []float64{0}}, {0, 2, []float64{2}}}, delays: []float64{1.5, 1}, deadTimes: []float64{1.5}},
		"two lags of the input": {
			f: []float64{1.5, -0.7, 1, 0}, c: []float64{1, 0}, taps: []tap{{0, 0, []float64{0, 0}}, {0, 3, []float64{1, 0}}, {0, 4, []float64{0.8, 0}}},
			order: 2, delays: []float64{1.5}, deadTimes: []float64{1.5},
		},
		"a delay for each output, and feed-through": {
			f: []float64{0.9, 0, 0, 0.7}, c: []float64{1, 0, 0, 1, 0, 0}, d: []float64{0, 0, 0.5}, taps: []tap{{0, 0, []float64{0, 0}}, {0, 2, []float64{1, 0}}, {0, 7, []float64{0, 1}}},
			order: 2, delays: []float64{1, 3.5, 0}, deadTimes: []float64{1, 3.5, 0},
		},
	} {
		t.Run(name, func(t *testing.T) {
			n := len(c.taps[0].g)
			outputs := len(c.c) / n
			s := &system{
				twin: oscillator(t, testmodel.Oscillator{}).NewTwin(), info: learned.Info{State: n}, step: 0.5,
				inputs: []format.Channel{{Column: dataset.Column{Name: "u"}, Scale: 1}}, core: dataset.Range(0, n), spread: slices.Repeat([]float64{1}, n),
			}
			for o := range outputs {
				s.quantities = append(s.quantities, Quantity{Name: fmt.Sprint("y", o), Scale: 1})
			}
			d := append(c.d, make([]float64, outputs-len(c.d))...)
			whole := sampled{f: mat.NewDense(n, n, c.f), c: mat.NewDense(outputs, n, c.c), taps: c.taps, d: [][]float64{d}}
			m := whole.observed()
			l, paths := s.continuous(m, point{input: []float64{0}}), s.paths(m, nil)
			if l.setDeadTimes(paths); len(l.A) != c.order || !slices.Equal(l.Delay, c.delays) || (paths[0].Gain == nil) != c.integrates {
				t.Errorf("got %+v, with %+v", l, paths)
			}
			want := whole.respond(0, 20)
			for o, got := range l.StepResponse("u", s.step, len(want)) {
				for k, y := range want {
					wantNear(t, fmt.Sprintf("output %d at step %d", o, k), got[k:k+1], 1e-8, y[o])
				}
				if c.deadTimes != nil && paths[o].DeadTime != c.deadTimes[o] {
					t.Errorf("output %d has the dead time %v, want %v", o, paths[o].DeadTime, c.deadTimes[o])
				}
			}
		})
	}
}
