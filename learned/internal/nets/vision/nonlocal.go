package vision

import (
	"math"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
)

// PublishedNonlocal is J with the kernel of the authors' code.
var PublishedNonlocal = Nonlocal{Reach: 10, Margin: 2}

// Nonlocal is the filter penalty of continuity-preserving autoencoders (Zhu, Pan and Li),
//
//	J = Σᵢ Σⱼ (Wᵢ − Wⱼ)² k(i, j),  k(i, j) = exp(−|i − j|² / Reach),
//
// summed over a layer's filters. The cells i and j run over a filter and a Margin (the paper's Ĵ)
// of zeros round it. Smooth filters make a latent state move smoothly with what the frames show.
type Nonlocal struct {
	// Reach is in squared filter cells, and Margin in cells.
	Reach  float64
	Margin int
}

// Penalty is J for filters [side, side, inputs, outputs], computed as 2·wᵀLw with L the
// Laplacian of the kernel.
func (n Nonlocal) Penalty(s *nets.Scope, filters *graph.Node) *graph.Node {
	side := filters.Shape().Dim(0)
	cells := side * side
	w := graph.Reshape(filters, cells, -1)
	return graph.MulScalar(graph.ReduceAllSum(graph.Mul(w, graph.MatMul(s.Const(n.laplacian(side), cells, cells), w))), 2)
}

// Roughness is J relative to the filters' size: about 1 for noise, and near 0 for smooth filters.
// J itself can also be lowered by shrinking them, and so acts much like weight decay.
func (n Nonlocal) Roughness(s *nets.Scope, filters *graph.Node) *graph.Node {
	side := filters.Shape().Dim(0)
	centre := (side/2*side + side/2) * (side*side + 1)
	ofNoise := graph.MulScalar(graph.ReduceAllSum(graph.Square(filters)), 2*n.laplacian(side)[centre])
	return graph.Div(n.Penalty(s, filters), ofNoise)
}

func (n Nonlocal) laplacian(side int) []float32 {
	cells := side * side
	l := make([]float32, cells*cells)
	for i := range cells {
		for y := -n.Margin; y < side+n.Margin; y++ {
			for x := -n.Margin; x < side+n.Margin; x++ {
				dx, dy := float64(x-i%side), float64(y-i/side)
				k := float32(math.Exp(-(dx*dx + dy*dy) / n.Reach))
				l[i*cells+i] += k
				if x >= 0 && x < side && y >= 0 && y < side {
					l[i*cells+y*side+x] -= k
				}
			}
		}
	}
	return l
}
