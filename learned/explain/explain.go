// Package explain says what a model has learned: its equations, equilibria, modes, gains and dead
// times, and the linear model at an operating point.
//
//	e, err := explain.Model(model, explain.Options{Point: map[string]float64{"angle": math.Pi}})
//	fmt.Println(e.Linear.A, e.Linear.B)
//
// All is in the recording's names and units, with time in seconds. It is found by running the
// model, and from the account that training leaves in its file, so it holds for any kind of dynamics.
package explain

import (
	"fmt"
	"math"
	"slices"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/internal/account"
)

// Options choose where a model is explained.
type Options struct {
	// Point gives values to some of the quantities and inputs. Inputs that it leaves out are set so as to
	// hold those quantities. If it is empty, the point is the equilibrium nearest the data.
	Point map[string]float64
	// Start is a typical state, for a model whose file has no sample of states. It may be nil.
	Start []float64
}

// Explanation is what a model has learned. A figure that would mean nothing is left out, and Notes says why.
type Explanation struct {
	// Quantities are what is told of: a log's outputs, the points followed in a video, or the coordinates of a code.
	Quantities []Quantity `json:"quantities"`
	// Equations has each equation of Law as {term: coefficient}, if they are the whole model.
	Equations map[string]map[string]float64 `json:"equations"`
	Law       *Law                          `json:"law"`
	// Equilibria begins with the operating point, and all have its inputs. With a fitted Linear, that is the fit's own.
	Equilibria []Equilibrium `json:"equilibria"`
	// Modes are the swings about the operating point, by rising frequency, and TimeConstants the other
	// motions, the slowest first. Faint has those of both kinds that the quantities hardly show.
	Modes         []Mode `json:"modes"`
	TimeConstants []Mode `json:"time_constants"`
	Faint         []Mode `json:"-"`
	// Backbones say how the main modes change with the size of their swing. A linear model has none.
	Backbones []Backbone `json:"backbones"`
	// Paths has an entry for each input and quantity.
	Paths  []Path  `json:"paths"`
	Linear *Linear `json:"linear"`
	// Cycle is nil unless the model is not linear, and a long run of it ends in a steady oscillation among states that it knows.
	Cycle *Cycle `json:"cycle"`
	// Lyapunov is the rate, in 1/s, at which nearby runs part, if the model is chaotic. Otherwise it is 0.
	Lyapunov  float64    `json:"lyapunov,omitempty"`
	Residuals []Residual `json:"residuals"`
	Portraits []Portrait `json:"-"`
	Notes     []string   `json:"notes"`

	system *system
	point  point
}

type (
	// Law is a model's equations, with the share of the motion that a network adds to them.
	Law = account.Law
	// Equation is a sum of Terms, each with the Estimate of its coefficient.
	Equation = account.Equation
	Term     = account.Term
	Estimate = account.Estimate
	// Wall is where a quantity bounces.
	Wall = account.Wall
	// Residual is the correlation of an output's errors on held-out rows with an input.
	Residual = account.Residual
)

// Model explains a model. One with no dynamics gives [learned.ErrNoDynamics].
func Model(model *learned.Model, options Options) (*Explanation, error) {
	s, err := newSystem(model, options.Start)
	if err != nil {
		return nil, err
	}
	e := &Explanation{
		Quantities: s.quantities, Law: s.account.Law, Residuals: append([]Residual{}, s.account.Residuals...), system: s,
		Equilibria: []Equilibrium{}, Modes: []Mode{}, TimeConstants: []Mode{}, Backbones: []Backbone{}, Paths: []Path{}, Notes: []string{},
	}
	e.noteOnConstants()
	e.tabulateLaw()
	want, err := s.request(options.Point)
	if err != nil {
		return nil, err
	}
	end, lyapunov := s.longRun(want.input)
	if e.Lyapunov = lyapunov; lyapunov > 0 {
		e.note("The model is chaotic: a small error doubles about every %.3g s. It does not settle, and modes describe only small motions near an equilibrium.", math.Ln2/lyapunov)
	}
	if end == nil {
		e.note("With its inputs held, a long run from one of the data's states blows up.")
	}
	found, err := s.equilibria(want, end)
	if err != nil {
		return nil, err
	}
	for _, p := range found {
		e.Equilibria = append(e.Equilibria, s.describe(p))
	}
	if e.point = s.at(s.centre(), want.input); len(found) > 0 {
		e.point = found[0]
		e.noteOnPoint(want)
	}
	e.linearise(len(want.targets) > 0)
	if last := (point{end, want.input}); end != nil && lyapunov == 0 && (e.Linear == nil || !e.Linear.Exact) {
		e.Cycle = s.cycle(last)
	}
	e.Portraits = s.portraits(e.point.input, e.Equilibria, e.Modes)
	if len(s.account.States) == 0 {
		e.note("This file keeps no record of its training data, so runs of the model stand in for them. Train it again to have its residuals, and any equations.")
	}
	return e, nil
}

func (e *Explanation) note(format string, args ...any) {
	e.Notes = append(e.Notes, fmt.Sprintf(format, args...))
}

func (e *Explanation) tabulateLaw() {
	if e.Law == nil || e.Law.Network > 0 || len(e.Law.Equations) == 0 {
		return
	}
	e.Equations = map[string]map[string]float64{}
	for _, equation := range e.Law.Equations {
		e.Equations[equation.Of] = map[string]float64{}
		for _, term := range equation.Terms {
			e.Equations[equation.Of][term.Name] += term.Value
		}
	}
}

func (e *Explanation) noteOnPoint(want request) {
	if len(e.Equilibria) == mostEquilibria {
		e.note("The model has many equilibria, and %d are listed. If the system can rest anywhere, their places and the slow modes about them are accidents of the fit.", mostEquilibria)
	}
	for j, asked := range want.input {
		if len(want.targets) == 0 && e.point.input[j] != asked {
			e.note("The model has no equilibrium near the data with %s at %.4g, so the operating point has the value that holds it still.", e.system.info.Inputs[j].Name, asked)
		}
	}
}

// slopes gives the linear map that stands for the model, if any does, and notes what it is good for.
// Away from an equilibrium the model's own slopes mean something only if they are the same everywhere.
// At one that the data did not visit, they are sound only if they follow from equations in the user's
// quantities, and a fit over the data is better, unless that very point was asked for.
func (e *Explanation) slopes(asked bool) (m sampled, v Validity, ok bool) {
	const narrow = 0.05
	s, atRest := e.system, len(e.Equilibria) > 0
	if m, ok = s.linearised(e.point); ok {
		v.Reach, v.Exact = s.reach(e.point)
	}
	unseen := atRest && (e.Equilibria[0].Distance > 1 || s.encircled(e.point))
	lawful := e.Equations != nil && s.columns == len(s.quantities)
	if !v.Exact && !asked && !lawful && e.Lyapunov == 0 && (unseen || !atRest) && (e.Law == nil || len(e.Law.Walls) == 0) {
		centre := s.at(s.centre(), e.point.input)
		if fit, ok := s.fitted(centre); ok {
			e.note("The data never come to rest, so the operating point is the centre of their motion. The modes and the linear model are fitted to the model's motion at the size that it has in the data, and may not hold for a smaller one.")
			// The model's own equilibrium there is an accident of its fit.
			e.point, e.Equilibria = centre, append([]Equilibrium{s.describe(centre)}, e.Equilibria[min(1, len(e.Equilibria)):]...)
			e.Equilibria[0].Stability = Unknown
			return fit, Validity{Fitted: true}, true
		}
	}
	switch {
	case !atRest && !v.Exact:
		e.note("The model has no equilibrium near the data, so it has no modes, gains or linear model.")
		return m, v, false
	case !atRest:
		e.note("The model drifts, and has no equilibrium near the data. It is linear, so its figures hold at any point.")
	case v.Reach == 0:
		e.note("The model is not smooth at its equilibrium, as at a stop or an impact, so it has no modes, gains or linear model there.")
		return m, v, false
	case v.Reach < narrow:
		e.note("The model bends near the operating point, as with dry friction, a curved path or a network's hidden states. Its linear model is sure to hold only for motions up to about %.2g%% of those in the data.", 100*v.Reach)
	}
	if unseen {
		e.note("The data did not come near the operating point, so the figures there are extrapolated.")
	}
	return m, v, true
}

// linearise gives all that follows from the slopes at the point.
func (e *Explanation) linearise(asked bool) {
	s := e.system
	defer func() { s.step = s.info.MaxStep }()
	m, validity, ok := e.slopes(asked)
	if !ok {
		return
	}
	if slowest := s.step / s.stillest(); s.step < s.info.MaxStep && slowest < s.account.Span {
		e.note("The model is stiff: beside its fastest mode, a time constant over about %.3g s cannot be told from none.", slowest)
	}
	modes := s.modes(m)
	if validity.Fitted || s.info.HasFrames() {
		s.dimSlaved(e.point, m, modes)
	}
	e.sort(modes)
	if e.Linear, e.Paths = s.continuous(m, e.point), s.paths(m, modes); e.Linear == nil {
		e.note("The model's step has no counterpart in continuous time that could be worked out.")
	} else {
		e.Linear.Validity = validity
		e.Linear.setDeadTimes(e.Paths)
	}
	if !validity.Exact && e.Lyapunov == 0 {
		e.Backbones = s.backbones(e.point, m, modes)
	}
	if slices.ContainsFunc(e.TimeConstants, func(m Mode) bool {
		return s.account.Span > 0 && m.TimeConstant != nil && *m.TimeConstant > s.account.Span
	}) {
		e.note("A time constant is longer than the longest recording, %.4g s, so it and the steady gains are extrapolated.", s.account.Span)
	}
	if nyquist := math.Pi / max(s.step, s.info.Interval); slices.ContainsFunc(e.Modes, func(m Mode) bool { return imag(m.Pole) > 0.9*nyquist }) {
		e.note("A mode is near or above %.4g Hz, where it changes sign at every step. The data cannot fix its frequency: it may be a map's own, a faster swing, or the fit's way to mimic a delay.", nyquist/(2*math.Pi))
	}
	if len(e.Equilibria) > 0 && e.Equilibria[0].Stability == Unstable && len(e.Paths) > 0 {
		e.note("The operating point is unstable, so a steady gain says how far the equilibrium moves, and not where the system goes.")
	}
}

// Shape is the change in a whole row of outputs, or in a frame's pixels, for a change of the
// model's state at the operating point, to first order. It is nil if the model gives none there.
func (e *Explanation) Shape(change []float64) []float64 {
	s, size := e.system, 0.0
	for i, v := range change {
		size = max(size, math.Abs(v)/s.spread[i])
	}
	step := nudge / max(size, math.SmallestNonzeroFloat32)
	above, below := e.Row(change, step), e.Row(change, -step)
	if above == nil || below == nil {
		return nil
	}
	for i := range above {
		above[i] = (above[i] - below[i]) / (2 * step)
	}
	return above
}

// Row is the whole row of outputs, or the frame's pixels, at the operating point moved by gain·change.
// The change may be nil. The row is nil if the model gives none there.
func (e *Explanation) Row(change []float64, gain float64) []float64 {
	state, row := slices.Clone(e.point.state), make([]float64, e.system.info.OutputLen)
	for i, v := range change {
		state[i] += gain * v
	}
	if twin := e.system.whole; twin.SetState(state) != nil || twin.SetInput(e.point.input) != nil || twin.Output(row) != nil {
		return nil
	}
	return row
}
