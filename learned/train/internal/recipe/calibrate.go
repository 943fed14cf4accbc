package recipe

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/internal/parallel"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/latent"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/region"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// calibration measures how a model's dynamics meet paths of codes.
type calibration struct {
	*Model
	stride int
	// start maps a history of codes [H, code], and their inputs [H, U], to the state at its end.
	start *fit.Function
}

// Calibrate completes a model whose dynamics are trained: the region that it has seen, its
// Kalman filter, and the history that starts it best. The paths' rows are codes, with no gaps,
// and a step of the dynamics spans stride of them.
func (d *Model) Calibrate(train, validation *sequence.Paths, stride int) error {
	bare := *d
	bare.Embed, bare.Decode, bare.Keypoints = nets.Unchanged, nets.Unchanged, nil
	history := d.Dynamics.History()
	start, err := fit.Compile(nil, bare.Encode, d.withInputs(history, []int{history, d.Header.Code})...)
	if err != nil {
		return err
	}
	c := calibration{d, stride, start}
	states, restarts, err := c.survey(train)
	if err != nil {
		return err
	}
	if d.Followed != nil {
		states.Floats = append(states.Floats, d.Followed.Floats...)
	}
	filter := format.Filter{Periods: d.Header.Filter.Periods, Start: sequence.Floored(numeric.TypicalOfColumns(restarts))}
	_, spread := numeric.Moments(states)
	for _, s := range spread {
		filter.Spread = append(filter.Spread, max(sequence.LeastNoise, float64(s)))
	}
	copy(filter.Start[states.Width-d.Unseen:], filter.Spread[states.Width-d.Unseen:])
	// An encoder is noisier on frames that it was not trained on.
	filter.Measurement = train.Noise()
	for i, heldOut := range validation.Noise() {
		filter.Measurement[i] = max(filter.Measurement[i], heldOut)
	}
	filter.Process = filter.Start
	d.Header.Filter = filter

	recorded, err := d.Record()
	if err != nil {
		return err
	}
	dynamics, err := latent.Compile(recorded)
	if err != nil {
		return err
	}
	c.tune(dynamics, train, validation)
	// Held-out runs that are too short to start from only leave the region as narrow as it was.
	heldOut, _, _ := c.survey(validation)
	d.Region = region.States{Train: states, HeldOut: heldOut}
	return nil
}

// clone is for another goroutine.
func (c calibration) clone() calibration {
	c.start = c.start.Clone()
	return c
}

// period is one turn of coordinate i of the state, or 0 if it is no angle.
func (c calibration) period(i int) float64 {
	if periods := c.Header.Filter.Periods; i < len(periods) {
		return periods[i]
	}
	return 0
}

// stateAt starts from the history that begins at row from.
func (c calibration) stateAt(p *sequence.Paths, from int) []float32 {
	if width := p.Inputs.Width; width > 0 {
		inputs := c.start.Arg(1)
		copy(inputs, p.Inputs.Floats[from*width:])
	}
	return c.start.Call(p.Rows.Floats[from*p.Rows.Width:])
}

// survey samples the states along p. It also gives the difference between each, stepped once,
// and a fresh start one row later, which shows how uncertain a start is.
func (c calibration) survey(p *sequence.Paths) (states, restarts *numeric.Table, err error) {
	history := c.Dynamics.History()
	size := len(c.start.Result(0))
	step, err := fit.Compile(nil, func(s *nets.Scope, args []*graph.Node) []*graph.Node {
		return []*graph.Node{graph.Sub(c.Step(s, args[1:])[0], args[0])}
	}, c.withInputs(1, []int{1, size}, []int{1, size}, []int{1})...)
	if err != nil {
		return nil, nil, err
	}
	// The last row of a stretch may lack its inputs, so a start ends there only if no other can be had.
	starts := p.Starts(history + 1)
	if len(starts) == 0 {
		starts = p.Starts(history)
	}
	if len(starts) == 0 {
		return nil, nil, fmt.Errorf("the recordings are too short to learn motion from: no %d training rows in a row have a value in every column", history+1)
	}
	states, restarts = &numeric.Table{Width: size}, &numeric.Table{Width: size}
	starts = numeric.Spaced(starts, region.Samples)
	surveyed, changed := make([][]float32, len(starts)), make([][]float32, len(starts))
	parallel.Spans(len(starts), 256, func(first, end int) {
		own, step := c.clone(), step.Clone()
		for i := first; i < end; i++ {
			last := starts[i] + history - 1
			later := slices.Clone(own.stateAt(p, starts[i]+1))
			surveyed[i] = slices.Clone(own.stateAt(p, starts[i]))
			args := [][]float32{later, surveyed[i], {float32(p.Times[last+1] - p.Times[last])}, p.Inputs.Row(last)}
			changed[i] = slices.Clone(step.Call(args[:3+min(1, p.Inputs.Width)]...))
		}
	})
	for k, state := range surveyed {
		changes := changed[k]
		// Barely trained codes can jump so far that a step from them overflows.
		if slices.ContainsFunc(changes, func(x float32) bool { return !latent.Finite(float64(x)) }) {
			continue
		}
		states.Floats = append(states.Floats, state...)
		for i, change := range changes {
			restarts.Floats = append(restarts.Floats, float32(latent.Wrap(float64(change), c.period(i))))
		}
	}
	if states.Len() == 0 {
		return nil, nil, errors.New("the dynamics give NaN from every training state")
	}
	return states, restarts, nil
}

// tune chooses how far the filter trusts the dynamics, and the history, by the forecasts that
// follow. A longer history must earn its length, unless nothing else shows a hidden coordinate.
func (c calibration) tune(dynamics *latent.Dynamics, train, validation *sequence.Paths) {
	const startsTried, worthwhile, longestHistory = 48, 0.95, 256
	h := &c.Header
	// A short held-out piece has too few distinct starts to choose on by itself.
	p := validation
	if len(p.Times) < 40*ForecastSteps*c.stride {
		p = train
	}
	longest := max(h.MinHistory, min(16*c.stride, longestHistory, min(p.Longest(), validation.Longest())/3))
	horizon := min(ForecastSteps*c.stride, (p.Longest()-longest)*2/3)
	ends := numeric.Spaced(p.Starts(longest+horizon), startsTried)
	loss := func(filter format.Filter, history int) float64 {
		type scratch struct {
			calibration
			tracker *latent.Tracker
		}
		losses := make([]float64, len(ends))
		parallel.With(len(ends), func() scratch { return scratch{c.clone(), dynamics.NewTracker(filter)} }, func(own scratch, i int) {
			losses[i] = own.forecastLoss(own.tracker, p, ends[i]+longest-history, history, horizon)
		})
		sum := 0.0
		for _, l := range losses {
			sum += l
		}
		return sum
	}

	least := math.Inf(1)
	filter := h.Filter
	for _, trust := range []float64{1, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001} {
		filter.Process = numeric.Scaled(filter.Start, trust)
		if l := loss(filter, longest); l < least {
			least, h.Filter = l, filter
		}
	}
	least = math.Inf(1)
	for history := h.MinHistory; ; history = min(2*history, longest) {
		if l := loss(h.Filter, history); l < worthwhile*least || c.Unseen > 0 && l < least {
			least, h.History = l, history
		}
		if history == longest {
			return
		}
	}
}

// forecastLoss follows history rows from row from, and scores the free run over the horizon
// after them by the share of it that is lost.
func (c calibration) forecastLoss(tracker *latent.Tracker, p *sequence.Paths, from, history, horizon int) float64 {
	input := make([]float32, p.Inputs.Width)
	advance := func(row, rows int) bool {
		p.MeanInput(input, row, row+rows)
		return tracker.Step(p.Times[row+rows]-p.Times[row], input) == nil
	}
	tracker.Start(numeric.Doubles(c.stateAt(p, from)))
	row := from + c.Header.MinHistory - 1
	for ; row < from+history-1; row++ {
		if !advance(row, 1) {
			return 1
		}
		tracker.Observe(p.Rows.Row(row+1), p.Inputs.Row(row+1))
	}
	steps := max(1, horizon/c.stride)
	kept := 0.0
	for range steps {
		if row+c.stride > from+history+horizon || !advance(row, c.stride) {
			break
		}
		row += c.stride
		miss := 0.0
		for i, x := range p.Rows.Row(row) {
			miss = math.Hypot(miss, latent.Wrap(tracker.State()[i]-float64(x), c.period(i)))
		}
		kept += LostError / (miss + LostError)
	}
	return 1 - kept/float64(steps)
}

// ForecastSteps is the longest free run that scores a checkpoint, and LostError the error, in
// spreads of a code, at which a forecast is half lost.
const ForecastSteps, LostError = 48, 0.15
