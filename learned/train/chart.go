package train

import (
	"math"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/learned/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// chart describes keypoints by as few of their principal components as tell all poses apart.
// Dynamics then have no room to move a spare keypoint in ways that the rig cannot.
type chart struct {
	mean []float32
	// axes is [code, 2·keypoints], with orthonormal rows.
	axes []float32
	// scale is the keypoints' distance for a unit of the code.
	scale float64
}

func (c chart) dimension() int { return len(c.axes) / len(c.mean) }

// project maps keypoints to codes.
func (c chart) project(s *nets.Scope, keypoints *graph.Node) *graph.Node {
	axes := graph.Transpose(s.Const(c.axes, c.dimension(), len(c.mean)), 0, 1)
	return graph.MatMul(graph.Sub(keypoints, s.Row(c.mean)), graph.DivScalar(axes, c.scale))
}

// unproject maps codes to keypoints that lack the components left out.
func (c chart) unproject(s *nets.Scope, codes *graph.Node) *graph.Node {
	axes := s.Const(c.axes, c.dimension(), len(c.mean))
	return graph.Add(graph.MatMul(codes, graph.MulScalar(axes, c.scale)), s.Row(c.mean))
}

// newChart fits a chart to a sample of keypoints.
func newChart(keypoints *fit.Table) (chart, error) {
	sample := thin(keypoints, 3000)
	variances, vectors, err := principalAxes(sample)
	if err != nil {
		return chart{}, err
	}
	c := chart{scale: max(1e-6, math.Sqrt(variances[0]))}
	c.mean, _ = moments(sample)
	for axis := range variances {
		for _, x := range mat.Col(nil, axis, vectors) {
			c.axes = append(c.axes, float32(x))
		}
	}
	debug("variances", variances)
	codes, err := fit.Map(c.project, sample)
	if err != nil {
		return chart{}, err
	}
	kept := 1
	for kept < len(variances) && folds(codes, kept) {
		kept++
	}
	c.axes = c.axes[:kept*len(c.mean)]
	return c, nil
}

// folds reports whether the first kept columns of codes bring together poses that are far apart
// in the rest. It is the test of false nearest neighbours.
func folds(codes *fit.Table, kept int) bool {
	const steepest, noise, tolerated = 2, 0.05, 0.003
	folded := 0
	for i := range codes.Len() {
		point := codes.Row(i)
		neighbour, least := point, float32(math.Inf(1))
		for k := range codes.Len() {
			if d := squaredDistance(point[:kept], codes.Row(k)); d < least && k != i {
				neighbour, least = codes.Row(k), d
			}
		}
		if math.Sqrt(float64(squaredDistance(point[kept:], neighbour[kept:]))) > steepest*math.Sqrt(float64(least))+noise {
			folded++
		}
	}
	debug("folds", kept, float64(folded)/float64(codes.Len()))
	return float64(folded) > tolerated*float64(codes.Len())
}
