package network

import (
	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/account"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/shooting"
)

// describer gives the core's equations as they are now, if it has any, and the greater of the
// networks' shares: g's in the change of x, and h's in the outputs. p is the system's last fit.
func (s system) describer(p shooting.Problem) func() *account.Law {
	p.Step, p.Output, p.Weights = s.step, s.output, s.weights
	// The next stint moves the starts.
	starts := numeric.SingleRows(p.Starts)
	return func() *account.Law {
		p.Starts = numeric.DoubleRows(starts)
		law := new(account.Law)
		if s.Write != nil {
			law = s.Write.Law(s.weights[:len(s.Core.Weights)], p.Covariance(p.Earlier))
		}
		if s.g != nil {
			law.Network = p.Share(func(scope *nets.Scope, x, v *graph.Node) (part, whole *graph.Node) {
				paced := func(change *graph.Node) *graph.Node {
					const stillest = 1e-9
					return graph.Div(nets.Columns(change, 0, len(s.Paces)), graph.MaxScalar(scope.Row(numeric.Singles(s.Paces)), stillest))
				}
				next := s.step(scope, x, nil, v)
				return paced(graph.Sub(next, s.Step(s.bound(scope), x, v))), paced(graph.Sub(next, x))
			})
		}
		if s.h != nil {
			law.Network = max(law.Network, p.Share(func(scope *nets.Scope, x, v *graph.Node) (part, whole *graph.Node) {
				y := s.output(scope, x, v)
				return graph.Sub(y, s.Output(s.bound(scope), x, v)), y
			}))
		}
		return law
	}
}
