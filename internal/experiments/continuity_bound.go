package experiments

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/doppel/doppel/internal/plots"
)

// The theorem of Zhu, Pan and Li says that for a rigid body seen through L* layers of stride 2,
// whose filters have the Lipschitz constant c,
//
//	‖E(z₁) − E(z₂)‖ ≤ C·c·‖rotation‖ + C·c·‖translation‖ / 2^(L*−1)  as δ → 0,
//
// for some C. This file checks it in the largest-value norm, on a network for which C is known.
// The body is a bar of area A, in a unit frame. Every filter is
//
//	W(x, y) = sin(πx/w)·sin(πy/w) on [0, w]²,  so c = π/w and its integral is a = (2w/π)²,
//
// scaled by δ²/a and followed by tanh. No layer then magnifies a change, and each shrinks a map's
// sum to a quarter. A translation reaches the last layer halved L*−1 times, which gives
// C = A/(a·4^(L*−1)). A rotation moves the bar's points by R for each radian, on average, and the
// first layer gives C = A·R/a.
const (
	barLength, barWidth = 0.25, 0.06
	filterWidth         = 0.25
	boundLayers         = 3
)

// rigidMotion is a way to move the bar.
type rigidMotion struct {
	name, unit string
	// picture shows the bar after it has moved by an amount, up to most.
	picture func(pixels int, amount float64) *mat.Dense
	most    float64
	// slope is the bound on the change of a feature after some layers, for each unit of the amount.
	slope func(layers int) float64
}

// gain is A·c/a.
const gain = barLength * barWidth * (math.Pi / filterWidth) / (4 * filterWidth * filterWidth / (math.Pi * math.Pi))

var rigidMotions = []rigidMotion{
	{
		"Translation", "widths of the frame", func(pixels int, shift float64) *mat.Dense { return drawBar(pixels, shift, 0) }, 0.1,
		func(layers int) float64 { return gain / math.Pow(4*2, float64(layers-1)) },
	},
	{
		"Rotation", "radians", func(pixels int, angle float64) *mat.Dense { return drawBar(pixels, 0, angle) }, 0.8,
		// The bar turns about the middle of one end, so R is at most this.
		func(int) float64 { return gain * (barLength/2 + barWidth/4) },
	},
}

// drawBar is a white bar on black. It starts at the frame's centre, moved across itself by shift
// and turned by angle.
func drawBar(pixels int, shift, angle float64) *mat.Dense {
	picture, n := mat.NewDense(pixels, pixels, nil), float64(pixels)
	sin, cos := math.Sincos(angle)
	cover := func(offset, size float64) float64 { return max(0, min(1, 0.5+n*(size/2-math.Abs(offset)))) }
	picture.Apply(func(row, column int, _ float64) float64 {
		x, y := (float64(column)+0.5)/n-0.5, (float64(row)+0.5)/n-0.5-shift
		return cover(x*cos+y*sin-barLength/2, barLength) * cover(y*cos-x*sin, barWidth)
	}, picture)
	return picture
}

// smoothFeatures gives the feature map after each layer. Maps are padded so that nothing is lost at their edges.
func smoothFeatures(picture *mat.Dense) (maps []*mat.Dense) {
	pixels, _ := picture.Dims()
	side := int(filterWidth * float64(pixels))
	for x := picture; len(maps) < boundLayers; maps = append(maps, x) {
		// The filter is separable, so a layer is K·x·Kᵀ.
		size, _ := x.Dims()
		k := mat.NewDense((size+side)/2, size, nil)
		k.Apply(func(i, j int, _ float64) float64 {
			if tap := j - 2*i + side - 1; tap >= 0 && tap < side {
				return math.Sin(math.Pi*(float64(tap)+0.5)/float64(side)) * math.Pi / 2 / float64(side)
			}
			return 0
		}, k)
		next := new(mat.Dense)
		next.Product(k, x, k.T())
		next.Apply(func(_, _ int, v float64) float64 { return math.Tanh(v) }, next)
		x = next
	}
	return maps
}

// changes gives some amounts of the motion, and for each layer the largest change of a feature after each.
func (m rigidMotion) changes(pixels int) (amounts []float64, byLayer [boundLayers][]float64) {
	start := smoothFeatures(m.picture(pixels, 0))
	for _, share := range []float64{0.01, 0.03, 0.1, 0.3, 1} {
		amounts = append(amounts, share*m.most)
		for l, moved := range smoothFeatures(m.picture(pixels, share*m.most)) {
			moved.Sub(moved, start[l])
			byLayer[l] = append(byLayer[l], max(mat.Max(moved), -mat.Min(moved)))
		}
	}
	return amounts, byLayer
}

// shareOfBound is the largest of the changes after some layers, each as a share of its bound.
func (m rigidMotion) shareOfBound(layers int, amounts, changes []float64) (share float64) {
	for i, amount := range amounts {
		share = max(share, changes[i]/(m.slope(layers)*amount))
	}
	return share
}

func reportBound(r *results, report *Report) error {
	table := Table{
		Title: "The theorem's bound",
		Note: "A bar is seen through L* layers of stride 2 with Lipschitz filters. The figure is the largest change of a feature as a " +
			"share of the bound, over motions from small to large. The bound holds where it is at most 1.",
		format: "%.3f",
	}
	sizes := []int{64, 128, 256}
	for _, pixels := range sizes {
		table.Columns = append(table.Columns, fmt.Sprint("δ = 1/", pixels))
	}
	var charts []plots.Chart
	for _, m := range rigidMotions {
		rows := make([]Row, boundLayers)
		var chart plots.Chart
		for _, pixels := range sizes {
			// The chart that is left is that of the smallest pixels.
			chart = plots.Chart{Title: m.name, XLabel: m.unit, YLabel: "largest change of a feature", LogX: true, LogY: true}
			amounts, byLayer := m.changes(pixels)
			for l, changes := range byLayer {
				depth, slope := fmt.Sprint("L* = ", l+1), m.slope(l+1)
				rows[l] = Row{Label: m.name + ", " + depth, Ours: append(rows[l].Ours, Number(m.shareOfBound(l+1, amounts, changes)))}
				chart.Series = append(chart.Series,
					plots.Series{Name: depth, X: amounts, Y: changes, Colour: plots.Colour(l)},
					plots.Series{X: []float64{amounts[0], m.most}, Y: []float64{slope * amounts[0], slope * m.most}, Style: plots.Dashed, Colour: plots.Colour(l)})
			}
		}
		table.Rows, charts = append(table.Rows, rows...), append(charts, chart)
	}
	report.Tables = append(report.Tables, table)
	return r.draw(report, "bound", "The change of the features, under its bound (dashed). A rotation has one bound for every L*.", 2, charts...)
}
