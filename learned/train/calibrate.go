package train

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/latent"
	"github.com/doppel/doppel/learned/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// calibration measures how a draft's dynamics meet paths of codes.
type calibration struct {
	*draft
	stride int
	// start maps a history of codes [H, code], and their inputs [H, U], to the state at its end.
	start *fit.Function
}

// calibrate completes a draft whose dynamics are trained: the region that it has seen, its
// Kalman filter, and the history that starts it best. The paths' rows are codes, with no gaps,
// and a step of the dynamics spans stride of them.
func (d *draft) calibrate(train, validation *paths, stride int) error {
	bare := *d
	bare.embed, bare.decode, bare.keypoints = identity, identity, nil
	history := d.dynamics.History()
	start, err := fit.Compile(nil, bare.encode, d.withInputs(history, []int{history, d.header.Code})...)
	if err != nil {
		return err
	}
	c := calibration{d, stride, start}
	states, restarts, err := c.survey(train)
	if err != nil {
		return err
	}
	if d.followed != nil {
		states.Floats = append(states.Floats, d.followed.Floats...)
	}
	filter := format.Filter{Periods: d.header.Filter.Periods, Start: floored(typicalOfColumns(restarts))}
	if d.region, err = newRegion(states, filter.Periods); err != nil {
		return err
	}
	_, spread := moments(states)
	for _, s := range spread {
		filter.Spread = append(filter.Spread, max(leastNoise, float64(s)))
	}
	copy(filter.Start[states.Width-d.unseen:], filter.Spread[states.Width-d.unseen:])
	// An encoder is noisier on frames that it was not trained on.
	filter.Measurement = train.noise()
	for i, heldOut := range validation.noise() {
		filter.Measurement[i] = max(filter.Measurement[i], heldOut)
	}
	filter.Process = filter.Start
	d.header.Filter = filter

	recorded, err := d.record()
	if err != nil {
		return err
	}
	dynamics, err := latent.Compile(recorded)
	if err != nil {
		return err
	}
	c.tune(dynamics, train, validation)
	return nil
}

// noise estimates the deviation of the white noise in each column. Smooth motion all but vanishes
// from a sixth difference, and white noise grows by √924.
func (p *paths) noise() []float64 {
	order := min(6, p.longest()-1)
	gain := typical(&fit.Table{Width: order + 1, Floats: differenceWeights(order)}) * math.Sqrt(float64(order+1))
	return floored(scaled(typicalOfColumns(p.differences(order, 1)), 1/gain))
}

// leastNoise is about the rounding error of a float32 state.
const leastNoise = 1e-6

func floored(deviations []float64) []float64 {
	for i, d := range deviations {
		deviations[i] = max(d, leastNoise)
	}
	return deviations
}

func scaled(values []float64, factor float64) []float64 {
	product := make([]float64, len(values))
	for i, x := range values {
		product[i] = factor * x
	}
	return product
}

// period is one turn of coordinate i of the state, or 0 if it is no angle.
func (c calibration) period(i int) float64 {
	if periods := c.header.Filter.Periods; i < len(periods) {
		return periods[i]
	}
	return 0
}

// stateAt starts from the history that begins at row from.
func (c calibration) stateAt(p *paths, from int) []float32 {
	if width := p.inputs.Width; width > 0 {
		inputs := c.start.Arg(1)
		copy(inputs, p.inputs.Floats[from*width:])
	}
	return c.start.Call(p.rows.Floats[from*p.rows.Width:])
}

// survey samples the states along p. It also gives the difference between each, stepped once,
// and a fresh start one row later, which shows how uncertain a start is.
func (c calibration) survey(p *paths) (states, restarts *fit.Table, err error) {
	history := c.dynamics.History()
	size := len(c.start.Result(0))
	step, err := fit.Compile(nil, func(s *nets.Scope, args []*graph.Node) []*graph.Node {
		return []*graph.Node{graph.Sub(c.step(s, args[1:])[0], args[0])}
	}, c.withInputs(1, []int{1, size}, []int{1, size}, []int{1})...)
	if err != nil {
		return nil, nil, err
	}
	// The last row of a stretch may lack its inputs, so a start ends there only if no other can be had.
	starts := p.starts(history + 1)
	if len(starts) == 0 {
		starts = p.starts(history)
	}
	if len(starts) == 0 {
		return nil, nil, fmt.Errorf("the recordings are too short to learn motion from: no %d training rows in a row have a value in every column", history+1)
	}
	states, restarts = &fit.Table{Width: size}, &fit.Table{Width: size}
	for _, from := range spaced(starts, regionSamples) {
		last := from + history - 1
		later := slices.Clone(c.stateAt(p, from+1))
		state := c.stateAt(p, from)
		args := [][]float32{later, state, {float32(p.times[last+1] - p.times[last])}, p.inputs.Row(last)}
		changes := step.Call(args[:3+min(1, p.inputs.Width)]...)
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
func (c calibration) tune(dynamics *latent.Dynamics, train, validation *paths) {
	const startsTried, worthwhile, longestHistory = 48, 0.95, 256
	h := &c.header
	// A short held-out piece has too few distinct starts to choose on by itself.
	p := validation
	if len(p.times) < 40*forecastSteps*c.stride {
		p = train
	}
	longest := max(h.MinHistory, min(16*c.stride, longestHistory, min(p.longest(), validation.longest())/3))
	horizon := min(forecastSteps*c.stride, (p.longest()-longest)*2/3)
	ends := spaced(p.starts(longest+horizon), startsTried)
	loss := func(filter format.Filter, history int) float64 {
		tracker, sum := dynamics.NewTracker(filter), 0.0
		for _, from := range ends {
			sum += c.forecastLoss(tracker, p, from+longest-history, history, horizon)
		}
		return sum
	}

	least := math.Inf(1)
	filter := h.Filter
	for _, trust := range []float64{1, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001} {
		filter.Process = scaled(filter.Start, trust)
		if l := loss(filter, longest); l < least {
			least, h.Filter = l, filter
		}
	}
	least = math.Inf(1)
	for history := h.MinHistory; ; history = min(2*history, longest) {
		if l := loss(h.Filter, history); l < worthwhile*least || c.unseen > 0 && l < least {
			least, h.History = l, history
		}
		if history == longest {
			return
		}
	}
}

// forecastLoss follows history rows from row from, and scores the free run over the horizon
// after them as [rollouts.heldOut] does: the share of it that is lost.
func (c calibration) forecastLoss(tracker *latent.Tracker, p *paths, from, history, horizon int) float64 {
	input := make([]float32, p.inputs.Width)
	advance := func(row, rows int) bool {
		p.meanInput(input, row, row+rows)
		return tracker.Step(p.times[row+rows]-p.times[row], input) == nil
	}
	tracker.Start(doubles(c.stateAt(p, from)))
	row := from + c.header.MinHistory - 1
	for ; row < from+history-1; row++ {
		if !advance(row, 1) {
			return 1
		}
		tracker.Observe(p.rows.Row(row + 1))
	}
	steps := max(1, horizon/c.stride)
	kept := 0.0
	for range steps {
		if row+c.stride > from+history+horizon || !advance(row, c.stride) {
			break
		}
		row += c.stride
		miss := 0.0
		for i, x := range p.rows.Row(row) {
			miss = math.Hypot(miss, latent.Wrap(tracker.State()[i]-float64(x), c.period(i)))
		}
		kept += lostError / (miss + lostError)
	}
	return 1 - kept/float64(steps)
}
