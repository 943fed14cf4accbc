package field

import (
	"math"

	"github.com/doppel/doppel/learned/internal/tape"
)

// Strip is how many cells are summed in float32, and so stay in the cache, at a time.
const Strip = 512

// Projector converts one row at a time, and allocates nothing. It is for one goroutine at a time.
type Projector struct {
	bases      Bases
	multiplier *tape.Multiplier
	// These are scratch: for a strip of cells, and for the components of one field.
	cells, components []float32
	measured, next    []float64
}

// NewProjector allocates all that a projector needs, which does not depend on the number of cells.
func (all Bases) NewProjector() *Projector {
	n := all.Rank()
	return &Projector{all, tape.NewMultiplier(), tape.NewFloats(Strip), tape.NewFloats(n), make([]float64, n), make([]float64, n)}
}

// Expand writes the cells of all the fields, given their components.
func (p *Projector) Expand(cells, z []float64) {
	for _, b := range p.bases {
		for k, v := range z[:b.Rank] {
			p.components[k] = float32(v / b.Scale)
		}
		for from := 0; from < len(b.Mean); from += Strip {
			to := min(from+Strip, len(b.Mean))
			clear(p.cells)
			p.multiplier.Add(tape.MatrixOf(p.cells, to-from, 1), b.modes(from, to), tape.MatrixOf(p.components, b.Rank, 1))
			for i, mean := range b.Mean[from:to] {
				cells[from+i] = mean + b.Scale*float64(p.cells[i])
			}
		}
		cells, z = cells[len(b.Mean):], z[b.Rank:]
	}
}

// Project writes the components of all the fields, given their cells. Those of a field that is mostly gaps are NaN.
func (p *Projector) Project(z, cells []float64) error {
	for _, b := range p.bases {
		own, gaps := z[:b.Rank], 0
		clear(own)
		for from := 0; from < len(b.Mean); from += Strip {
			to := min(from+Strip, len(b.Mean))
			more, err := b.Centre(p.cells[:to-from], cells, from)
			if err != nil {
				return err
			}
			gaps += more
			clear(p.components)
			p.multiplier.Add(tape.MatrixOf(p.components, 1, b.Rank), tape.MatrixOf(p.cells, 1, to-from), b.modes(from, to))
			for k := range own {
				own[k] += float64(p.components[k])
			}
		}
		scale(own, b.Scale/float64(b.Live))
		p.fillGaps(b, own, cells, gaps)
		cells, z = cells[len(b.Mean):], z[b.Rank:]
	}
	return nil
}

func scale(values []float64, factor float64) {
	for k := range values {
		values[k] *= factor
	}
}

// fillGaps corrects components that were found with each gap at its mean. It fills the gaps from the
// components and projects again, as in the gappy POD of Everson and Sirovich. That tends to the least-squares
// fit to the other cells, and to stop early spares a mode that lies mostly in the gaps.
func (p *Projector) fillGaps(b *Basis, z, cells []float64, gaps int) {
	const mostRounds, settled = 32, 1e-6
	if 2*gaps > b.Live {
		scale(z, math.NaN())
		return
	}
	measured, next := p.measured[:b.Rank], p.next[:b.Rank]
	copy(measured, z)
	for round := 0; round < mostRounds && gaps > 0; round++ {
		copy(next, measured)
		for i, mean := range b.Mean {
			if math.IsNaN(cells[i]) && !math.IsNaN(mean) {
				filling := 0.0
				for k, v := range b.At(i) {
					filling += float64(v) * z[k]
				}
				filling /= float64(b.Live)
				for k, v := range b.At(i) {
					next[k] += float64(v) * filling
				}
			}
		}
		change := 0.0
		for k, v := range next {
			change = max(change, math.Abs(v-z[k]))
		}
		if copy(z, next); change < settled*b.Scale {
			return
		}
	}
}
