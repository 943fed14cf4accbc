package lsq

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/internal/parallel"
)

// Shooting fits a simulation to windows of recordings. The windows share weights w, and each has
// a starting state sᵢ of its own. It minimises
//
//	Σᵢ (‖rᵢ(w, sᵢ)‖² + StartPenalty·‖sᵢ‖²) + Σⱼ Penaltiesⱼ·wⱼ²
//
// by the method of Levenberg and Marquardt. A Schur complement takes each sᵢ out of the normal
// equations, so the work grows only in proportion to the number of windows.
type Shooting struct {
	Weights []float64
	Starts  [][]float64
	// Penalties may be nil.
	Penalties    []float64
	StartPenalty float64
	// NewSimulator gives a simulator for one goroutine. Several may call it at once.
	NewSimulator func() Simulator
	// Constrain, if set, moves proposed weights to the nearest that are allowed.
	Constrain func(weights []float64)

	damping float64
	// idle holds the simulators that are not in use.
	idle chan Simulator
}

// Simulator runs window i from a start, and returns ‖r‖². Unless emit is nil, it also hands emit
// the rows of [∂r/∂start ∂r/∂weights r], as columns, in any number of strips. Neither may
// depend on what it has run before.
type Simulator func(i int, weights, start []float64, emit func(columns [][]float64)) float64

// mostShards bounds the parts that the windows are summed in.
const mostShards = 16

// shards is the number of those parts, each of which has normal equations of its own. It does not
// depend on the number of cores, and so neither does the result.
func (p *Shooting) shards() int {
	// Large equations have fewer, as [AddGram] then spreads each over the cores.
	const mostValues, fewest = 1 << 20, 4
	n := len(p.Starts[0]) + len(p.Weights) + 1
	return min(len(p.Starts), mostShards, max(fewest, mostValues/(n*n)))
}

// Minimise takes up to the given number of steps, and returns the loss. It stops early when two
// steps in a row each gain less than the share tolerance, or ctx is cancelled.
func (p *Shooting) Minimise(ctx context.Context, steps int, tolerance float64) float64 {
	const firstDamping, leastDamping, mostDamping = 1e-4, 1e-13, 1e6
	if p.damping == 0 || p.damping > 1 {
		p.damping = firstDamping
	}
	loss := p.Loss()
	for slow := 0; steps > 0 && slow < 2 && ctx.Err() == nil && loss < math.Inf(1); steps-- {
		equations, before := p.linearize(), loss
		for growth := 4.0; ; p.damping, growth = p.damping*growth, 2*growth {
			if p.damping > mostDamping {
				return loss
			}
			weights, starts := p.propose(equations)
			if weights == nil {
				continue
			}
			if tried := p.loss(weights, starts); tried < loss {
				p.Weights, p.Starts, loss = weights, starts, tried
				p.damping = max(leastDamping, p.damping/math.Max(2, 32/growth))
				break
			}
		}
		if slow++; loss < (1-tolerance)*before {
			slow = 0
		}
	}
	return loss
}

// Loss is that of the present weights and starts. It is +Inf if a simulation is not finite.
func (p *Shooting) Loss() float64 { return p.loss(p.Weights, p.Starts) }

func (p *Shooting) loss(weights []float64, starts [][]float64) float64 {
	var sums [mostShards]float64
	p.eachWindow(func(shard, i int, simulate Simulator) {
		sums[shard] += simulate(i, weights, starts[i], nil) + p.StartPenalty*floats.Dot(starts[i], starts[i])
	})
	loss := floats.Sum(sums[:])
	for j, penalty := range p.Penalties {
		loss += penalty * weights[j] * weights[j]
	}
	if math.IsNaN(loss) {
		return math.Inf(1)
	}
	return loss
}

func (p *Shooting) eachWindow(visit func(shard, i int, simulate Simulator)) {
	if len(p.Starts) == 0 {
		return
	}
	if p.idle == nil {
		p.idle = make(chan Simulator, mostShards)
	}
	shards := p.shards()
	parallel.For(shards, func(shard int) {
		var simulate Simulator
		select {
		case simulate = <-p.idle:
		default:
			simulate = p.NewSimulator()
		}
		for i := shard; i < len(p.Starts); i += shards {
			visit(shard, i, simulate)
		}
		p.idle <- simulate
	})
}

// normal is the normal equations, as blocks of the Gram matrix of [∂r/∂start ∂r/∂weights r].
type normal struct {
	// shared is the block of the weights and r, summed over the windows.
	shared *mat.SymDense
	// Each window has its start's own block, and the columns of the block beside that.
	own    []*mat.SymDense
	beside [][][]float64
}

func (p *Shooting) linearize() normal {
	n, w, windows := len(p.Starts[0]), len(p.Weights), len(p.Starts)
	e := normal{mat.NewSymDense(w+1, nil), make([]*mat.SymDense, windows), make([][][]float64, windows)}
	var sums [mostShards]*mat.SymDense
	p.eachWindow(func(shard, i int, simulate Simulator) {
		if sums[shard] == nil {
			sums[shard] = mat.NewSymDense(n+w+1, nil)
		}
		gram := sums[shard]
		simulate(i, p.Weights, p.Starts[i], func(columns [][]float64) { AddGram(gram, columns) })
		if n == 0 {
			return
		}
		e.own[i], e.beside[i] = mat.NewSymDense(n, nil), NewColumns(w+1, n)
		e.own[i].CopySym(gram)
		for k := range n {
			row := gram.RawSymmetric().Data[k*(n+w+1):][:n+w+1]
			for j, v := range row[n:] {
				e.beside[i][j][k] = v
			}
			clear(row)
			e.own[i].SetSym(k, k, e.own[i].At(k, k)+p.StartPenalty)
			e.beside[i][w][k] += p.StartPenalty * p.Starts[i][k]
		}
	})
	parallel.Spans(w+1, 1+worthACore/(miss*(w+1)), func(from, to int) {
		for _, sum := range sums[:p.shards()] {
			for j := from; j < to; j++ {
				floats.Add(upperRow(e.shared, j), upperRow(sum, n+j))
			}
		}
	})
	for j, penalty := range p.Penalties {
		e.shared.SetSym(j, j, e.shared.At(j, j)+penalty)
		e.shared.SetSym(j, w, e.shared.At(j, w)+penalty*p.Weights[j])
	}
	return e
}

// upperRow is row i from the diagonal on.
func upperRow(m *mat.SymDense, i int) []float64 {
	raw := m.RawSymmetric()
	return raw.Data[i*raw.Stride:][i:raw.N]
}

// dampings are what is added to the first n numbers of a diagonal. An unknown on which little
// depends is held back as if a little more did.
func (p *Shooting) dampings(gram *mat.SymDense, n int) []float64 {
	added := make([]float64, n)
	if n == 0 {
		return added
	}
	for j := range added {
		added[j] = gram.At(j, j)
	}
	usual := slices.Sorted(slices.Values(added))[n/2]
	for j, own := range added {
		added[j] = p.damping * (own + 1e-3*usual)
	}
	return added
}

// eliminate takes the starts out of the equations. With L Lᵀ a start's damped block and B the block
// beside it, the complement takes ZᵀZ away, Z = L⁻¹B. It is nil if they are not finite.
func (p *Shooting) eliminate(e normal) (complement *mat.SymDense, factors []cholesky, z [][]float64) {
	n, w := len(p.Starts[0]), len(p.Weights)
	factors, z = make([]cholesky, len(p.Starts)), NewColumns(w+1, n*len(p.Starts))
	if n > 0 {
		// With so few unknowns, each number of Z costs about as much as this many multiplications.
		const overhead = 200
		parallel.Spans(len(factors), 1+worthACore/((w+1)*n*(n+overhead)), func(from, to int) {
			for i := from; i < to; i++ {
				var ok bool
				if factors[i], ok = factorize(e.own[i], p.dampings(e.own[i], n)); !ok {
					return
				}
				for j, column := range e.beside[i] {
					copy(z[j][i*n:], column)
					factors[i].forward(z[j][i*n:][:n], 0)
				}
			}
		})
		if slices.ContainsFunc(factors, func(l cholesky) bool { return l == nil }) {
			return nil, nil, nil
		}
	}
	complement = Gram(z)
	for j := range w + 1 {
		floats.SubTo(upperRow(complement, j), upperRow(e.shared, j), upperRow(complement, j))
	}
	return complement, factors, z
}

// propose solves the damped equations. It returns nil if they are not finite.
func (p *Shooting) propose(e normal) (weights []float64, starts [][]float64) {
	n, w := len(p.Starts[0]), len(p.Weights)
	complement, factors, z := p.eliminate(e)
	if complement == nil {
		return nil, nil
	}
	if weights = make([]float64, w); w > 0 {
		step := Penalised(complement, p.dampings(e.shared, w))
		if step == nil {
			return nil, nil
		}
		floats.SubTo(weights, p.Weights, step.RawMatrix().Data)
	}
	if p.Constrain != nil {
		p.Constrain(weights)
	}
	left := z[w]
	for j, weight := range weights {
		floats.AddScaled(left, weight-p.Weights[j], z[j])
	}
	for i, start := range p.Starts {
		starts = append(starts, floats.SubTo(make([]float64, n), start, factors[i].backward(left[i*n:][:n])))
	}
	return weights, starts
}
