package manifold

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/doppel/doppel/internal/parallel"
)

const (
	// maxPatch is the most neighbours that a chart is fitted to.
	maxPatch = 512
	// thin is the ratio to a patch's widest spread below which a direction is across the surface.
	thin = 0.3
	// maxMisfit is the largest RMS distance of a patch from its chart, as a share of its radius.
	maxMisfit = 0.08
	// maxBend is the most that a chart may turn between its middle and its edge, in radians.
	maxBend = 1.2
)

// patchSize is how many neighbours a chart of dim dimensions is fitted to, if they span it.
func patchSize(dim int) int { return 4 * (ChartTerms(dim) - 1) }

// patch is the points around one point of a cloud.
type patch struct {
	// offsets has a row for each neighbour, measured from the point in units of radius.
	offsets *mat.Dense
	radius  float64
	// axes has the principal directions as columns, and spreads the deviation along each, widest last.
	axes    mat.Dense
	spreads []float64
}

func (c *Cloud) patch(point []float64, size int) *patch {
	neighbours := pick(c.Points, c.finder.neighbours(point, size))
	p := &patch{
		offsets: mat.NewDense(len(neighbours), len(point), nil),
		radius:  math.Sqrt(squaredDistance(point, neighbours[len(neighbours)-1])),
	}
	for i, neighbour := range neighbours {
		floats.Scale(1/p.radius, floats.SubTo(p.offsets.RawRowView(i), neighbour, point))
	}
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, p.offsets, nil)
	var eigen mat.EigenSym
	eigen.Factorize(&covariance, true)
	eigen.VectorsTo(&p.axes)
	for _, variance := range eigen.Values(nil) {
		p.spreads = append(p.spreads, math.Sqrt(max(variance, 0)))
	}
	return p
}

// dimension is the number of directions in which most patches are wide. Noise makes small patches
// wide in all; size is then the number of neighbours that shows the surface, and otherwise 0.
func (c *Cloud) dimension() (dim, size int) {
	const probes = 64
	first := min(48, max(len(c.Points)/12, patchSize(1)))
	for size = first; ; size *= 2 {
		dims := make([]int, probes)
		for i := range dims {
			// Steps of the golden ratio never fall in with the rows of a grid.
			_, share := math.Modf(float64(i) * math.Phi)
			spreads := c.patch(c.Points[int(share*float64(len(c.Points)))], size).spreads
			dims[i] = len(spreads) - slices.IndexFunc(spreads, func(s float64) bool { return s >= thin*slices.Max(spreads) })
		}
		slices.Sort(dims)
		if dim = dims[probes*2/3]; dim < c.Ambient() && size == first {
			return dim, 0
		} else if dim < c.Ambient() || 2*size > min(maxPatch, len(c.Points)/8) {
			return dim, size
		}
	}
}

// fitCharts gives each point a chart, from at least size neighbours.
func (c *Cloud) fitCharts(dim, size int) error {
	c.Charts = make([]Chart, len(c.Points))
	return parallel.Try(len(c.Points), func(i int) error {
		var ok bool
		if c.Charts[i], ok = c.fitChart(c.Points[i], dim, size); !ok {
			return fmt.Errorf("the cloud is too sparse or not smooth near %.4g: no surface of dimension %d fits the points there", c.Points[i], dim)
		}
		return nil
	})
}

// fitChart widens the patch around point until a chart fits it. The nearest points may all lie in
// one row of a grid, or within the noise.
func (c *Cloud) fitChart(point []float64, dim, size int) (Chart, bool) {
	for ; size <= min(maxPatch, len(c.Points)); size *= 2 {
		if chart, ok := c.patch(point, size).chart(dim); ok {
			floats.Add(chart.Terms[0], point)
			return chart, true
		}
	}
	return Chart{}, false
}

// chart fits the offsets by least squares, as a polynomial in their coordinates along the dim widest
// axes (the Monge gauge). Cubic terms are fitted and then dropped: left out, they would tilt the chart.
func (p *patch) chart(dim int) (Chart, bool) {
	count, ambient := p.offsets.Dims()
	var along mat.Dense
	along.Mul(p.offsets, p.axes.Slice(0, ambient, ambient-dim, ambient))
	var values []float64
	for i := range count {
		values = appendMonomials(values, along.RawRowView(i))
	}
	design := mat.NewDense(count, len(values)/count, values)

	terms := ChartTerms(dim)
	var gram mat.SymDense
	gram.SymOuterK(1, design.T())
	for i := terms; i < gram.SymmetricDim(); i++ {
		gram.SetSym(i, i, gram.At(i, i)+1e-3) // Three rows of a grid do not fix a cubic.
	}
	var factors mat.Cholesky
	if !factors.Factorize(gram.SliceSym(0, terms)) || factors.Cond() > 2e4 || !factors.Factorize(&gram) {
		return Chart{}, false
	}
	var moments, fit, misfit mat.Dense
	moments.Mul(design.T(), p.offsets)
	if factors.SolveTo(&fit, &moments) != nil {
		return Chart{}, false
	}
	misfit.Mul(design, &fit)
	misfit.Sub(&misfit, p.offsets)
	smooth := misfit.Norm(2) <= maxMisfit*math.Sqrt(float64(count))

	chart := Chart{Dim: dim, Reach: p.radius}
	for i := range terms {
		term := slices.Clone(fit.RawRowView(i))
		if i == 0 {
			floats.Scale(p.radius, term)
		} else if i > dim {
			smooth = smooth && floats.Norm(term, 2) <= maxBend
			floats.Scale(1/p.radius, term)
		}
		chart.Terms = append(chart.Terms, term)
	}
	return chart, smooth
}

// appendMonomials appends what multiplies each term of a chart at u, then the monomials of degree 3.
func appendMonomials(dst, u []float64) []float64 {
	dst = append(append(dst, 1), u...)
	for i := range u {
		for j := range i {
			dst = append(dst, u[i]*u[j])
		}
		dst = append(dst, u[i]*u[i]/2)
	}
	for i := range u {
		for j := range i + 1 {
			for k := range j + 1 {
				dst = append(dst, u[i]*u[j]*u[k])
			}
		}
	}
	return dst
}
