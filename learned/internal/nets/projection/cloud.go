package projection

import (
	"slices"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/manifold"
)

// cloudProjection finds the cloud's nearest point through its districts, and then the nearest point
// of that point's [manifold.Chart] by Newton's method. Only the last step sees w's gradient, and
// with H held fixed that step's derivative is the implicit function theorem's, H⁻¹Jᵀ.
type cloudProjection struct {
	dim, ambient int
	// centres is [ambient, districts], members [districts, size] and points [count, ambient].
	// charts has a row for each point: its terms, then its reach.
	centres, members, points, charts *nets.Weight
}

func newCloudProjection(cloud *manifold.Cloud) *cloudProjection {
	centres, members := cloud.Districts()
	count, ambient := len(cloud.Points), cloud.Ambient()
	c := &cloudProjection{
		dim:     cloud.Dim(),
		ambient: ambient,
		centres: nets.Zeros(ambient, len(centres)),
		members: &nets.Weight{Shape: []int{len(centres), len(members[0])}, Values: numeric.Singles(slices.Concat(members...))},
		points:  &nets.Weight{Shape: []int{count, ambient}, Values: numeric.Singles(slices.Concat(cloud.Points...))},
		charts:  &nets.Weight{Shape: []int{count, manifold.ChartTerms(cloud.Dim())*ambient + 1}},
	}
	for i, centre := range centres {
		for k, x := range cloud.Points[centre] {
			c.centres.Values[k*len(centres)+i] = float32(x)
		}
	}
	for _, chart := range cloud.Charts {
		c.charts.Values = append(c.charts.Values, numeric.Singles(append(slices.Concat(chart.Terms...), chart.Reach))...)
	}
	return c
}

func (c *cloudProjection) Project(s *nets.Scope, w *graph.Node) *graph.Node {
	fixed := graph.StopGradient(w)
	row := graph.StopGradient(graph.Gather(s.Node(c.charts), c.nearest(s, fixed)))
	chart := chartNodes{dim: c.dim}
	for i := range manifold.ChartTerms(c.dim) {
		chart.terms = append(chart.terms, nets.Columns(row, i*c.ambient, (i+1)*c.ambient))
	}
	chart.reach = nets.Columns(row, len(chart.terms)*c.ambient, row.Shape().Dim(1))

	u := slices.Repeat([]*graph.Node{graph.ZerosLike(chart.reach)}, c.dim)
	for range manifold.NewtonSteps - 1 {
		u = chart.newton(u, fixed)
	}
	z, _ := chart.at(chart.newton(u, w))
	return z
}

// nearest is the index [B, 1] of the cloud's point that is nearest to each row of w.
func (c *cloudProjection) nearest(s *nets.Scope, w *graph.Node) *graph.Node {
	// closest picks along the last axis of candidates, which is [B or 1, ambient, n].
	closest := func(candidates *graph.Node) *graph.Node {
		gaps := graph.Square(graph.Sub(candidates, graph.InsertAxes(w, -1)))
		return graph.InsertAxes(graph.ArgMin(graph.ReduceSum(gaps, 1), 1, dtypes.Int32), -1)
	}
	district := closest(graph.InsertAxes(s.Node(c.centres), 0))
	members := graph.ConvertDType(s.Node(c.members), dtypes.Int32)
	candidates := graph.Gather(s.Node(c.points), graph.InsertAxes(graph.Gather(members, district), -1))
	place := closest(graph.Transpose(candidates, 1, 2))
	return graph.Gather(graph.Reshape(members, -1, 1), graph.Add(graph.MulScalar(district, c.members.Shape[1]), place))
}

// chartNodes is a chart for each sample. Terms are [B, ambient], and reach and each uᵢ are [B, 1].
type chartNodes struct {
	dim   int
	terms []*graph.Node
	reach *graph.Node
}

func (c chartNodes) bend(i, j int) *graph.Node { return c.terms[manifold.BendTerm(c.dim, i, j)] }

// at gives σ(u) and each ∂σ/∂uᵢ.
func (c chartNodes) at(u []*graph.Node) (point *graph.Node, slopes []*graph.Node) {
	point = c.terms[0]
	for i := range u {
		slope := c.terms[1+i]
		for j := range u {
			slope = nets.Advance(slope, u[j], c.bend(i, j))
		}
		point = nets.Advance(point, graph.MulScalar(u[i], 0.5), graph.Add(c.terms[1+i], slope))
		slopes = append(slopes, slope)
	}
	return point, slopes
}

// newton is u − H⁻¹G, kept within the chart.
func (c chartNodes) newton(u []*graph.Node, w *graph.Node) []*graph.Node {
	point, slopes := c.at(u)
	miss := graph.Sub(w, point)
	pull, hessian := make([]*graph.Node, c.dim), make([][]*graph.Node, c.dim)
	for i := range u {
		pull[i] = nets.RowDot(miss, slopes[i])
		for j := range u {
			hessian[i] = append(hessian[i], graph.StopGradient(graph.Sub(nets.RowDot(slopes[i], slopes[j]), nets.RowDot(miss, c.bend(i, j)))))
		}
	}
	next := eliminate(hessian, pull)
	for i, step := range next {
		next[i] = graph.Max(graph.Neg(c.reach), graph.Min(c.reach, graph.Add(u[i], step)))
	}
	return next
}

// eliminate overwrites b with H⁻¹b by Gaussian elimination, raising each pivot to the least curvature.
func eliminate(h [][]*graph.Node, b []*graph.Node) []*graph.Node {
	for i := range b {
		h[i][i] = graph.MaxScalar(h[i][i], manifold.LeastCurvature)
		for j := i + 1; j < len(b); j++ {
			factor := graph.Neg(graph.Div(h[j][i], h[i][i]))
			for k := i + 1; k < len(b); k++ {
				h[j][k] = nets.Advance(h[j][k], factor, h[i][k])
			}
			b[j] = nets.Advance(b[j], factor, b[i])
		}
	}
	for i := len(b) - 1; i >= 0; i-- {
		for j := i + 1; j < len(b); j++ {
			b[i] = graph.Sub(b[i], graph.Mul(h[i][j], b[j]))
		}
		b[i] = graph.Div(b[i], h[i][i])
	}
	return b
}
