package main

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/doppel/doppel/learned"
)

const (
	// Each tick tries this many plans, each this many ticks long.
	samples, horizon = 256, 30
	// smoothness is the correlation of a plan's noise from one tick to the next.
	smoothness = 0.8
	// discount weighs each tick against the one before. No fixed plan balances for long, so its
	// far end must not drown out its near end.
	discount = 0.88
	// temperature is the share by which a plan must cost more than the best to count 1/e as much.
	temperature = 0.02
)

// controller is model predictive path integral control (MPPI). It tries noisy copies of its plan
// on a batch of twins, and takes their mean weighted by exp(−cost/λ) as its new plan.
type controller struct {
	twin   *learned.Twin
	batch  *learned.Batch
	random *rand.Rand

	plan   [horizon]float64
	trials [horizon][samples]float64
	costs  [samples]float64
}

func newController(model *learned.Model, seed uint64) (*controller, error) {
	batch, err := model.NewBatch(samples)
	if err != nil {
		return nil, err
	}
	return &controller{twin: model.NewTwin(), batch: batch, random: rand.New(rand.NewPCG(seed, 0))}, nil
}

// decide returns the torque to apply, given the angle and rate measured now.
func (c *controller) decide(measured []float64) (float64, error) {
	if err := c.twin.Reset(measured); err != nil {
		return 0, err
	}
	c.perturb()
	if err := c.rollOut(); err != nil {
		return 0, err
	}
	c.average()
	torque := c.plan[0]
	copy(c.plan[:], c.plan[1:])
	return torque, nil
}

// perturb draws the trials. Their noise ranges from bold, which finds a swing, to a hundredth of
// that, which holds a balance.
func (c *controller) perturb() {
	for i := range samples {
		size := maxTorque * math.Pow(0.01, float64(i)/samples)
		noise := c.random.NormFloat64()
		for k, torque := range c.plan {
			c.trials[k][i] = min(max(torque+size*noise, -maxTorque), maxTorque)
			noise = smoothness*noise + math.Sqrt(1-smoothness*smoothness)*c.random.NormFloat64()
		}
	}
}

// rollOut runs every trial on the batch and adds up its cost.
func (c *controller) rollOut() error {
	if err := c.batch.Fill(c.twin); err != nil {
		return err
	}
	clear(c.costs[:])
	var row [2]float64
	for k := range c.trials {
		weight := math.Pow(discount, float64(k))
		if err := c.batch.Step(tick, c.trials[k][:]); err != nil {
			return err
		}
		for i, torque := range &c.trials[k] {
			if err := c.batch.Output(i, row[:]); err != nil {
				return err
			}
			c.costs[i] += weight * cost(row[0], row[1], torque)
		}
	}
	return nil
}

// cost is least for a rod that stands still on top, unaided. Speed counts only near the top,
// since the rod needs it at the bottom.
func cost(angle, rate, torque float64) float64 {
	drop := (1 + math.Cos(angle)) / 2
	return drop + 0.005*math.Pow(1-drop, 4)*rate*rate + 0.001*torque*torque
}

func (c *controller) average() {
	best, total := slices.Min(c.costs[:]), 0.0
	clear(c.plan[:])
	for i, cost := range &c.costs {
		weight := math.Exp((best - cost) / (temperature * best))
		total += weight
		for k := range c.plan {
			c.plan[k] += weight * c.trials[k][i]
		}
	}
	for k := range c.plan {
		c.plan[k] /= total
	}
}
