package explain

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// gone is the size of an eigenvalue whose mode is over within a step.
const gone = 0.005

// flow is a sampled map in continuous time, in the same scales, with time in steps:
//
//	z′ = A·z + Σ b·u(t − lag),  y = C·z + Σ d·u(t − lag),  z = left·x,  x = right·z.
//
// With the inputs held over each step, it gives the map's own values. Modes that are over within a
// step are left to d. If there are no others, all its matrices are nil.
type flow struct {
	a, c, left, right *mat.Dense
	// phi is e^A, and overPsi the inverse of ∫₀¹ e^(A·τ) dτ.
	phi, overPsi *mat.Dense
}

// column is one way in which an input acts. b is empty if the flow has no state.
type column struct {
	input, lag int
	b, d       []float64
	// drive is what b adds to z in a step, and peaks the size of its step response in each quantity.
	drive, peaks []float64
}

// newFlow takes the logarithm of F. An eigenvalue on the negative axis has no real one. Its mode
// changes sign at each step, so it gets a second state, with which it swings at the Nyquist frequency.
func newFlow(m sampled, least float64) (flow, bool) {
	const nearAxis = 0.05 // radians
	alternates := func(value complex128) bool { return math.Abs(cmplx.Phase(value)) > math.Pi-nearAxis }
	plain, plainOK := separate(m.f, func(v complex128) bool { return cmplx.Abs(v) >= least && !alternates(v) })
	flipped, flippedOK := separate(m.f, func(v complex128) bool { return cmplx.Abs(v) >= least && alternates(v) })
	size := func(b block) int {
		if b.f == nil {
			return 0
		}
		return b.f.RawMatrix().Rows
	}
	p, q, core := size(plain), size(flipped), len(m.kept)
	n := p + 2*q
	if !plainOK || !flippedOK || n == 0 {
		return flow{}, plainOK && flippedOK
	}
	f := flow{a: mat.NewDense(n, n, nil), left: mat.NewDense(n, core, nil), right: mat.NewDense(core, n, nil)}
	put := func(dst *mat.Dense, i, j int, gain float64, src *mat.Dense) {
		rows, columns := src.Dims()
		dst.Slice(i, i+rows, j, j+columns).(*mat.Dense).Scale(gain, src)
	}
	if q > 0 {
		flipped.f.Scale(-1, flipped.f)
		put(f.a, p, p+q, -math.Pi, identity(q))
		put(f.a, p+q, p, math.Pi, identity(q))
	}
	for i, b := range []block{plain, flipped} {
		if b.f == nil {
			continue
		}
		log := logarithm(b.f)
		if log == nil {
			return flow{}, false
		}
		for copies := range i + 1 {
			put(f.a, i*p+copies*q, i*p+copies*q, 1, log)
		}
		put(f.left, i*p, 0, 1, b.left)
		put(f.right, 0, i*p, 1, b.right)
	}
	phi, psi := hold(f.a, 1)
	f.c, f.phi, f.overPsi = product(m.c, f.right), phi, inverse(psi)
	return f, f.overPsi != nil
}

// continuous is the linear model of a map at a point, or nil if it cannot be worked out.
func (s *system) continuous(m sampled, p point) *Linear {
	// An eigenvalue too near the limit may fall on both sides of it.
	for _, least := range []float64{gone, 4 * gone, 20 * gone} {
		f, ok := newFlow(m, least)
		if !ok {
			continue
		}
		var firsts, others []column
		for j := range s.inputs {
			columns := f.columns(m, j)
			firsts, others = append(firsts, columns[0]), append(others, columns[1:]...)
		}
		return s.inUnits(m, f, append(firsts, others...), p)
	}
	return nil
}

// columns gives an input's main column and then any others. A map of lags feels an input through
// several taps, which one column with the first one's delay can stand for if its step response is the
// same. Otherwise, as where each output has a dead time of its own, each tap gets a column.
func (f flow) columns(m sampled, input int) []column {
	const tolerated, slight, negligible, fleeting = 0.01, 0.02, 1e-6, 8
	taps, strongest := []tap{}, 0.0
	for _, t := range m.taps {
		if t.input == input {
			taps, strongest = append(taps, t), max(strongest, floats.Norm(t.g, 2))
		}
	}
	taps = slices.DeleteFunc(taps, func(t tap) bool { return floats.Norm(t.g, 2) < negligible*strongest })
	slices.SortStableFunc(taps, func(a, b tap) int { return a.lag - b.lag })
	// By step settled, the taps have all come in and the modes that the flow leaves out are over.
	settled := taps[len(taps)-1].lag + fleeting
	whole, peak := m.respond(input, fleeting+horizon(m.f)), 0.0
	for _, y := range whole {
		peak = max(peak, floats.Norm(y, math.Inf(1)))
	}
	// left is what the columns' b leave of the response up to step settled.
	left := func(columns ...column) [][]float64 {
		rest := make([][]float64, settled+1)
		for k := range rest {
			rest[k] = slices.Clone(whole[k])
		}
		for i, c := range columns {
			columns[i].peaks = make([]float64, len(whole[0]))
			for k, y := range f.respond(c, len(whole)-1) {
				if k <= settled {
					floats.Sub(rest[k], y)
				}
				for q, v := range y {
					columns[i].peaks[q] = max(columns[i].peaks[q], math.Abs(v))
				}
			}
		}
		return rest
	}

	first := taps[slices.IndexFunc(taps, func(t tap) bool { return floats.Norm(t.g, 2) >= slight*strongest })].lag
	single := []column{f.column(input, first, taps...)}
	rest, fits := left(single...), true
	single[0].d = without(rest[settled], negligible*100*peak)
	for k, y := range rest {
		if k >= first {
			y = floats.SubTo(make([]float64, len(y)), y, single[0].d)
		}
		fits = fits && floats.Norm(y, math.Inf(1)) <= tolerated*peak
	}
	if fits {
		return single
	}

	var columns []column
	for _, t := range taps {
		columns = append(columns, f.column(input, t.lag, t))
	}
	given := make([]float64, len(whole[0]))
	for lag, y := range left(columns...) {
		d := without(floats.SubTo(y, y, given), tolerated/10*peak)
		floats.Add(given, d)
		if i := slices.IndexFunc(columns, func(c column) bool { return c.lag == lag }); i >= 0 {
			columns[i].d = d
		} else if floats.Norm(d, 1) > 0 {
			direct := f.column(input, lag)
			direct.d, direct.peaks = d, make([]float64, len(d))
			columns = append(columns, direct)
		}
	}
	slices.SortStableFunc(columns, func(a, b column) int { return cmp.Compare(b.size(), a.size()) })
	return columns
}

// size is the column's greatest effect on a quantity.
func (c column) size() float64 { return max(slices.Max(c.peaks), floats.Norm(c.d, math.Inf(1))) }

// without is values with 0 for each that is under least.
func without(values []float64, least float64) []float64 {
	values = slices.Clone(values)
	for i, v := range values {
		if math.Abs(v) < least {
			values[i] = 0
		}
	}
	return values
}

// horizon is the steps over which responses are compared: fewer if a mode would swamp the others.
func horizon(f *mat.Dense) int {
	const longest, mostGrowth = 200, 3 // e-foldings
	growth := float64(mostGrowth) / longest
	for _, value := range eigenvalues(f) {
		growth = max(growth, math.Log(cmplx.Abs(value)))
	}
	return int(mostGrowth / growth)
}

// column has one lag, and moves z as the taps do once they have all come in: b = Ψ⁻¹·Σ Φ^(lag − tap.lag)·g.
func (f flow) column(input, lag int, taps ...tap) column {
	c := column{input: input, lag: lag}
	if f.a == nil {
		return c
	}
	sum := make([]float64, f.a.RawMatrix().Rows)
	var back *mat.Dense
	for _, t := range taps {
		if t.lag > lag && back == nil {
			back, _ = hold(f.a, -1)
		}
		g := times(f.left, t.g)
		for range lag - t.lag {
			g = times(f.phi, g)
		}
		for range t.lag - lag {
			g = times(back, g)
		}
		floats.Add(sum, g)
	}
	c.b, c.drive = times(f.overPsi, sum), sum
	return c
}

// respond is the step response of a column's b. It is empty if the flow has no state.
func (f flow) respond(c column, steps int) [][]float64 {
	if f.a == nil {
		return nil
	}
	return stepResponse(f.phi, f.c, []tap{{c.input, c.lag, c.drive}}, steps)
}
