package train

import (
	"cmp"
	"slices"

	"github.com/doppel/doppel/learned/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// motionPlan is the size of the dynamics and of their training.
type motionPlan struct {
	width, depth, steps int
	// horizon is the steps in the longest rollouts.
	horizon int
	cost    float64
}

// planMotion gives motion along a curve, which cannot be chaotic, a small network and long
// rollouts. Any other motion gets as many steps as its frames can feed. Where frames are few, long
// rollouts keep the network from learning their noise.
func planMotion(j *job, alongCurve bool) motionPlan {
	const few = 8000
	frames := j.data.Train.Len()
	plan := motionPlan{width: 96, depth: 3, horizon: 8, steps: min(14000, 3000+frames/3)}
	if alongCurve {
		plan = motionPlan{width: 48, depth: 2, horizon: 24, steps: 3000}
	} else if frames < few {
		plan.horizon = 32
	}
	plan.horizon = cmp.Or(j.model.Horizon, plan.horizon)
	plan.cost = float64(plan.steps) / 600
	return plan
}

// learnMotion trains the dynamics and the refiner together, on ever longer rollouts.
func (m *cpae) learnMotion(j *job, plan motionPlan, train, validation *paths) error {
	codes, err := fit.Map(m.refine, train.rows)
	if err != nil {
		return err
	}
	if m.motion, err = newRollouts(j, train.with(codes), validation, plan.width, plan.depth); err != nil {
		return err
	}
	m.motion.train, m.motion.refine = train, m.refine
	if m.chart.space != nil {
		m.motion.dynamics = nets.Constrain(m.motion.dynamics, *m.chart.space)
	}
	const refinerWidth = 64
	m.refiner = nets.NewMLP(j.rng, train.rows.Width, refinerWidth, refinerWidth, m.header.Code).Silent()
	m.gains = slices.Concat(
		slices.Repeat([]float32{2}, m.header.Code),
		slices.Repeat([]float32{float32(1 / max(1e-6, typical(thin(train.rows, 1000))))}, train.rows.Width-m.header.Code))
	j.sketch = m.draft

	// Shorter rollouts come in wider batches, so that an update costs about the same.
	phase := func(horizon, steps int) fit.Phase {
		return m.motion.phase(horizon, max(32, 512/max(2, horizon)), steps)
	}
	_, err = m.motion.learn(j, fit.Task{
		Stage: "learning the motion", Cost: plan.cost, Rate: 8e-3, Decay: 0.01,
		Weights: slices.Concat(m.motion.dynamics.Weights(), m.refiner.Weights()),
		Phases:  []fit.Phase{phase(plan.horizon/4, plan.steps/2), phase(plan.horizon/2, plan.steps/4), phase(plan.horizon, plan.steps/4)},
	})
	return err
}
