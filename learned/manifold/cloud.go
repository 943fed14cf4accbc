package manifold

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Cloud is a surface that is known only by points on it. Each point has a quadratic [Chart]
// fitted to its neighbours, and w is projected onto the chart of the point nearest to it.
type Cloud struct {
	// Points are the distinct points, and Charts has one for each. Do not change them.
	Points [][]float64
	Charts []Chart
	finder finder
}

// The limits on a cloud's size. Every chart is kept in the model file.
const (
	MaxCloudPoints  = 250_000
	MaxCloudColumns = 16
)

// NewCloud fits a surface of dim dimensions to points, or finds the dimension if dim is 0. It
// refuses points that are too sparse to show a smooth surface. Errors count points from 1.
func NewCloud(points [][]float64, dim int) (*Cloud, error) {
	if err := checkPoints(points, dim); err != nil {
		return nil, err
	}
	c := &Cloud{Points: distinct(points)}
	if least := 2 * patchSize(max(dim, 1)); len(c.Points) < least {
		return nil, fmt.Errorf("the cloud is too sparse: it has %d distinct points and needs at least %d", len(c.Points), least)
	}
	c.finder = newFinder(c.Points)
	found, size := c.dimension()
	switch {
	case dim == 0 && found == c.Ambient():
		return nil, fmt.Errorf("the cloud is too sparse, or fills all %d dimensions of its columns: its points must lie densely on a curve or surface", found)
	case dim == 0 && found > MaxChartDim:
		return nil, fmt.Errorf("the cloud is too sparse, or has %d dimensions: the limit is %d", found, MaxChartDim)
	case dim == 0:
		dim = found
	}
	if err := c.fitCharts(dim, max(size, patchSize(dim))); err != nil {
		if found != dim {
			return nil, fmt.Errorf("the cloud's dimension is given as %d but looks like %d: correct it, or add points", dim, found)
		}
		return nil, err
	}
	return c, nil
}

func checkPoints(points [][]float64, dim int) error {
	if len(points) == 0 || len(points) > MaxCloudPoints {
		return fmt.Errorf("the cloud has %d points: give from %d to %d", len(points), 2*patchSize(1), MaxCloudPoints)
	}
	columns := len(points[0])
	if columns < 2 || columns > MaxCloudColumns {
		return fmt.Errorf("the cloud's points have dimension %d: give from 2 to %d columns", columns, MaxCloudColumns)
	}
	if most := min(columns-1, MaxChartDim); dim < 0 || dim > most {
		return fmt.Errorf("the cloud's dimension is given as %d: with %d columns it can be from 1 to %d", dim, columns, most)
	}
	for i, point := range points {
		if len(point) != columns {
			return fmt.Errorf("point %d of the cloud has dimension %d, but the first has %d", i+1, len(point), columns)
		}
		if k := slices.IndexFunc(point, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }); k >= 0 {
			return fmt.Errorf("point %d of the cloud has %v in column %d: every coordinate must be a finite number", i+1, point[k], k+1)
		}
	}
	return nil
}

// distinct copies points, less those that repeat an earlier one but for rounding, as the seams
// and poles of a grid do.
func distinct(points [][]float64) [][]float64 {
	extent := 0.0
	for _, point := range points {
		extent = max(extent, math.Sqrt(squaredDistance(point, points[0])))
	}
	seen := make(map[[MaxCloudColumns]int32]bool, len(points))
	var kept [][]float64
	for _, point := range points {
		var cell [MaxCloudColumns]int32
		for k, x := range point {
			cell[k] = int32(math.Round((x - points[0][k]) / extent * 1e7))
		}
		if !seen[cell] {
			seen[cell] = true
			kept = append(kept, slices.Clone(point))
		}
	}
	return kept
}

func (c *Cloud) Dim() int     { return c.Charts[0].Dim }
func (c *Cloud) Ambient() int { return len(c.Points[0]) }

func (c *Cloud) Project(z, w []float64) {
	chart := c.Charts[c.finder.nearest(w)]
	u := chart.nearest(w)
	for k := range z {
		z[k], _ = chart.at(u, k)
	}
}

func (c *Cloud) Jacobian(w []float64) *mat.Dense {
	chart := c.Charts[c.finder.nearest(w)]
	return chart.jacobian(chart.nearest(w), w)
}

func (c *Cloud) Sample(z []float64, rng *rand.Rand) { copy(z, c.Points[rng.IntN(len(c.Points))]) }

// Districts index the cloud for a search in two steps of fixed cost, which needs no branches:
// find the nearest centre, then the nearest of that centre's members. Both are indices of Points.
// The districts are of one size, and overlap so that a point near a border is found from either side.
func (c *Cloud) Districts() (centres []int, members [][]int) {
	centres = Landmarks(c.Points, 4*int(math.Sqrt(float64(len(c.Points)))))
	byCentre := newFinder(pick(c.Points, centres))
	counts := make([]int, len(centres))
	for _, point := range c.Points {
		counts[byCentre.nearest(point)]++
	}
	size := min(len(c.Points), max(2*slices.Max(counts), 5*len(c.Points)/len(centres)))
	for _, centre := range centres {
		members = append(members, c.finder.neighbours(c.Points[centre], size))
	}
	return centres, members
}
