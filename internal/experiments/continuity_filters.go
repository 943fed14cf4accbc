package experiments

import (
	"context"
	"fmt"
	"image"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/doppel/doppel/internal/plots"
	"github.com/doppel/doppel/internal/scenario"
)

// reportMovingPixel follows a white pixel across a black row, at an even pace. The picture changes
// only when the object enters a new pixel, and a linear encoder's code is then that pixel's weight.
func reportMovingPixel(r *results, report *Report) error {
	const samples = 640
	table := Table{
		Title: "The moving pixel", Note: "The largest jump of the code. It falls with the pixel's side δ only if the filter is continuous.",
		Rows: []Row{{Label: "random filter"}, {Label: "smooth filter"}}, format: "%.3f",
	}
	rng := rand.New(rand.NewPCG(0, 0))
	var charts []plots.Chart
	for _, pixels := range []int{8, 64} {
		random, smooth := make([]float64, pixels), make([]float64, pixels)
		for i := range pixels {
			random[i], smooth[i] = 2*rng.Float64()-1, math.Sin(2*math.Pi*(float64(i)+0.5)/float64(pixels))
		}
		table.Columns = append(table.Columns, fmt.Sprint("δ = 1/", pixels))
		chart := plots.Chart{Title: fmt.Sprint("δ = 1/", pixels), XLabel: "true position", YLabel: "code"}
		for i, weights := range [][]float64{random, smooth} {
			code := plots.Series{Name: table.Rows[i].Label}
			for k := range samples {
				code.X, code.Y = append(code.X, float64(k)/samples), append(code.Y, weights[k*pixels/samples])
			}
			chart.Series = append(chart.Series, code)
			table.Rows[i].Ours = append(table.Rows[i].Ours, Number(floats.Distance(weights[1:], weights[:pixels-1], math.Inf(1))))
		}
		charts = append(charts, chart)
	}
	report.Tables = append(report.Tables, table)
	return r.draw(report, "pixel", "The code of one white pixel that moves at an even pace, under a filter as wide as the picture.", 2, charts...)
}

// resolutions are the values of 1/δ at which the two bodies are drawn.
var resolutions = []float64{32, 64, 128, 256, 512}

// randomFilter is a kind of one-layer CNN, whose weights lie in [−1, 1].
type randomFilter struct {
	name, label string
	// side is the filter's in pixels, for a picture with the given side.
	side func(pixels int) int
	// draw makes a filter, as a function of a place in the unit square.
	draw func(rng *rand.Rand) func(x, y float64) float64
}

var randomFilters = []randomFilter{
	{"fixed", "3×3", func(int) int { return 3 }, whiteFilter},
	{"growing", "size 1/δ", quarter, whiteFilter},
	{"smooth", "size 1/δ, smooth", quarter, func(rng *rand.Rand) func(x, y float64) float64 {
		a, b := 2*rng.Float64()-1, 2*rng.Float64()-1
		return func(x, y float64) float64 {
			return math.Sin(math.Pi*y) * (a*math.Sin(math.Pi*x) + b*math.Sin(2*math.Pi*x)) / 2
		}
	}},
}

func quarter(pixels int) int { return pixels / 4 }

func whiteFilter(rng *rand.Rand) func(x, y float64) float64 {
	return func(_, _ float64) float64 { return 2*rng.Float64() - 1 }
}

// deviationOf is the suffix of the measure that has another's standard deviation.
const deviationOf = "_deviation"

// measureFilterSizes finds how fast the feature map of two bodies changes, as pixels shrink and Δt
// with them: it is the time in which the faster body crosses one pixel.
func measureFilterSizes(ctx context.Context, t *trial) (measures, error) {
	const draws = 16
	if !t.rendered() {
		return nil, errNoClips
	}
	scene, err := t.Simulation.Scene()
	if err != nil {
		return nil, err
	}
	run, err := t.Simulation.Run(scenario.Unseen, 0)
	if err != nil {
		return nil, err
	}
	start, fastest := run.Outputs.Row(0), 0.0 // in frames' sides a second
	const probe = 1e-4
	moved := make([]float64, len(start))
	move := func(dt float64) error {
		copy(moved, start)
		return t.Simulation.NewStepper().Step(moved, nil, dt)
	}
	if err := move(probe); err != nil {
		return nil, err
	}
	for i, part := range scene.Parts(moved) {
		from := scene.Parts(start)[i].Tip
		fastest = max(fastest, math.Hypot(part.Tip.X-from.X, part.Tip.Y-from.Y)/probe/float64(scene.Size().X))
	}
	m := measures{}
	for _, resolution := range resolutions {
		pixels, dt := int(resolution), 1/resolution/fastest
		before, after := image.NewRGBA(image.Rect(0, 0, pixels, pixels)), image.NewRGBA(image.Rect(0, 0, pixels, pixels))
		if err := move(dt); err != nil {
			return nil, err
		}
		scene.Draw(before, start)
		scene.Draw(after, moved)
		for _, f := range randomFilters {
			rates := make([]float64, draws)
			for i := range rates {
				rates[i] = largestChange(before, after, f.side(pixels), f.draw(rand.New(rand.NewPCG(uint64(i), 0)))) / dt
			}
			mean, deviation := stat.MeanStdDev(rates, nil)
			m[f.name], m[f.name+deviationOf] = append(m[f.name], Number(mean)), append(m[f.name+deviationOf], Number(deviation))
		}
	}
	return m, ctx.Err()
}

// largestChange is the most that any feature differs between two square pictures. A feature is the
// mean, over a window of the given side, of the filter times the brightness.
func largestChange(before, after *image.RGBA, side int, filter func(x, y float64) float64) float64 {
	weights := make([]float64, side*side)
	for i := range weights {
		weights[i] = filter((float64(i%side)+0.5)/float64(side), (float64(i/side)+0.5)/float64(side)) / float64(side*side)
	}
	pixels := before.Rect.Dx()
	width := pixels + side
	features := make([]float64, width*width)
	for i := range pixels * pixels {
		change := 0.0
		for c := range 3 {
			change += (float64(after.Pix[4*i+c]) - float64(before.Pix[4*i+c])) / (3 * 255)
		}
		for row := 0; row < side && change != 0; row++ {
			floats.AddScaled(features[(i/pixels+row)*width+i%pixels:][:side], change, weights[row*side:][:side])
		}
	}
	return floats.Norm(features, math.Inf(1))
}

func reportFilterSizes(r *results, report *Report) error {
	table := Table{
		Title: "Latent change over Δt, as pixels shrink",
		Note: "Two bodies move for the time Δt in which the faster crosses a pixel. The figure is the largest change of any feature of a " +
			"one-layer CNN over Δt, per second, ± its standard deviation over random filters. A large filter spans a quarter of the frame.",
		format: "%.3g",
	}
	for _, resolution := range resolutions {
		table.Columns = append(table.Columns, fmt.Sprint("δ = 1/", resolution))
	}
	chart := plots.Chart{XLabel: "1/δ (pixels across the frame)", YLabel: "latent change / Δt (1/s)", LogX: true, LogY: true}
	for i, f := range randomFilters {
		means, deviations := r.of(filterCell, f.name), r.of(filterCell, f.name+deviationOf)
		table.Rows = append(table.Rows, Row{Label: f.label, Ours: means, Deviations: deviations})
		chart.Series = append(chart.Series, plots.Series{Name: f.label, X: resolutions, Y: plain(means), Colour: plots.Colour(i)})
		for _, sign := range []float64{-1, 1} {
			edge := floats.AddScaledTo(make([]float64, len(means)), plain(means), sign, plain(deviations))
			chart.Series = append(chart.Series, plots.Series{X: resolutions, Y: edge, Style: plots.Dashed, Colour: plots.Colour(i)})
		}
	}
	report.Tables = append(report.Tables, table)
	return r.draw(report, "filters", "Latent change over Δt for two bodies. The dashes are one standard deviation away.", 1, chart)
}
