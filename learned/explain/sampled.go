package explain

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// sampled is a system's map to first order at a point, with all in its own spread or scale:
//
//	x[k+1] = F·x[k] + Σ tap.g·u[k − tap.lag],  y[k] = C·x[k] + D·u[k].
type sampled struct {
	f, c *mat.Dense
	taps []tap
	// d has a column for each input.
	d [][]float64
	// kept lists the coordinates of the core that x has: those on which y depends, now or later.
	kept []int
	// fit says that F is fitted over the data, and is not the slopes at one point.
	fit bool
}

// linearised first shortens the step of a stiff model, so that its fast modes are not lost within it.
func (s *system) linearised(p point) (m sampled, ok bool) {
	const shortenings, resolved = 16, 0.5
	own := s.step
	for k := 0; s.mayShorten; k++ {
		f, _ := s.slopes(p)
		if !slices.ContainsFunc(eigenvalues(f), func(value complex128) bool { return cmplx.Abs(value-1) > resolved }) {
			break
		}
		if s.step /= 4; k == shortenings {
			s.step = own
			break
		}
	}
	m.f, m.taps = s.slopes(p)
	if m.c, m.d = s.sight(p); m.f == nil || m.c == nil {
		return m, false
	}
	return m.observed(), true
}

// observed leaves out the coordinates that nothing reads, such as the unused end of a shift register.
// Their eigenvalues are 0, but so ill-conditioned that rounding would make a ring of modes of them.
func (m sampled) observed() sampled {
	outputs, n := m.c.Dims()
	m.kept = nil
	for k := range n {
		if k == 0 || mat.Norm(m.c.ColView(k), 1) > 0 {
			m.kept = append(m.kept, k)
		}
	}
	for next := 0; next < len(m.kept); next++ {
		for k, slope := range m.f.RawRowView(m.kept[next]) {
			if slope != 0 && !slices.Contains(m.kept, k) {
				m.kept = append(m.kept, k)
			}
		}
	}
	slices.Sort(m.kept)
	f, c := mat.NewDense(len(m.kept), len(m.kept), nil), mat.NewDense(outputs, len(m.kept), nil)
	for to, k := range m.kept {
		f.SetRow(to, m.of(m.f.RawRowView(k)))
		c.SetCol(to, mat.Col(nil, k, m.c))
	}
	m.f, m.c, m.taps = f, c, slices.Clone(m.taps)
	for i, t := range m.taps {
		m.taps[i].g = m.of(t.g)
	}
	return m
}

// of is x, of a whole core.
func (m sampled) of(core []float64) []float64 {
	x := make([]float64, len(m.kept))
	for to, k := range m.kept {
		x[to] = core[k]
	}
	return x
}

// change is x as a change of the model's whole state.
func (s *system) change(m sampled, x []float64) []float64 {
	state := make([]float64, s.info.State)
	for from, k := range m.kept {
		state[s.core[k]] = x[from] * s.spread[s.core[k]]
	}
	return state
}

// respond is y[k] after an input has gone from 0 to 1 at k = 0, until so many steps after its last tap.
func (m sampled) respond(input, steps int) [][]float64 {
	taps := slices.DeleteFunc(slices.Clone(m.taps), func(t tap) bool { return t.input != input })
	rows := stepResponse(m.f, m.c, taps, steps+slices.MaxFunc(taps, func(a, b tap) int { return a.lag - b.lag }).lag)
	for _, y := range rows {
		floats.Add(y, m.d[input])
	}
	return rows
}

// stepResponse is C·x[k] for k up to steps, after the taps' inputs have gone from 0 to 1 at k = 0.
func stepResponse(f, c *mat.Dense, taps []tap, steps int) (rows [][]float64) {
	n, _ := f.Dims()
	x, drive := make([]float64, n), make([]float64, n)
	for k := range steps + 1 {
		rows = append(rows, times(c, x))
		for _, t := range taps {
			if t.lag == k {
				floats.Add(drive, t.g)
			}
		}
		x = times(f, x)
		floats.Add(x, drive)
	}
	return rows
}

// reach is the largest share of the data's motion about a point, out of 1, 1/2, 1/4 …, for which the
// slopes there give a step's change and the quantities to a tenth. It is 0 if there is none. exact
// says that they give all of it but for rounding.
func (s *system) reach(p point) (share float64, exact bool) {
	const least, tolerated, rounding = 1.0 / 1024, 0.1, 1e-3
	f, taps := s.slopes(p)
	c, d := s.sight(p)
	m := sampled{f: f, c: c, taps: taps, d: d}
	for share = 1; share >= least; share /= 2 {
		// Rounding would hide the error of a smaller share, so at the last it need only be on its way down.
		if misfit := s.misfit(p, m, share); misfit < tolerated || share == least && misfit < 3*tolerated {
			return share, share == 1 && misfit < rounding
		}
	}
	return 0, false
}

// misfit is the error of the whole core's slopes m, a share of the way from p to the sample's states.
func (s *system) misfit(p point, m sampled, share float64) float64 {
	const mostStates = 48
	base, reading := s.next(p), s.read(p)
	motion, shown := newMisfits(len(s.core)), newMisfits(len(s.quantities))
	for k, state := range s.sample[:min(len(s.sample), mostStates)] {
		x := s.apart(state, p.state)
		floats.Scale(share, x)
		tried, next, y := point{s.moved(p.state, 1, x), slices.Clone(p.input)}, times(m.f, x), times(m.c, x)
		for j, c := range s.inputs {
			// An input that never varied has no effect that the data could show.
			if u := share * math.Sin(float64((k+1)*(j+1))); !c.Constant {
				tried.input[j] += u * c.Scale
				floats.AddScaled(next, u, held(m.taps, j))
				floats.AddScaled(y, u, m.d[j])
			}
		}
		tried = s.at(tried.state, tried.input)
		reached, seen := s.next(tried), s.read(tried)
		if base == nil || reached == nil || seen == nil {
			return math.Inf(1)
		}
		motion.add(s.apart(reached, s.moved(base, 1, next)), floats.SubTo(x, next, x))
		shown.add(floats.SubTo(make([]float64, len(y)), s.differ(seen, reading), y), y)
	}
	return max(motion.worst(), shown.worst())
}

// misfits sums the squares of each coordinate's errors, and of what they are errors of.
type misfits struct{ errors, sizes []float64 }

func newMisfits(n int) misfits { return misfits{make([]float64, n), make([]float64, n)} }

func (m misfits) add(errors, sizes []float64) {
	for i, e := range errors {
		m.errors[i], m.sizes[i] = m.errors[i]+e*e, m.sizes[i]+sizes[i]*sizes[i]
	}
}

// worst is the greatest relative error. A coordinate that hardly moves is measured against the others.
func (m misfits) worst() (worst float64) {
	const slightest = 0.1
	for i, e := range m.errors {
		worst = max(worst, math.Sqrt(e/max(m.sizes[i], slightest*slices.Max(m.sizes), math.SmallestNonzeroFloat32)))
	}
	return worst
}
