package shooting

import (
	"math"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/doppel/doppel/learned/internal/latent"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// Covariance is that of the weights of a problem that has been solved with the given result, or
// nil if it cannot be told. Errors with a correlation ρ from row to row count as fewer by the
// factor (1 + ρ)/(1 − ρ), but as at least one a window.
func (p Problem) Covariance(errors sequence.Errors) *mat.SymDense {
	if len(p.Windows) == 0 {
		return nil
	}
	// With each output weighed by its own error, all have about the same variance.
	p.Earlier = errors
	c, err := p.compile()
	if err != nil {
		return nil
	}
	solver, measured, carry := c.solver(), 0, 1.0
	for _, w := range p.Windows {
		for _, y := range w.Outputs {
			for _, value := range y {
				if !math.IsNaN(value) {
					measured++
				}
			}
		}
	}
	for o, total := range errors.Total {
		carry = max(carry, 2*math.Pow(total/errors.Noise[o], 2)-1)
	}
	carry = min(carry, max(1, float64(measured)/float64(len(p.Windows)*len(errors.Total))))
	covariance, spare := solver.Covariance(), measured-len(solver.Weights)-p.Free*len(p.Windows)
	if covariance == nil || spare <= 0 {
		return nil
	}
	covariance.ScaleSym(carry*solver.Loss()/float64(spare), covariance)
	return covariance
}

// Share is ‖part‖/(‖part‖ + ‖whole − part‖) along the windows' simulations, where split gives both
// at a state and an input, and ‖·‖ is the spread about the mean, pooled over their columns.
func (p Problem) Share(split func(s *nets.Scope, state, input *graph.Node) (part, whole *graph.Node)) float64 {
	const mostRows = 4096
	if len(p.Windows) == 0 {
		return 0
	}
	shapes := [][]int{{1, len(p.Starts[0])}, {1, 1}, {1, len(p.Windows[0].Inputs)}}
	if shapes[2][1] == 0 {
		shapes = shapes[:2]
	}
	f, err := fit.Compile(nil, func(s *nets.Scope, args []*graph.Node) []*graph.Node {
		args = append(args[:len(args):len(args)], nil)
		part, whole := split(s, args[0], args[2])
		return []*graph.Node{p.Step(s, args[0], args[1], args[2]), nets.Join(part, graph.Sub(whole, part))}
	}, shapes...)
	if err != nil {
		return 0
	}
	columns := make([][]float64, len(f.Result(1)))
	f.Arg(1)[0] = 1 / float32(p.Substeps)
	for i, w := range p.Windows {
		latent.Narrow(f.Arg(0), p.Starts[i])
		for k := range min(w.Len(), max(1, mostRows/len(p.Windows))) {
			for j, u := range w.Inputs {
				f.Arg(2)[j] = float32(u[k])
			}
			for range p.Substeps {
				copy(f.Arg(0), f.Call())
			}
			for j, v := range f.Result(1) {
				if latent.Finite(float64(v)) {
					columns[j] = append(columns[j], float64(v))
				}
			}
		}
	}
	var variances [2]float64
	for j, column := range columns {
		variances[2*j/len(columns)] += stat.PopVariance(column, nil)
	}
	if share := 1 / (1 + math.Sqrt(variances[1]/variances[0])); share > 0 {
		return share
	}
	return 0
}
