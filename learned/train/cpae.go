package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// cpae is the default model of frames:
//
//	picture ─detector→ keypoints ─chart→ code (+ refiner) ─lift→ keypoints ─painter→ picture
type cpae struct {
	*keypointModel
	header format.Header
	chart  chart
	// refiner corrects a code from glimpses round the keypoints. It may be nil. gain brings the
	// glimpses to a spread of 1.
	refiner nets.MLP
	gain    float64
	// lift restores what the chart leaves out of the keypoints.
	lift   nets.MLP
	motion *rollouts
}

func fitCpAE(j *job) (*draft, error) {
	if j.data.Train.Interval() == 0 {
		return nil, errors.New("frames need times to learn motion from: give their rate")
	}
	j.trainer.Expect(searchCost + 300)
	f, err := readFootage(j)
	if err != nil {
		return nil, err
	}
	m := &cpae{header: j.header("cpae", cmp.Or(j.model.Dynamics, secondOrder))}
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
	train, validation, err := m.trace(j)
	if err != nil {
		return nil, err
	}
	if err := m.learnMotion(j, train, validation); err != nil {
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
	if m.chart, err = newChart(keypoints); err != nil {
		return err
	}
	m.header.Code = m.chart.dimension()
	m.lift = nets.NewMLP(j.rng, m.header.Code, 32, 32, keypoints.Width).Silent()
	j.note(fmt.Sprintf("the keypoints move in %d dimensions", m.header.Code))
	return nil
}

// features maps pictures to rows of the unrefined code, followed by the glimpses.
func (m *cpae) features(s *nets.Scope, pictures *graph.Node) *graph.Node {
	backdrop := m.footage.backdrop
	keypoints := m.detector.Apply(s, nets.Pool(pictures, backdrop.Pooling()))
	return nets.Join(m.chart.project(s, keypoints), nets.Glimpses(s, backdrop, pictures, keypoints))
}

// correction maps rows of features to the change in their codes.
func (m *cpae) correction(s *nets.Scope, rows *graph.Node) *graph.Node {
	// The refiner's steps must be as small as the errors that it takes out.
	const reach = 0.05
	gains := slices.Repeat([]float32{float32(m.gain)}, rows.Shape().Dim(1))
	for i := range m.header.Code {
		gains[i] = float32(knob("CGAIN", 2))
	}
	return graph.MulScalar(m.refiner.Apply(s, graph.Mul(rows, s.Row(gains))), knob("REACH", reach))
}

// refine maps rows of features to codes.
func (m *cpae) refine(s *nets.Scope, rows *graph.Node) *graph.Node {
	codes := nets.Columns(rows, 0, m.header.Code)
	if m.refiner == nil {
		return codes
	}
	return graph.Add(codes, m.correction(s, rows))
}

// place maps codes to the painter's keypoints.
func (m *cpae) place(s *nets.Scope, codes *graph.Node) *graph.Node {
	return graph.Add(m.chart.unproject(s, codes), graph.MulScalar(m.lift.Apply(s, codes), 0.3*m.chart.scale))
}

// trace measures the features of every frame.
func (m *cpae) trace(j *job) (train, validation *paths, err error) {
	j.announce("measuring every frame")
	ctx := context.WithoutCancel(j.ctx)
	trainRows, err := measure(ctx, m.footage.framing, j.data.Train, m.features)
	if err != nil {
		return nil, nil, err
	}
	validationRows, err := measure(ctx, m.footage.framing, j.data.Validation, m.features)
	if err != nil {
		return nil, nil, err
	}
	return newPaths(j.data.Train, trainRows, m.header), newPaths(j.data.Validation, validationRows, m.header), nil
}

func (m *cpae) learnMotion(j *job, train, validation *paths) error {
	codes, err := fit.Map(m.refine, train.rows)
	if err != nil {
		return err
	}
	if m.motion, err = newRollouts(j, train.with(codes), validation, int(knob("WIDTH", 96)), int(knob("DEPTH", 3))); err != nil {
		return err
	}
	m.motion.train = train
	debug("noise", typical(train.with(codes).differences(8, 1))/113, "bend", m.motion.bend)
	weights := m.motion.dynamics.Weights()
	if w := int(knob("REFINE", 64)); w > 0 {
		m.gain = 1 / typical(thin(train.rows, 1000))
		m.refiner = nets.NewMLP(j.rng, train.rows.Width, w, w, m.header.Code).Silent()
		m.motion.correction = m.correction
		weights = append(weights, m.refiner.Weights()...)
	}
	j.sketch = m.draft
	steps, batch, h := int(knob("DYN", 4000)), int(knob("BATCH", 128)), int(knob("HORIZON", 8))
	score, err := m.motion.learn(j, fit.Task{
		Stage: "learning the motion", Cost: 100, Weights: weights, Rate: knob("RATE", 3e-3), Decay: knob("DECAY", 0.01),
		Phases: []fit.Phase{m.motion.phase(h/4, 2*batch, steps/2), m.motion.phase(h/2, batch, steps/4), m.motion.phase(h, batch/2, steps/4)},
	})
	debug("motion", score)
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
		Stage: "learning to draw", Cost: 5, Weights: weights, Rate: 2e-3, HeldOut: heldOut,
		Phases: []fit.Phase{{Steps: int(knob("DRAW", 1500)), Batch: 24, Objective: func(samples int) fit.Objective {
			return m.repaint(m.footage.train, train, samples)
		}}},
	})
	debug("decoder", m.misfit)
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
