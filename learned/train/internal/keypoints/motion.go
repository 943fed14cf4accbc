package keypoints

import (
	"cmp"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/rollout"
)

// motionPlan is the size of the dynamics and of their training.
type motionPlan struct {
	width, depth, steps int
	// gated gives a second-order network gates.
	gated bool
	// refinerDepth is the refiner's hidden layers.
	refinerDepth int
	// batch is the steps of all the rollouts in an update.
	batch int
	// horizon is the steps in the longest rollouts.
	horizon int
	cost    float64
}

// fewFrames is the number under which a network would learn their noise.
const fewFrames = 8000

// planMotion gives motion along a curve, which cannot be chaotic, a small network and long
// rollouts. Any other motion gets a deep and narrow one, which learns more for its cost than a wide one, and as many
// steps as its frames can feed. Where frames are few, long rollouts keep the network from learning their noise.
func planMotion(j *recipe.Job, o Options, alongCurve bool) motionPlan {
	frames := j.Data.Train.Len()
	plan := motionPlan{width: 64, depth: 4, gated: true, refinerDepth: 3, horizon: 8, batch: 512, steps: min(9000, 2000+frames/4)}
	if alongCurve {
		plan = motionPlan{width: 48, depth: 2, refinerDepth: 2, horizon: 24, batch: 512, steps: 3000}
	} else if frames < fewFrames {
		plan = motionPlan{width: 64, depth: 4, refinerDepth: 2, horizon: 32, batch: 512, steps: 3000 + frames/3}
	}
	plan.horizon = cmp.Or(o.Horizon, plan.horizon)
	plan.cost = float64(plan.steps*plan.batch) / 500_000
	return plan
}

// SuitsNetwork reports whether the coder's own dynamics are likely to beat any closed form: where the
// motion may be chaotic, and the frames are many.
func (m *Coder) SuitsNetwork() bool { return !m.alongCurve && m.footage.Data.Train.Len() >= fewFrames }

// WithMotion is another coder, with dynamics of its own and a code that is refined to suit them.
func (m *Coder) WithMotion(j *recipe.Job) (*Coder, error) {
	const drawingSteps = 1500
	plan, moving, parts := planMotion(j, m.options, m.alongCurve), *m, *m.keypointModel
	moving.keypointModel, moving.header.Dynamics, moving.lift = &parts, m.options.kind(), m.newLift(j)
	j.Expect(plan.cost + decoderCost*drawingSteps/2500.0)
	if err := cmp.Or(fit.Restore(moving.lift.Weights(), fit.Snapshot(m.lift.Weights())), moving.learnMotion(j, plan)); err != nil {
		return nil, err
	}
	// Textures are what this very painter misses, so with any of those only its cover changes.
	moving.painter = m.painter.Clone()
	weights := moving.lift.Weights()
	if m.textures == nil {
		weights = append(weights, moving.painter.Weights()...)
	}
	train, validation, err := moving.codes()
	if err != nil {
		return nil, err
	}
	if err := moving.learnToDraw(j, weights, drawingSteps, train.Rows, validation.Rows); err != nil {
		return nil, err
	}
	return &moving, moving.keepMarksOf(m)
}

// keepMarksOf puts the marks where an earlier coder has them, since a painter that learns may move its keypoints.
func (m *Coder) keepMarksOf(earlier *Coder) error {
	const frames = 2000
	var placed [2]*numeric.Table
	for i, c := range []*Coder{earlier, m} {
		var err error
		if placed[i], err = fit.Map(func(s *nets.Scope, rows *graph.Node) *graph.Node { return c.place(s, c.refine(s, rows)) }, numeric.Thin(m.train.Rows, frames)); err != nil {
			return err
		}
	}
	m.marks = nil
	for _, mark := range earlier.marks {
		m.marks = append(m.marks, linearMap(placed[1], tabulate(mark, placed[0])))
	}
	return nil
}

// learnMotion trains the dynamics and the refiner together, on ever longer rollouts.
func (m *Coder) learnMotion(j *recipe.Job, plan motionPlan) error {
	train, validation := m.train, m.validation
	codes, err := fit.Map(m.refine, train.Rows)
	if err != nil {
		return err
	}
	if m.motion, err = rollout.New(j, train.With(codes), validation, m.header.Dynamics, cmp.Or(m.options.Width, plan.width), plan.depth); err != nil {
		return err
	}
	if second, ok := m.motion.Dynamics.(*dynamics.SecondOrder); ok && plan.gated {
		second.AddGates(j.Rand)
	}
	m.motion.Train, m.motion.Refine = train, m.refine
	if m.motion.Curved = m.Curved(); m.coordinates.space != nil {
		m.motion.Dynamics = dynamics.Constrain(m.motion.Dynamics, *m.coordinates.space)
	}
	const refinerWidth, codeGain, clueGain = 64, 2, 0.6
	m.refiner = nets.NewMLP(j.Rand, slices.Concat([]int{train.Rows.Width}, slices.Repeat([]int{refinerWidth}, plan.refinerDepth), []int{m.header.Code})...).Silent()
	m.gains = slices.Concat(
		slices.Repeat([]float32{codeGain}, m.header.Code),
		slices.Repeat([]float32{float32(clueGain / max(1e-6, numeric.Typical(numeric.Thin(train.Rows, 1000))))}, train.Rows.Width-m.header.Code))
	j.Preview(m.current)

	// Shorter rollouts come in wider batches, so that an update costs about the same.
	phase := func(horizon, steps int) fit.Phase {
		// A shard with fewer rollouts spends more on its copy of the weights than on them.
		const fewestRollouts, mostShards = 16, 8
		rollouts := max(2*fewestRollouts, plan.batch/max(2, horizon))
		p := m.motion.Phase(horizon, rollouts, steps)
		p.Shards = min(mostShards, rollouts/(2*fewestRollouts)*2)
		return p
	}
	_, err = m.motion.Learn(j, fit.Task{
		Stage: "learning the motion", Cost: plan.cost, Rate: 0.012, Decay: 0.01,
		Weights: slices.Concat(m.motion.Dynamics.Weights(), m.refiner.Weights()),
		Phases:  []fit.Phase{phase(plan.horizon/4, plan.steps/2), phase(plan.horizon/2, plan.steps/4), phase(plan.horizon, plan.steps/4)},
	})
	return err
}
