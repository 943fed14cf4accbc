package experiments

import (
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/internal/scenario"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/sim"
)

// pointTest scores estimates of the clean points behind a sampler's noisy ones.
type pointTest struct {
	clean, noisy sim.Sampler
	width        int
}

func newPointTest(t *trial) (pointTest, error) {
	noisy, ok := t.Simulation.System.(sim.Sampler)
	if !ok {
		return pointTest{}, errors.New("this experiment needs a system that samples points")
	}
	quiet, err := scenario.Parse(t.Name, t.Text(), []string{"system.noise=0"})
	if err != nil {
		return pointTest{}, err
	}
	return pointTest{quiet.Simulation.System.(sim.Sampler), noisy, len(noisy.Columns())}, nil
}

// point sets x to the clean point at two angles.
func (p pointTest) point(x []float64, u1, u2 float64) {
	p.clean.Sample(x, []float64{u1, u2}, rand.New(rand.NewPCG(0, 0)))
}

// estimator sets estimate to its guess at the clean point.
type estimator func(estimate, noisy []float64) error

// reconstruct encodes and decodes.
func reconstruct(model *learned.Model) estimator {
	twin := model.NewTwin()
	return func(estimate, noisy []float64) error {
		if err := twin.Reset(noisy); err != nil {
			return err
		}
		return twin.Output(estimate)
	}
}

// errors is mean‖estimate − clean‖ / mean‖clean‖ at each level of added noise. Every level and every
// estimator gets the same draws, which no training has seen.
func (p pointTest) errors(estimate estimator, levels []float64) ([]Number, error) {
	const samples = 100_000
	rng := rand.New(rand.NewPCG(2021, 2))
	vector := func() []float64 { return make([]float64, p.width) }
	clean, noisy, added, input, guess := vector(), vector(), vector(), vector(), vector()
	misses, sizes := make([]float64, len(levels)), 0.0
	for range samples {
		angles := []float64{2 * math.Pi * rng.Float64(), 2 * math.Pi * rng.Float64()}
		p.clean.Sample(clean, angles, rng)
		p.noisy.Sample(noisy, angles, rng)
		for k := range added {
			added[k] = rng.NormFloat64()
		}
		for i, sigma := range levels {
			if err := estimate(guess, floats.AddScaledTo(input, noisy, sigma, added)); err != nil {
				return nil, err
			}
			misses[i] += floats.Distance(guess, clean, 2)
		}
		sizes += floats.Norm(clean, 2)
	}
	floats.Scale(1/sizes, misses)
	return numbers(misses), nil
}

// angleGrid is the side×side points at evenly spaced pairs of angles, the second changing fastest.
func angleGrid(side, width int, point func(x []float64, u1, u2 float64)) [][]float64 {
	points := make([][]float64, side*side)
	step := 2 * math.Pi / float64(side)
	for i := range points {
		points[i] = make([]float64, width)
		point(points[i], step*float64(i/side), step*float64(i%side))
	}
	return points
}
