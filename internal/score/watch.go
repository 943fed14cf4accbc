package score

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/doppel/doppel/learned"
)

// Departure is where a forecast first left what its model knows.
type Departure struct {
	// Step counts the forecast's rows from 1, and is 0 at the start. Time is seconds from the start.
	Step int     `json:"step"`
	Time float64 `json:"time"`
	// Column is the input or output that is most to blame. It is empty for the state of a model of frames.
	Column string `json:"column,omitempty"`
	// Distance is the greatest of the whole forecast.
	Distance Number `json:"distance"`

	value float64
	known learned.Range
}

// String says when and where, such as: at step 40, 2 s on, where "x" is 9, and training had -1 to 1.
func (d Departure) String() string {
	when := "at the start"
	if d.Step > 0 {
		when = fmt.Sprintf("at step %d, %.6g s on", d.Step, d.Time)
	}
	switch {
	case d.Column == "":
		return when
	case rangesOutside(d.value, d.known) > 0:
		return fmt.Sprintf("%s, where %s", when, Stray{d.Column, d.value, d.known})
	}
	return fmt.Sprintf("%s, where %q moves unlike anything in training", when, d.Column)
}

// Watch follows one forecast, and notes where its distance first passes 1.
type Watch struct {
	model     *learned.Model
	departure *Departure
}

// NewWatch is a watch that has seen nothing yet.
func NewWatch(model *learned.Model) *Watch { return &Watch{model: model.Reduced()} }

// Departure is nil while the forecast has kept within what the model knows.
func (w *Watch) Departure() *Departure { return w.departure }

// Look checks a rollout at its start, as step 0, or after a move. The time is seconds from the start.
func (w *Watch) Look(r *Rollout, step int, time float64) {
	distance := r.Distance()
	if distance <= 1 {
		return
	}
	if w.departure == nil {
		w.departure = &Departure{Step: step, Time: time}
		w.blame(r, distance)
	}
	w.departure.Distance = max(w.departure.Distance, Number(distance))
}

// blame names an input if the distance falls once the inputs are within their ranges, and
// otherwise the output that shows the state's fault.
func (w *Watch) blame(r *Rollout, distance float64) {
	info, probe, d := w.model.Info(), w.model.NewTwin(), w.departure
	state, within, farthest := make([]float64, info.State), slices.Clone(r.Input), 0.0
	if r.State(state) != nil || probe.SetState(state) != nil {
		return
	}
	var input Departure
	for c, known := range info.InputRanges {
		within[c] = min(max(within[c], known.Low), known.High)
		if by := rangesOutside(r.Input[c], known); by > farthest {
			farthest, input = by, Departure{Column: info.Inputs[c].Name, value: r.Input[c], known: known}
		}
	}
	if probe.SetInput(within) == nil && farthest > 0 && probe.Distance() < distance {
		d.Column, d.value, d.known = input.Column, input.value, input.known
		return
	}
	outputs := make([]float64, len(info.Outputs))
	if info.HasFrames() || probe.SetState(state) != nil || probe.SetInput(r.Input) != nil || probe.Output(outputs) != nil {
		return
	}
	if probe.SetInput(within) != nil {
		return
	}
	c := w.mostChanged(state, homeward(probe, state), within)
	d.Column, d.value = info.Outputs[c].Name, outputs[c]
	of := info.Outputs[c].ComponentOf
	if d.Column, d.known = cmp.Or(of, d.Column), info.OutputRanges[c]; info.Outputs[c].Period != 0 || of != "" {
		d.known = learned.Range{Low: math.Inf(-1), High: math.Inf(1)}
	}
}

// homeward is a state with a small move in the one coordinate that lowers its distance most.
func homeward(probe *learned.Twin, state []float64) []float64 {
	const nudge = 0.01
	best, trial, least := slices.Clone(state), slices.Clone(state), math.Inf(1)
	for i, x := range state {
		for _, sign := range []float64{-1, 1} {
			trial[i] = x + sign*nudge*max(1, math.Abs(x))
			if probe.SetState(trial) == nil && probe.Distance() < least {
				least = probe.Distance()
				copy(best, trial)
			}
		}
		trial[i] = x
	}
	return best
}

// mostChanged is the output that first tells two states apart, and by the greatest share of its
// range. A hidden coordinate shows only after some steps.
func (w *Watch) mostChanged(a, b, input []float64) (column int) {
	info := w.model.Info()
	twins := [2]*learned.Twin{w.model.NewTwin(), w.model.NewTwin()}
	outputs := [2][]float64{make([]float64, len(info.Outputs)), make([]float64, len(info.Outputs))}
	if twins[0].SetState(a) != nil || twins[1].SetState(b) != nil {
		return 0
	}
	for most, steps := 0.0, 0; most == 0 && steps <= info.State; steps++ {
		for i, twin := range twins {
			if steps > 0 && twin.Step(info.MaxStep, input) != nil || twin.Output(outputs[i]) != nil {
				return 0
			}
		}
		for c, known := range info.OutputRanges {
			change := math.Abs(outputs[0][c] - outputs[1][c])
			if width := known.High - known.Low; width > 0 && !math.IsInf(width, 1) {
				change /= width
			}
			if change > most {
				most, column = change, c
			}
		}
	}
	return column
}

// Stray is a value of a column, beside the range that it had in training.
type Stray struct {
	Column string
	Value  float64
	Known  learned.Range
}

func (o Stray) String() string {
	if o.Known.Low == o.Known.High {
		return fmt.Sprintf("%q is %.7g, and in training it was always %.7g", o.Column, o.Value, o.Known.Low)
	}
	return fmt.Sprintf("%q is %.4g, and training had %.4g to %.4g", o.Column, o.Value, o.Known.Low, o.Known.High)
}

// FarInput finds in a row of inputs one that is more than a whole training range outside that range,
// or that differs where training never varied. It returns its place in the row, or −1.
func FarInput(info learned.Info, row []float64) (int, Stray) {
	for c, v := range row {
		if rangesOutside(v, info.InputRanges[c]) > 1 {
			return c, Stray{info.Inputs[c].Name, v, info.InputRanges[c]}
		}
	}
	return -1, Stray{}
}

// rangesOutside is how far v is outside a range, in its widths. Beyond the rounding of a float32,
// anything else is infinitely far from a range of one value.
func rangesOutside(v float64, known learned.Range) float64 {
	const rounding = 1e-6
	by := max(known.Low-v, v-known.High)
	if !(by > 0) || known.Low == known.High && by <= rounding*math.Abs(v) {
		return 0
	}
	return by / (known.High - known.Low)
}
