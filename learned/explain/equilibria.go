package explain

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/cmplx"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/latent"
)

// Equilibrium is a point at which the model stays still.
type Equilibrium struct {
	// Point has the value of each quantity and input.
	Point     map[string]float64 `json:"point"`
	Stability Stability          `json:"stability"`
	// Distance is the trust score there: above 1, the model has seen nothing near it.
	Distance float64 `json:"distance"`
	// State is the model's own, for [learned.Twin.SetState].
	State []float64 `json:"-"`
}

// Stability says what becomes of a small push.
type Stability string

const (
	Stable   Stability = "stable"
	Unstable Stability = "unstable"
	// Neutral is where some push neither grows nor dies away measurably.
	Neutral Stability = "neutral"
	// Unknown is where nothing has taught the model what a small push does.
	Unknown Stability = "unknown"
)

const mostEquilibria = 8

// request is the operating point that was asked for.
type request struct {
	// input has the given or the usual value of each, and free lists those that may be changed.
	input []float64
	free  []int
	// driven says that some input was given.
	driven bool
	// targets are the values asked of some quantities.
	targets []target
}

type target struct {
	quantity int
	value    float64
}

func (s *system) request(values map[string]float64) (request, error) {
	r := request{input: s.usualInput()}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		q := slices.IndexFunc(s.quantities, func(q Quantity) bool { return q.Name == name })
		switch j := slices.IndexFunc(s.inputs, func(c format.Channel) bool { return c.Name == name }); {
		case !latent.Finite(values[name]):
			return r, fmt.Errorf("the point has %q at %v: give a finite number", name, values[name])
		case j >= 0:
			r.input[j], r.driven = values[name], true
		case q >= 0:
			r.targets = append(r.targets, target{q, values[name]})
		default:
			var names []string
			for _, q := range s.quantities {
				names = append(names, q.Name)
			}
			for _, c := range s.inputs {
				names = append(names, c.Name)
			}
			return r, fmt.Errorf("the point names %q, but the model has only %q", name, names)
		}
	}
	for j, c := range s.inputs {
		if _, given := values[c.Name]; !given && !c.Parameter && !c.Constant {
			r.free = append(r.free, j)
		}
	}
	return r, nil
}

// misses is how far each target is from a point, in its quantity's scale.
func (s *system) misses(p point, targets []target) (misses []float64) {
	if len(targets) == 0 {
		return nil
	}
	reading := s.read(p)
	for _, t := range targets {
		miss := math.Inf(1)
		if q := s.quantities[t.quantity]; reading != nil {
			miss = latent.Wrap(reading[t.quantity]-t.value, q.period) / q.Scale
		}
		misses = append(misses, miss)
	}
	return misses
}

// equilibria gives the operating point and then the other equilibria under its inputs, or none. end is
// the last state of a long run, which is also tried as a start. It may be nil.
func (s *system) equilibria(want request, end []float64) ([]point, error) {
	const mostStarts, closeEnough = 40, 0.1
	starts := slices.Clone(s.sample)
	off := func(p point) float64 { return floats.Norm(s.misses(p, want.targets), 2) }
	slices.SortStableFunc(starts, func(a, b []float64) int { return cmp.Compare(off(point{a, want.input}), off(point{b, want.input})) })
	starts = append(starts[:min(len(starts), s.affordable(mostStarts))], s.centre())
	if end != nil {
		starts = append(starts, end)
	}

	var found []point
	if len(want.targets) == 0 {
		found = s.search(starts, want.input, nil)
	}
	// A given input may take the model far from its data. A rest there counts if the model settles into it.
	for i := 0; len(found) == 0 && len(want.targets) == 0 && want.driven && i < len(starts); i++ {
		if p, ok := s.settle(s.at(starts[i], want.input), nil, nil); ok && s.stability(p) == Stable {
			found = []point{p}
		}
	}
	for i := 0; len(found) == 0 && len(want.free) > 0 && i < len(starts); i++ {
		if p, ok := s.settle(s.at(starts[i], want.input), want.free, want.targets); ok && (len(want.targets) > 0 || s.nearData(p)) {
			found = s.search(starts, p.input, &p)
		}
	}
	if len(found) == 0 && len(want.targets) > 0 {
		// With no input to hold it, the point can only be one of the model's own.
		if p, ok := s.settle(s.at(starts[0], want.input), nil, want.targets); ok {
			found = s.search(starts, p.input, &p)
		} else {
			found = s.search(starts, want.input, nil)
			slices.SortStableFunc(found, func(a, b point) int { return cmp.Compare(off(a), off(b)) })
		}
		if len(found) == 0 || off(found[0]) > closeEnough {
			return nil, s.unreachable(want.targets, found)
		}
	}
	for i, p := range found {
		found[i] = s.turned(p, want.targets)
	}
	return found[:min(len(found), mostEquilibria)], nil
}

func (s *system) unreachable(targets []target, nearest []point) error {
	var asked, offered []string
	for _, t := range targets {
		name := s.quantities[t.quantity].Name
		if asked = append(asked, fmt.Sprintf("%q at %.6g", name, t.value)); len(nearest) > 0 {
			const slight = 1e-3
			value := without(s.read(s.turned(nearest[0], targets)), slight*s.quantities[t.quantity].Scale)[t.quantity]
			offered = append(offered, fmt.Sprintf("%.5g", value))
		}
	}
	if len(nearest) == 0 {
		return fmt.Errorf("found no equilibrium with %s, and none near the data", strings.Join(asked, " and "))
	}
	return fmt.Errorf("found no equilibrium with %s: the nearest has %s", strings.Join(asked, " and "), strings.Join(offered, " and "))
}

// search gives first, unless it is nil, and then the distinct equilibria near the data that the starts
// lead to, the nearest first.
func (s *system) search(starts [][]float64, input []float64, first *point) (found []point) {
	type ranked struct {
		point
		remoteness float64
	}
	var all []ranked
	for _, start := range starts {
		p, ok := s.settle(s.at(start, input), nil, nil)
		if ok && s.nearData(p) && !slices.ContainsFunc(all, func(r ranked) bool { return s.between(r.state, p.state) < nudge }) {
			all = append(all, ranked{p, s.remoteness(p)})
		}
	}
	slices.SortStableFunc(all, func(a, b ranked) int { return cmp.Compare(a.remoteness, b.remoteness) })
	if first != nil {
		found = append(found, *first)
	}
	for _, r := range all {
		// Where a whole line is at rest, as with a wheel at any angle, one point stands for it.
		if !slices.ContainsFunc(found, func(p point) bool { return s.joined(p, r.point) }) {
			found = append(found, r.point)
		}
	}
	return found
}

// joined reports whether two equilibria look the same, or the points between them are at rest too.
func (s *system) joined(a, b point) bool {
	const same, looser = 0.01, 4
	if floats.Norm(s.differ(s.read(a), s.read(b)), math.Inf(1)) < same {
		return true
	}
	between := point{s.moved(a.state, 1/math.Phi, s.apart(b.state, a.state)), a.input}
	return floats.Norm(s.imbalance(between, nil), math.Inf(1)) < looser*s.tolerance(between)
}

// centre is the mean of the sample.
func (s *system) centre() []float64 {
	mean := make([]float64, s.info.State)
	for _, state := range s.sample {
		floats.AddScaled(mean, 1/float64(len(s.sample)), state)
	}
	return mean
}

// distances are from a point to each state of the sample, the least first.
func (s *system) distances(p point) []float64 {
	distances := make([]float64, len(s.sample))
	for i, state := range s.sample {
		distances[i] = s.between(state, p.state)
	}
	slices.Sort(distances)
	return distances
}

// remoteness is the mean distance to the nearest quarter of the sample. It counts double for an
// unstable point, which data only pass by.
func (s *system) remoteness(p point) float64 {
	distances := s.distances(p)
	mean := stat.Mean(distances[:(len(distances)+3)/4], nil)
	if s.stability(p) == Unstable {
		return 2 * mean
	}
	return mean
}

// nearData reports whether a point's quantities are within a few of their scales of some in the sample.
// That takes in the centre of a swing, which the data go round but never visit.
func (s *system) nearData(p point) bool {
	const scales = 2.5
	reading := s.read(p)
	return reading != nil && slices.ContainsFunc(s.readings, func(other []float64) bool {
		return floats.Norm(s.differ(reading, other), math.Inf(1)) < scales
	})
}

// stability takes a swing that grows very slowly for one with no damping, which no fit gets exactly.
func (s *system) stability(p point) Stability {
	const undamped = 0.002 // as a ratio
	stability := Stable
	f, _ := s.slopes(p)
	for _, value := range eigenvalues(f) {
		if growth := math.Log(cmplx.Abs(value)); growth > max(s.slowestGrowth(), undamped*math.Abs(cmplx.Phase(value))) {
			return Unstable
		} else if growth > -s.stillest() {
			stability = Neutral
		}
	}
	return stability
}

// stillest is the least rate of decay, in a step, that float32 and the length of the recordings can
// tell from 0. slowestGrowth is that of growth, which is asked to show more: a fit may well give
// an integrator a little, and the point would then be called unstable.
func (s *system) stillest() float64      { return s.leastRate(0.02) }
func (s *system) slowestGrowth() float64 { return s.leastRate(0.2) }

// leastRate makes such a change over the longest recording.
func (s *system) leastRate(change float64) float64 {
	const rounding = 1e-6
	if !(s.account.Span > s.step) {
		return rounding
	}
	return max(rounding, change*s.step/s.account.Span)
}

// steady reports whether a mode of that rate, in a step, neither grows nor decays measurably, and still
// whether it does not swing either.
func (s *system) steady(rate complex128) bool {
	return -s.stillest() <= real(rate) && real(rate) <= s.slowestGrowth()
}

func (s *system) still(rate complex128) bool {
	return s.steady(rate) && math.Abs(imag(rate)) <= s.stillest()
}

func (s *system) describe(p point) Equilibrium {
	e := Equilibrium{Point: s.named(p), Stability: s.stability(p), State: p.state}
	s.set(p)
	e.Distance = min(s.twin.Distance(), math.MaxFloat32)
	return e
}
