package train

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// shortLogs are many runs of a ring-down's position, and of its rate too if there are two columns.
func shortLogs(rows, columns int) dataset.Set {
	set := dataset.Set{Outputs: []dataset.Column{{Name: "x"}, {Name: "v"}}[:columns]}
	for i := range 28 {
		row := func(time float64) []float64 { return ringDown(time, 1+float64(i%3), float64(i))[:columns] }
		set.Runs = append(set.Runs, logged(rows, 0, atRate(10), row))
	}
	return set
}

func TestRunsOneRowLongerThanTheHistoryAreEnough(t *testing.T) {
	for name, c := range map[string]struct {
		set   dataset.Set
		model Model
	}{
		"pairs of snapshots": {shortLogs(2, 2), Model{Encoder: dmdEncoder}},
		"three positions":    {shortLogs(3, 1), Model{}},
	} {
		t.Run(name, func(t *testing.T) {
			model := fitSet(t, c.set, c.model, Options{Effort: 0.1})
			history := c.set.Runs[0].Slice(0, c.set.Runs[0].Len()-1)
			wantNear(t, "the next x", carriedOn(t, model, history, 1, 0.1)[0], c.set.Runs[0].Outputs.Row(history.Len())[0], 0.02)
		})
	}
}

func TestAColumnThatIsSeldomMeasuredIsBridged(t *testing.T) {
	run := logged(4000, 0, atRate(1), func(time float64) []float64 {
		if math.Mod(time, 200) != 0 {
			return []float64{math.Sin(0.3 * time), math.NaN()}
		}
		return []float64{math.Sin(0.3 * time), time}
	})
	j, err := newJob(t.Context(), dataset.HoldOut(dataset.Set{Outputs: []dataset.Column{{Name: "x"}, {Name: "wear"}}, Runs: []dataset.Run{run}}), Model{}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	l, err := readLogs(j)
	if err != nil {
		t.Fatal(err)
	}
	header := format.Header{Interval: 1, Outputs: []format.Channel{{Scale: 1}, {Scale: 1}}}
	if rows := l.paths(j.data.Validation, header).longest(); rows <= 200 {
		t.Errorf("the longest held-out path has %d rows, and so spans no two measurements", rows)
	}
}

// singular holds a state still, but blows up from 0.
type singular struct{ nets.Dynamics }

func (singular) Step(_ *nets.Scope, state, _, _ *graph.Node) *graph.Node {
	return graph.Div(graph.Square(state), state)
}

func TestCalibrationLeavesOutStartsThatBlowUp(t *testing.T) {
	codes := []float32{3, 2, 1, 0, -1, -2, -3, -4}
	p := &paths{&fit.Table{Width: 1, Floats: codes}, &fit.Table{}, []float64{0, 1, 2, 3, 4, 5, 6, 7}, []int{len(codes)}}
	d := &draft{
		header: format.Header{Outputs: []format.Channel{{Scale: 1}}, Code: 1, Interval: 1},
		embed:  identity, decode: identity, dynamics: singular{nets.NewDecay(nets.Motion{Pace: 1})}, unit: 1,
	}
	if err := d.calibrate(p, p, 1); err != nil {
		t.Fatal(err)
	}
	// Every other start misses by 1.
	wantNear(t, "the error of a start", d.header.Filter.Start[0], math.Sqrt(math.Pi/2), 1e-6)
}

func TestMalformedSetsAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(*dataset.Set){
		"input columns": func(s *dataset.Set) {
			s.Inputs = []dataset.Column{{Name: "u"}}
			for i := range s.Runs {
				s.Runs[i].Inputs.Values = make([]float64, s.Runs[i].Len())
			}
		},
		"whole rows":     func(s *dataset.Set) { s.Runs[1].Outputs.Values = append(s.Runs[1].Outputs.Values, 0) },
		"needs a period": func(s *dataset.Set) { s.Outputs[0].Wraps = true },
		"too large":      func(s *dataset.Set) { s.Runs[0].Outputs.Values[0] = math.MaxFloat64 },
	} {
		set := shortLogs(8, 2)
		spoil(&set)
		if _, err := Fit(t.Context(), dataset.HoldOut(set), Model{}, Options{Effort: 0.01}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

// A stopped recipe skips trials, so its tasks no longer line up with the journal's.
func TestStoppingWhileAJournalIsReplayedLosesNothing(t *testing.T) {
	data := dataset.HoldOut(shortLogs(5, 1))
	options := Options{Effort: 0.01, Journal: filepath.Join(t.TempDir(), "journal")}
	whole, err := Fit(t.Context(), data, Model{}, options)
	if err != nil {
		t.Fatal(err)
	}
	stopped, stop := context.WithCancel(t.Context())
	stop()
	options.Resume = true
	if model, err := Fit(stopped, data, Model{}, options); model != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got a model (%v) and the error %v, want none and a cancellation", model != nil, err)
	}
	if resumed, err := Fit(t.Context(), data, Model{}, options); err != nil || string(fileOf(t, resumed)) != string(fileOf(t, whole)) {
		t.Errorf("resuming again gave another model, and the error %v", err)
	}
}

func TestDecayRefusesInputsWithAnyEncoder(t *testing.T) {
	for _, set := range []dataset.Set{shortLogs(8, 2), orbits()} {
		set.Inputs = []dataset.Column{{Name: "u"}}
		if _, err := recipeFor(Model{Dynamics: decayDynamics}, set); !errors.Is(err, errDrivenDecay) {
			t.Errorf("got %v, want %v", err, errDrivenDecay)
		}
	}
}
