package train

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

const cpaeEncoder = "cpae"

// cpae is the default model of frames. With a VAE for its chart, it is the VAE of frames.
//
//	picture ─detector→ keypoints ─chart, refiner→ code ─lift→ keypoints ─painter→ picture
type cpae struct {
	*keypointModel
	header format.Header
	chart  chart
	// alongCurve says that the poses have one degree of freedom.
	alongCurve bool
	// refiner corrects a code from glimpses round the keypoints, and gains bring each of its
	// inputs to a size of about 1. It is nil until the dynamics are learned.
	refiner nets.MLP
	gains   []float32
	// lift restores what the chart leaves out of the keypoints.
	lift   nets.MLP
	motion *rollouts
}

// decoderCost is the cost of learnDecoder.
const decoderCost = 1.5

func fitCpAE(j *job) (*draft, error) {
	m := &cpae{header: j.header(cmp.Or(j.model.Encoder, cpaeEncoder), cmp.Or(j.model.Dynamics, secondOrder))}
	if m.header.Interval == 0 {
		return nil, errors.New("frames need times to learn motion from: give their rate")
	}
	j.trainer.Expect(footageCost(j.data) + searchCost + steadyCost + planMotion(j, false).cost + decoderCost)
	f, err := readFootage(j)
	if err != nil {
		return nil, err
	}
	m.header.Framing = f.framing
	if m.header.Inputs, err = standardise(j.data.Train.Inputs, j.data.Train.Runs, inputsOf); err != nil {
		return nil, err
	}
	if m.keypointModel, err = findKeypoints(j, f); err != nil {
		return nil, err
	}
	m.header.Keypoints = m.detector.Keypoints()
	if err := m.steady(j); err != nil {
		return nil, err
	}
	if err := m.drawChart(j); err != nil {
		return nil, err
	}
	plan := planMotion(j, m.alongCurve)
	j.trainer.Expect(readingCost(f.framing.Size, j.data.Train.Len()+j.data.Validation.Len()) + plan.cost + decoderCost)
	train, validation, err := m.trace(j)
	if err != nil {
		return nil, err
	}
	if err := m.learnMotion(j, plan, train, validation); err != nil {
		return nil, err
	}
	for _, p := range []*paths{train, validation} {
		if p.rows, err = fit.Map(m.refine, p.rows); err != nil {
			return nil, err
		}
	}
	if err := m.learnDecoder(j, train.rows, validation.rows); err != nil {
		return nil, err
	}
	d := m.draft()
	return d, d.calibrate(train, validation, m.motion.stride)
}

// drawChart chooses the code's coordinates.
func (m *cpae) drawChart(j *job) error {
	keypoints, err := m.footage.train.tabulate(m.detector.Apply)
	if err != nil {
		return err
	}
	m.alongCurve = alongCurve(keypoints)
	if m.chart, err = principalChart(keypoints); err != nil {
		return err
	}
	j.note(fmt.Sprintf("the keypoints' poses fill %d dimensions", m.chart.dimension))
	if m.header.Encoder == vaeEncoder {
		heldOut, err := m.footage.validation.tabulate(m.detector.Apply)
		if err != nil {
			return err
		}
		if m.chart, err = variationalChart(j, m.chart, keypoints, heldOut); err != nil {
			return err
		}
		m.header.Manifold = cmp.Or(j.model.description(), flatSpace(m.chart.dimension))
	}
	m.header.Code = m.chart.dimension
	m.lift = nets.NewMLP(j.rng, m.header.Code, 32, 32, keypoints.Width).Silent()
	return nil
}

// features maps pictures to rows of the unrefined code, followed by the glimpses.
func (m *cpae) features(s *nets.Scope, pictures *graph.Node) *graph.Node {
	backdrop := m.footage.backdrop
	keypoints := m.detector.Apply(s, nets.Pool(pictures, backdrop.Pooling()))
	return nets.Join(m.chart.project(s, keypoints), nets.Glimpses(s, backdrop, pictures, keypoints))
}

// refine maps rows of features to codes.
func (m *cpae) refine(s *nets.Scope, rows *graph.Node) *graph.Node {
	codes := nets.Columns(rows, 0, m.header.Code)
	if m.refiner == nil {
		return codes
	}
	// The refiner's steps must be as small as the errors that it takes out.
	const reach = 0.05
	change := graph.MulScalar(m.refiner.Apply(s, graph.Mul(rows, s.Row(m.gains))), reach)
	if space := m.chart.space; space != nil {
		return space.Code(s, graph.Add(space.Standard(s, codes), change))
	}
	return graph.Add(codes, change)
}

// place maps codes to the painter's keypoints.
func (m *cpae) place(s *nets.Scope, codes *graph.Node) *graph.Node {
	return graph.Add(m.chart.unproject(s, codes), graph.MulScalar(m.lift.Apply(s, codes), 0.5))
}

// trace measures the features of every frame.
func (m *cpae) trace(j *job) (train, validation *paths, err error) {
	trainRows, err := m.footage.measure(j.data.Train, m.features)
	if err != nil {
		return nil, nil, err
	}
	validationRows, err := m.footage.measure(j.data.Validation, m.features)
	if err != nil {
		return nil, nil, err
	}
	return newPaths(j.data.Train, trainRows, m.header), newPaths(j.data.Validation, validationRows, m.header), nil
}

// motionPlan is the size of the dynamics and of their training.
type motionPlan struct {
	width, depth, steps int
	// horizon is the steps in the longest rollouts.
	horizon int
	cost    float64
}

// planMotion gives motion along a curve, which cannot be chaotic, a small network and long
// rollouts. Any other motion gets as many steps as its frames can feed.
func planMotion(j *job, alongCurve bool) motionPlan {
	if alongCurve {
		return motionPlan{width: 48, depth: 2, horizon: 24, steps: 3000, cost: 3}
	}
	steps := min(14000, 2000+j.data.Train.Len()/3)
	return motionPlan{width: 96, depth: 3, horizon: 8, steps: steps, cost: float64(steps) / 600}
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

	// Each phase takes the same number of integrator steps an update.
	phase := func(horizon, steps int) fit.Phase { return m.motion.phase(horizon, max(32, 512/horizon), steps) }
	_, err = m.motion.learn(j, fit.Task{
		Stage: "learning the motion", Cost: plan.cost, Rate: 8e-3, Decay: 0.01,
		Weights: slices.Concat(m.motion.dynamics.Weights(), m.refiner.Weights()),
		Phases:  []fit.Phase{phase(plan.horizon/4, plan.steps/2), phase(plan.horizon/2, plan.steps/4), phase(plan.horizon, plan.steps/4)},
	})
	return err
}

// repaint is the misfit of an album's frames when they are painted from codes, which has a row
// for every frame of the album's set.
func (m *cpae) repaint(a *album, codes *fit.Table, samples int) fit.Objective {
	c := newCanvas(m.painter, a)
	return fit.Objective{
		Feeds: []fit.Feed{{Shape: []int{samples, codes.Width}, Table: codes}, c.feed(samples)},
		Draw: func(rng *rand.Rand, _ float64, slots []fit.Slot) {
			for b := range samples {
				frame := rng.IntN(len(a.rows))
				slots[0].Rows[b] = a.rows[frame]
				c.draw(rng, slots[1].Values, b, frame)
			}
		},
		Loss: func(s *nets.Scope, feeds []*graph.Node) *graph.Node {
			return c.misfit(s, m.place(s, feeds[0]), feeds[1])
		},
	}
}

// learnDecoder fits the lift and the painter to the final codes.
func (m *cpae) learnDecoder(j *job, train, validation *fit.Table) error {
	weights := slices.Concat(m.lift.Weights(), m.painter.Weights())
	heldOut, err := fit.MeanLoss(weights, m.repaint(m.footage.validation, validation, 16), 24)
	if err != nil {
		return err
	}
	m.misfit, err = j.fit(fit.Task{
		Stage: "learning to draw", Cost: decoderCost, Weights: weights, Rate: 4e-3, HeldOut: heldOut,
		Phases: []fit.Phase{{Steps: 2500, Batch: 24, Objective: func(samples int) fit.Objective {
			return m.repaint(m.footage.train, train, samples)
		}}},
	})
	return err
}

func (m *cpae) draft() *draft {
	return &draft{
		header:    m.header,
		embed:     func(s *nets.Scope, pictures *graph.Node) *graph.Node { return m.refine(s, m.features(s, pictures)) },
		decode:    func(s *nets.Scope, code *graph.Node) *graph.Node { return m.painter.Picture(s, m.place(s, code)) },
		keypoints: func(s *nets.Scope, code *graph.Node) *graph.Node { return graph.DivScalar(m.place(s, code), nets.Span) },
		dynamics:  m.motion.dynamics,
		unit:      m.motion.unit,
	}
}
