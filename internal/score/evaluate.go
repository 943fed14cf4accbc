package score

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/frame"
)

// ErrNoForecast says that no run has a history to start from and anything after it, for its length or its gaps.
var ErrNoForecast = errors.New("cannot be scored")

// Options adjust an evaluation. The zero value is the default.
type Options struct {
	// History is how many rows or frames of each run the forecast starts from.
	History int
	// Epsilon is the mean squared error at which a forecast is no longer valid. By default it is
	// a third of the mean's: for rows, of that on the training data.
	Epsilon float64
	// Thresholds are further errors at which frames are scored.
	Thresholds []float64
	// Band is the probability of the band to score, if the model has one. With 0, none is scored.
	Band float64
}

// ClipOptions are the protocol for a scenario's rendered clips: two frames, and fixed thresholds.
func ClipOptions(info learned.Info) Options {
	return Options{History: max(2, info.MinHistory), Epsilon: ClipEpsilon, Thresholds: ClipThresholds}
}

// HasHiddenState reports whether a model's state has more than one row shows. A clock does not count.
func HasHiddenState(info learned.Info) bool {
	shown := info.Code
	for _, part := range info.Parts {
		if part.Name == "clock" {
			shown += part.Size
		}
	}
	return info.State > shown
}

// defaultHistory is the least that a model takes where its rows show the whole state. Otherwise it is
// the number that makes the best start both of the model and of its linear baseline, which may be nil.
func defaultHistory(info learned.Info, linear *learned.Model) int {
	switch {
	case !info.HasFrames() && !HasHiddenState(info):
		return info.MinHistory
	case linear == nil:
		return info.History
	}
	return max(info.History, linear.Info().History)
}

// evaluation is what the scoring of each run shares.
type evaluation struct {
	model     *learned.Model
	info      learned.Info
	baselines *baselines
	linear    *learned.Model // nil if there is none
	// quantities is nil unless model is the reduced form of one with fields.
	quantities *quantities
	ruler      ruler // for rows
	history    int
	// loosest is the largest threshold that will be applied to frames, or +Inf if the errors decide that.
	loosest    float64
	thresholds []float64
	band       float64
}

// outcome is what one run's forecasts came to.
type outcome struct {
	// times are those of the last row seen and then of each row forecast.
	times   []float64
	errors  [forecasters]errorCurve
	columns [forecasters]*columnErrors // for rows
	// reconstruction is the error of frames encoded and decoded again.
	reconstruction average
	misses         *misses
	camera         frame.Movement
	// distance is that of the start, and watch follows it from there.
	distance float64
	watch    *Watch
	// stopped is the step at which the model ceased to be finite, or 0.
	stopped    int
	continuity float64
	trace      *Trace
	band       *bandTally
}

func (o *outcome) rows() int { return len(o.times) - 1 }

// lead is the seconds from the start to the n'th row forecast.
func (o *outcome) lead(n int) float64 { return o.times[n] - o.times[0] }

// advance moves a rollout to row i of run, and reports whether it is still finite.
func (o *outcome) advance(rollout *Rollout, run dataset.Run, i int) (bool, error) {
	if o.stopped > 0 {
		return false, nil
	}
	step, err := len(o.errors[ofModel])+1, rollout.AdvanceTo(run, i)
	if errors.Is(err, learned.ErrDiverged) {
		o.stopped = step
		return false, nil
	}
	if err == nil {
		o.watch.Look(rollout, step, o.lead(step))
	}
	return err == nil, err
}

// Evaluate runs model free from the start of each run to its end, with the run's own
// time steps and inputs, beside the baselines that it carries. A model with no
// dynamics is scored on its reconstructions.
func Evaluate(ctx context.Context, model *learned.Model, whole dataset.Set, options Options) (*Report, error) {
	set, err := model.Reduce(ctx, whole)
	if err != nil {
		return nil, err
	}
	e, err := newEvaluation(model, set, options)
	if err != nil {
		return nil, err
	}
	if !e.info.HasDynamics() {
		return e.reconstruct(ctx, set)
	}
	outcomes := make([]*outcome, len(set.Runs))
	err = inParallel(ctx, len(set.Runs), func(ctx context.Context, i int) error {
		o, err := e.forecast(ctx, set.Runs[i], newTrace(i, set.Runs[i]))
		if err != nil && !errors.Is(err, learned.ErrHistory) {
			return fmt.Errorf("%s: %w", set.Runs[i].Name, err)
		}
		outcomes[i] = o
		return nil
	})
	if err != nil {
		return nil, err
	}
	report, err := e.report(set, outcomes, options.Epsilon)
	if err == nil && e.quantities != nil {
		report.Band, err = e.bandOfFields(ctx, model, whole, set)
	}
	return report, err
}

func newEvaluation(model *learned.Model, set dataset.Set, options Options) (*evaluation, error) {
	q, model := quantitiesOf(model), model.Reduced()
	info := model.Info()
	longest := 0
	for _, run := range set.Runs {
		longest = max(longest, run.Len())
		if info.HasDynamics() && run.Times == nil {
			return nil, fmt.Errorf("%s has no times, so it cannot be forecast", run.Name)
		}
	}
	switch {
	case longest == 0:
		return nil, fmt.Errorf("the recordings %w: they have no rows or frames", ErrNoForecast)
	case options.History != 0 && options.History < info.MinHistory:
		return nil, fmt.Errorf("history is %d, and this model needs at least %d", options.History, info.MinHistory)
	case !(options.Epsilon >= 0) || !Number(options.Epsilon).Finite():
		return nil, fmt.Errorf("epsilon is %v: give a positive mean squared error", options.Epsilon)
	}
	b, err := baselinesOf(model)
	if err != nil {
		return nil, err
	}
	e := &evaluation{model: model, info: info, baselines: b, quantities: q, history: options.History, band: options.Band, loosest: math.Inf(1), thresholds: options.Thresholds}
	if options.Epsilon > 0 {
		e.loosest = slices.Max(append([]float64{options.Epsilon}, options.Thresholds...))
	}
	if e.history == 0 {
		linear, _ := linearOf(model, math.MaxInt)
		e.history = max(info.MinHistory, min(defaultHistory(info, linear), longest/2))
	}
	if e.linear, err = linearOf(model, e.history); err != nil {
		return nil, err
	}
	if !info.HasFrames() {
		e.ruler = trainingRuler(info, q, b, set.Outputs)
	}
	return e, nil
}

// RowError is the function by which [Evaluate] measures the error of a row of set, to compare
// with [RowEpsilon]. For frames, that function is [PixelMSE].
func RowError(model *learned.Model, set dataset.Set) func(forecast, truth []float64) float64 {
	b, _ := baselinesOf(model) // nil for a model that is still being trained
	if q := quantitiesOf(model); q != nil {
		return q.wholeRowError(model.Info(), trainingSpread(model.Reduced().Info(), b))
	}
	ruler := trainingRuler(model.Info(), nil, b, set.Outputs)
	return func(forecast, truth []float64) float64 { return ruler.measure(forecast, truth, nil) }
}

func (e *evaluation) forecast(ctx context.Context, run dataset.Run, trace *Trace) (*outcome, error) {
	rollout := NewRollout(e.model)
	seen, err := rollout.StartWithin(run, e.history)
	if err != nil {
		return nil, err
	}
	o := &outcome{times: run.Times[seen-1:], distance: rollout.Distance(), watch: NewWatch(e.model), trace: trace, band: newBandTally(e.info, e.band)}
	o.watch.Look(rollout, 0, 0)
	if e.info.HasFrames() {
		return o, e.forecastFrames(ctx, o, rollout, run, seen)
	}
	return o, e.forecastRows(ctx, o, rollout, run, seen)
}

// report pools the outcomes of set's runs. That of a run that was too short is nil.
func (e *evaluation) report(set dataset.Set, all []*outcome, epsilon float64) (*Report, error) {
	r := &Report{Kind: Frames, History: e.history, Epsilon: epsilon, Noise: e.baselines.Noise}
	var runs []*outcome
	var reconstruction average
	for i, o := range all {
		name := set.Runs[i].Name
		if o == nil {
			r.Skipped = append(r.Skipped, name)
			continue
		}
		runs = append(runs, o)
		r.Rows += o.rows()
		r.Horizon += o.lead(o.rows())
		r.Continuity = max(r.Continuity, Number(o.continuity))
		reconstruction.merge(o.reconstruction)
		r.Camera.Add(o.camera)
		if o.distance > 1 {
			r.Outside = append(r.Outside, Outside{name, Number(o.distance)})
		}
		if o.stopped > 0 {
			r.Stopped = append(r.Stopped, Stop{name, o.stopped})
		}
		if o.trace != nil {
			r.Traces = append(r.Traces, o.trace)
		}
	}
	if r.Runs = len(runs); r.Runs == 0 {
		return nil, whyNoForecast(set, set.Runs[0], e.history)
	}
	r.Horizon /= float64(r.Runs)
	if e.info.HasFrames() {
		r.Reconstruction, r.LeftOut = new(Number(reconstruction.value())), e.model.Framing().Bystanders
	} else if e.quantities != nil {
		r.Kind, r.Columns = Table, e.quantities.names
	} else {
		r.Kind, r.Columns = kindOfRows(e.info.Outputs)
	}
	r.Band = pooledBand(runs, r.Columns)
	if onlyScales(e.model) {
		r.Continuity = 0
	}
	switch {
	case epsilon > 0:
	case e.info.HasFrames():
		r.Epsilon = defaultEpsilon(pooledError(runs, ofMean), r.Noise)
	default:
		r.Epsilon = RowEpsilon
	}
	for i, o := range all {
		if o == nil {
			continue
		}
		if d, errors := o.watch.Departure(), o.errors[ofModel]; d != nil {
			r.Departures = append(r.Departures, RunDeparture{set.Runs[i].Name, *d, d.String(), errors.validRows(r.Epsilon) == len(errors)})
		}
	}
	for f, slot := range r.slots() {
		if f == ofLinear && slices.ContainsFunc(runs, func(o *outcome) bool { return len(o.errors[ofLinear]) == 0 }) {
			continue
		}
		*slot = e.scores(r, runs, f)
		r.Growth = append(r.Growth, growth(runs, f))
	}
	return r, nil
}

func (e *evaluation) scores(r *Report, runs []*outcome, forecaster int) *Scores {
	s := &Scores{MSE: Number(pooledError(runs, forecaster)), Valid: new(validity(runs, forecaster, r.Epsilon))}
	if r.Kind != Frames {
		s.setColumnErrors(r, runs, forecaster, e.baselines.MeanRow, e.quantities)
		return s
	}
	s.Miss = pooledMiss(runs, forecaster)
	for _, epsilon := range e.thresholds {
		s.Thresholds = append(s.Thresholds, validity(runs, forecaster, epsilon))
	}
	return s
}

// inParallel is [parallel.Try], but begins no job once ctx is done.
func inParallel(ctx context.Context, n int, job func(ctx context.Context, i int) error) error {
	return parallel.Try(n, func(i int) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return job(ctx, i)
	})
}
