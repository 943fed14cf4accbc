package learned

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/latent"
)

// Probes are a few values of a twin's outputs, as sensors in a field would give. Their calls allocate
// nothing, and take a time that does not depend on the number of cells. They count as calls of the twin.
type Probes struct {
	twin   *Twin
	probes []format.Probe
	// sensors is nil for a model with no dynamics, and so is spread, which is that of each coordinate of the code.
	sensors *latent.Sensors
	spread  []float64
	// state is scratch.
	state []float64
}

// NewProbes chooses values by their places in a row of outputs, which [Field.Place] gives for a cell.
func (t *Twin) NewProbes(places ...int) (*Probes, error) {
	if len(places) == 0 {
		return nil, errors.New("no probe is named")
	}
	// A sensor's noise is at first taken for this share of its scale, and never for less than the second.
	const usualNoise, leastNoise = 0.01, 1e-4
	p, least := &Probes{twin: t, state: make([]float64, t.header.State)}, make([]float64, len(places))
	for k, place := range places {
		probe, err := t.header.Probe(place)
		if err != nil {
			return nil, err
		}
		p.probes, least[k] = append(p.probes, probe), max(probe.Rest, leastNoise)
	}
	if t.tracker != nil {
		p.spread = t.codeSpread()
		p.sensors = t.tracker.NewSensors(p.spread, slices.Repeat([]float64{usualNoise}, len(places)), least)
	}
	return p, nil
}

// codeSpread is the standard deviation of each coordinate of the code in training. The components of a field
// are uncorrelated, so it follows from theirs.
func (t *Twin) codeSpread() []float64 {
	const least = 1e-5
	h := t.header
	spread := slices.Clone(h.Filter.Spread[:h.Code])
	if h.Bases != nil {
		clear(spread)
		for c := range h.Outputs {
			var codes [2][]float32
			for side := range codes {
				clear(t.embed.Input(0))
				t.embed.Input(0)[c] = float32(float64(2*side-1) * h.Outputs[c].Spread())
				t.embed.Run()
				codes[side] = slices.Clone(t.embed.Output(0))
			}
			for i := range spread {
				spread[i] = math.Hypot(spread[i], float64(codes[1][i]-codes[0][i])/2)
			}
		}
	}
	for i, v := range spread {
		if !(v > least && latent.Finite(v)) {
			spread[i] = least
		}
	}
	return spread
}

// Output writes the value that [Twin.Output] would at each of the places.
func (p *Probes) Output(dst []float64) error {
	t := p.twin
	if !t.started {
		return ErrNoState
	}
	if err := checkLength("the list of probes' values", dst, len(p.probes)); err != nil {
		return err
	}
	observation := t.show(t.decode, t.state(), t.present)
	for k := range p.probes {
		scaled := p.probes[k].In(observation)
		if !latent.Finite(float64(scaled)) {
			return errNotFinite
		}
		dst[k] = p.probes[k].FromTape(scaled)
	}
	return nil
}

// Observe corrects the whole state by a noisy measurement at each of the places, taken now under the present
// input. NaN stands for a sensor that gave none.
//
// It is the filter of [Twin.Observe]. One call cannot show all of a field, but the dynamics carry each
// correction on to the next, so a twin that starts far from the rig closes in over some rows. It does not narrow [Twin.Band].
func (p *Probes) Observe(values []float64) error {
	// Slopes are taken over this share of a coordinate's spread, which float32 can tell from rounding.
	const nudge, leastNudge = 0.02, 1e-4
	t := p.twin
	switch {
	case t.tracker == nil:
		return ErrNoDynamics
	case !t.started:
		return ErrNoState
	}
	if err := checkLength("the list of probes' values", values, len(p.probes)); err != nil {
		return err
	}
	observation := t.show(t.decode, t.state(), t.present)
	for k, v := range values {
		probe := &p.probes[k]
		if !math.IsNaN(v) && !latent.Finite(float64(probe.ToTape(v))) {
			return fmt.Errorf("%q is %v, which the model cannot take", probe.Name, v)
		}
		p.sensors.Innovations[k] = latent.Wrap(float64(probe.ToTape(v)-probe.In(observation)), probe.Period/probe.Scale)
	}
	slopes := p.sensors.Slopes
	clear(slopes)
	copy(p.state, t.state())
	for i, spread := range p.spread {
		step := max(nudge*spread, leastNudge)
		for _, side := range [...]float64{-1, 1} {
			p.state[i] = t.state()[i] + side*step
			observation := t.show(t.decode, p.state, t.present)
			for k := range p.probes {
				slopes[k*len(p.spread)+i] += side * float64(p.probes[k].In(observation)) / (2 * step)
			}
		}
		p.state[i] = t.state()[i]
	}
	if slices.ContainsFunc(slopes, func(v float64) bool { return !latent.Finite(v) }) {
		return errNotFinite
	}
	t.tracker.Correct(p.sensors)
	return nil
}
