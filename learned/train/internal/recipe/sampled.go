package recipe

import (
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/internal/numeric"
)

// Sampled is a model that takes only whole steps, made to take any dt by a clock of its own. Its
// path through the ticks is the same. Any other model is returned as it is.
func (d *Model) Sampled() *Model {
	if !d.Header.Discrete {
		return d
	}
	m := *d
	sampled := dynamics.Sampled{Dynamics: d.Dynamics, Code: d.Header.Code, Inputs: len(d.Header.Inputs)}
	m.Dynamics, m.Header.Discrete, m.Header.Clocked = sampled, false, true
	// A model that is not yet calibrated has no filter, and no region.
	if d.Header.Filter.Measurement == nil {
		return &m
	}
	m.Header.Parts = d.Header.StateParts()
	m.AddClock(sampled.ClockLen())
	m.Region = d.Region.Map(func(states *numeric.Table) *numeric.Table { return onTicks(states, sampled.ClockLen()) })
	return &m
}

// onTicks is states, each followed by a clock at 0.
func onTicks(states *numeric.Table, clock int) *numeric.Table {
	wide := &numeric.Table{Width: states.Width + clock, Floats: make([]float32, states.Len()*(states.Width+clock))}
	for i := range states.Len() {
		copy(wide.Row(i), states.Row(i))
	}
	return wide
}
