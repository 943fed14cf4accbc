// Package region makes a model's Distance tape, which says how far a state and an input are from
// what training saw. It is the greatest of three distances, each 1 at its edge:
//
//   - Along the directions in which the model is curved, it knows only the neighbourhood of the
//     training states: a union of equal balls.
//   - Where it is linear it carries further, up to one whole range outside each coordinate's range.
//     A direction on which nothing depends, such as a wheel's angle, has no limit.
//   - An input has the same margin, or a quarter of it if the model is curved in that input. One
//     that never varied has none.
package region

import (
	"cmp"
	"math"
	"slices"

	"github.com/doppel/doppel/learned/internal/assemble"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/internal/tape"
)

// Samples is how many states are enough to mark a region out.
const Samples = 8192

const (
	balls = 256
	// The balls hold heldShare of the states, and then grow by margin. Their radius is at least
	// leastRadius spreads, so that a single clean run still leaves some room.
	heldShare   = 0.995
	margin      = 1.25
	leastRadius = 0.4
	// Held-out states widen the balls by at most this factor. Further off, they are no sign of how
	// thinly training covers its own region.
	mostWidening = 2
	// An input that never varied may differ by this share of its value, or outright if that is 0.
	constantShare, constantSlack = 1e-4, 1e-6
)

// States are samples of where a model has been. With no Train, every state counts as known.
type States struct {
	// HeldOut may be nil. It shows how far from Train the states of a new run lie.
	Train, HeldOut *numeric.Table
	// Rest is set where Train includes the held-out states. It has the others, from which HeldOut is then measured.
	Rest *numeric.Table
}

// Map is the samples as f changes them. Any that is empty becomes nil.
func (s States) Map(f func(*numeric.Table) *numeric.Table) States {
	changed := func(t *numeric.Table) *numeric.Table {
		if t == nil || t.Len() == 0 {
			return nil
		}
		return f(t)
	}
	return States{changed(s.Train), changed(s.HeldOut), changed(s.Rest)}
}

func (s States) thinned() States {
	if s.HeldOut != nil {
		s.HeldOut = numeric.Thin(s.HeldOut, Samples/4)
	}
	return s.Map(func(t *numeric.Table) *numeric.Table { return numeric.Thin(t, Samples) })
}

// Tape is the Distance tape of a model that has all its other tapes, and its filter.
func (s States) Tape(m *format.Model) (*tape.Tape, error) {
	var b assemble.Builder
	state := b.Input(1, m.State)
	// Even with no region, a state that is not finite is far.
	parts := []int{b.Scale(0, b.Sum(1, state))}
	inputGains := make([]float64, len(m.Inputs))
	if s.Train != nil && s.Train.Len() > 0 {
		s = s.thinned()
		states := s.Train
		if s.HeldOut != nil && s.Rest == nil {
			states = &numeric.Table{Width: states.Width, Floats: slices.Concat(states.Floats, s.HeldOut.Floats)}
		}
		shape, err := measure(m, states)
		if err != nil {
			return nil, err
		}
		features := shape.features()
		tables, err := apply(features, states)
		if err != nil {
			return nil, err
		}
		own := b.Call(features, state)
		parts, inputGains = []int{outsideRanges(&b, own[0], tables[0])}, shape.inputGains
		if len(own) > 1 {
			places := s.Map(func(states *numeric.Table) *numeric.Table {
				tables, failure := apply(features, states)
				if err = cmp.Or(err, failure); err != nil {
					return nil
				}
				return tables[1]
			})
			if err != nil {
				return nil, err
			}
			parts = append(parts, outsideBalls(&b, own[1], places))
		}
	}
	if len(m.Inputs) > 0 {
		parts = append(parts, outsideInputs(&b, b.Input(1, len(m.Inputs)), m.Inputs, inputGains))
	}
	return b.Tape(b.Reshape(greatest(&b, b.Join(1, parts...)), 1)), nil
}

// apply gives each result of a tape for each row of states.
func apply(t *tape.Tape, states *numeric.Table) ([]*numeric.Table, error) {
	program, err := tape.Compile(t)
	if err != nil {
		return nil, err
	}
	machine, results := program.NewMachine(), make([]*numeric.Table, len(t.Outputs))
	for k := range results {
		results[k] = &numeric.Table{Width: len(machine.Output(k))}
	}
	for i := range states.Len() {
		copy(machine.Input(0), states.Row(i))
		machine.Run()
		for k, result := range results {
			result.Floats = append(result.Floats, machine.Output(k)...)
		}
	}
	return results, nil
}

// outsideRanges is 1 for each coordinate of x [1, n] where it is one whole range outside that of the
// samples. They are in spreads, so a range under 2 is that of a coordinate that hardly moves.
func outsideRanges(b *assemble.Builder, x int, samples *numeric.Table) int {
	middles, gains := make([]float64, samples.Width), make([]float64, samples.Width)
	for j := range middles {
		low, high := math.Inf(1), math.Inf(-1)
		for i := j; i < len(samples.Floats); i += samples.Width {
			low, high = min(low, float64(samples.Floats[i])), max(high, float64(samples.Floats[i]))
		}
		middles[j], gains[j] = (low+high)/2, 1/(1.5*max(high-low, 2))
	}
	return offCentre(b, x, middles, gains)
}

// outsideInputs is 1 for each scaled input at the edge of its margin, and 0 if its range is not known.
func outsideInputs(b *assemble.Builder, input int, channels []format.Channel, curved []float64) int {
	middles, gains := make([]float64, len(channels)), make([]float64, len(channels))
	for j, c := range channels {
		if !c.HasRange() {
			continue
		}
		reach := (c.High - c.Low) * (1.5 - 0.75*curved[j])
		if c.Constant {
			if reach = constantShare * math.Abs(c.Low); reach == 0 {
				reach = constantSlack
			}
		}
		middles[j], gains[j] = float64(c.ToTape((c.Low+c.High)/2)), min(math.Abs(c.Scale)/reach, 1e30)
	}
	return offCentre(b, input, middles, gains)
}

// offCentre is |x − middle|·gain.
func offCentre(b *assemble.Builder, x int, middles, gains []float64) int {
	return b.Map(tape.Mul, b.Map(tape.Abs, b.Map(tape.Sub, x, row(b, middles))), row(b, gains))
}

// outsideBalls is from a point [1, n] to the nearest of some centres among the training places, in radii.
func outsideBalls(b *assemble.Builder, point int, places States) int {
	n := places.Train.Width
	centres, distances := numeric.Cluster(places.Train, balls)
	radius := reach(distances)
	if heldOut := places.HeldOut; heldOut != nil {
		others := centres
		if places.Rest != nil {
			others, _ = numeric.Cluster(places.Rest, balls)
		}
		distances = distances[:0]
		for i := range heldOut.Len() {
			least := float32(math.Inf(1))
			for k := range others.Len() {
				least = min(least, numeric.SquaredDistance(others.Row(k), heldOut.Row(i)))
			}
			distances = append(distances, math.Sqrt(float64(least)))
		}
		// A forecast is judged by its farthest state, so the farthest held-out one must lie inside too.
		radius = min(max(radius, reach(distances), slices.Max(distances)), mostWidening*radius)
	}
	count := centres.Len()
	columns := make([]float64, n*count)
	for i, v := range centres.Floats {
		columns[i%n*count+i/n] = float64(v)
	}
	apart := b.Map(tape.Sub, b.Const([]int{n, count}, columns...), b.Reshape(point, n, 1))
	nearest := b.Map(tape.Neg, greatest(b, b.Map(tape.Neg, b.Sum(0, b.Map(tape.Mul, apart, apart)))))
	return b.Scale(1/radius, b.Map(tape.Sqrt, nearest))
}

// reach is the radius of balls for points at these distances from their centres.
func reach(distances []float64) float64 {
	slices.Sort(distances)
	return max(leastRadius, margin*distances[int(heldShare*float64(len(distances)-1))])
}

func row(b *assemble.Builder, values []float64) int { return b.Const([]int{1, len(values)}, values...) }

// greatest is the maximum [1, 1] of x [1, n].
func greatest(b *assemble.Builder, x int) int { return b.Op(tape.ReduceMax, []int{1, 1}, []int{1}, x) }
