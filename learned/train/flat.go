package train

import (
	"cmp"
	"errors"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/nets"
	"github.com/doppel/doppel/learned/train/internal/fit"
)

// flatModel is a convolutional autoencoder with a flat code, and dynamics that are learned once it
// is frozen: the methods that Zhu, Pan and Li compare.
//
// Two frames side by side make a state. Each passes through the same layers and gives half of it,
// so that one frame has a code of its own, which a twin can draw and be corrected by.
type flatModel struct {
	header   format.Header
	footage  *footage
	encoder  *nets.FlatEncoder
	decoder  *nets.FlatDecoder
	enlarger *nets.Enlarger
	// mean and spread are those of the encoder's results. A code has them taken out.
	mean, spread []float32
	motion       *rollouts
}

// Together these take about two minutes of one core. Dynamics at a higher rate than these do best in
// a short trial, and then come apart in a long training.
var (
	autoencoderBudget = budget{work: 7e12, mostSteps: 12000, rates: []float64{3e-3, 1e-2, 3e-2}}
	motionBudget      = budget{work: 2e12, mostSteps: 12000, rates: []float64{1e-3, 3e-3, 1e-2}}
)

// The costs of the two stages, in seconds on two cores.
const flatAutoencoderCost, flatMotionCost = 45, 20

// fitFlat is the recipe for one of the flat encoders.
func fitFlat(encoder string) recipe {
	return func(j *job) (*draft, error) {
		if j.data.Train.Interval() == 0 {
			return nil, errors.New("frames need times to learn motion from: give their rate")
		}
		j.model.Encoder, j.model.Dynamics = encoder, cmp.Or(j.model.Dynamics, neuralODEDynamics)
		j.trainer.Expect(footageCost(j.data) + flatAutoencoderCost + flatMotionCost)
		m, err := newFlatModel(j)
		if err != nil {
			return nil, err
		}
		if err := m.learnAutoencoder(j); err != nil {
			return nil, err
		}
		train, validation, err := m.trace(j)
		if err != nil {
			return nil, err
		}
		if err := m.learnMotion(j, train, validation); err != nil {
			return nil, err
		}
		d := m.draft()
		if scheme, ok := m.motion.dynamics.(*nets.Hybrid); ok {
			return d, m.completeHybrid(j, d, scheme)
		}
		return d, d.calibrate(train, validation, m.motion.stride)
	}
}

func newFlatModel(j *job) (*flatModel, error) {
	const smallFilter, largeFilter, code, hybridCode = 4, 8, 6, 8
	f, err := readFootage(j)
	if err != nil {
		return nil, err
	}
	m := &flatModel{header: j.header(j.model.Encoder, j.model.Dynamics), footage: f}
	h := &m.header
	h.Framing, h.Code = f.framing, cmp.Or(j.model.Latent, code)
	if h.Discrete = j.model.Dynamics == hybridDynamics; h.Discrete {
		h.Code = cmp.Or(j.model.Latent, hybridCode)
	}
	if h.Inputs, err = standardise(j.data.Train.Inputs, j.data.Train.Runs, inputsOf); err != nil {
		return nil, err
	}
	sides, channels := slices.Repeat([]int{smallFilter}, halvings), j.model.Channels
	for i := range j.model.largeLayers() {
		sides[i] = cmp.Or(j.model.FilterSize, largeFilter)
	}
	if channels == nil {
		channels = []int{16, 16, 32}
	}
	m.encoder = nets.NewFlatEncoder(j.rng, f.backdrop, sides, channels, h.Code)
	m.decoder, m.enlarger = nets.NewFlatDecoder(j.rng, f.backdrop, h.Code), nets.NewEnlarger(j.rng, f.backdrop)
	m.mean, m.spread = make([]float32, h.Code), slices.Repeat([]float32{1}, h.Code)
	if h.Discrete {
		err = m.checkHybridSize(j)
	}
	return m, err
}

// largeLayers is L*.
func (m Model) largeLayers() int {
	if m.Encoder != flatCpAEEncoder {
		return 0
	}
	return cmp.Or(m.LargeLayers, halvings)
}

// encode maps the foreground of thumbnails to codes, and draw maps codes back.
func (m *flatModel) encode(s *nets.Scope, foreground *graph.Node) *graph.Node {
	return graph.Div(graph.Sub(m.encoder.Apply(s, foreground), s.Row(m.mean)), s.Row(m.spread))
}

func (m *flatModel) draw(s *nets.Scope, codes *graph.Node) *graph.Node {
	return m.decoder.Apply(s, graph.Add(graph.Mul(codes, s.Row(m.spread)), s.Row(m.mean)))
}

// foreground is that of the thumbnails of pictures.
func (m *flatModel) foreground(s *nets.Scope, pictures *graph.Node) *graph.Node {
	backdrop := m.footage.backdrop
	return backdrop.Foreground(s, nets.Pool(pictures, backdrop.Pooling()))
}

// embed maps pictures to codes.
func (m *flatModel) embed(s *nets.Scope, pictures *graph.Node) *graph.Node {
	return m.encode(s, m.foreground(s, pictures))
}

// trace encodes every frame, and sets the mean and the spread.
func (m *flatModel) trace(j *job) (train, validation *paths, err error) {
	var tables [2]*fit.Table
	for i, set := range []dataset.Set{j.data.Train, j.data.Validation} {
		if tables[i], err = m.footage.measure(set, m.embed); err != nil {
			return nil, nil, err
		}
	}
	m.mean, m.spread = moments(tables[0])
	// A coordinate that the autoencoder hardly uses must not have its noise blown up.
	least := max(0.1*slices.Max(m.spread), leastNoise)
	for i, spread := range m.spread {
		m.spread[i] = max(spread, least)
	}
	for _, t := range tables {
		for i, x := range t.Floats {
			t.Floats[i] = (x - m.mean[i%t.Width]) / m.spread[i%t.Width]
		}
	}
	return newPaths(j.data.Train, tables[0], m.header), newPaths(j.data.Validation, tables[1], m.header), nil
}

func (m *flatModel) learnMotion(j *job, train, validation *paths) error {
	const width, depth, horizon, batch = 128, 2, 32, 64
	r, err := newRollouts(j, train, validation, width, depth)
	if err != nil {
		return err
	}
	if m.motion = r; m.header.Discrete {
		r.stride, r.unit = 1, m.header.Interval
	}
	j.sketch = m.draft
	longest := cmp.Or(j.model.Horizon, horizon)
	task := fit.Task{
		Stage: "learning the motion", Cost: flatMotionCost, Weights: r.dynamics.Weights(), Decay: 0.01,
		Phases: []fit.Phase{r.phase(longest/16, 2*batch, 200), r.phase(longest/4, batch, 150), r.phase(longest, batch/2, 50)},
	}
	if task.HeldOut, err = r.heldOut(task.Weights); err != nil {
		return err
	}
	_, err = j.spend(motionBudget, task)
	return err
}

func (m *flatModel) draft() *draft {
	return &draft{
		header: m.header,
		embed:  m.embed,
		decode: func(s *nets.Scope, code *graph.Node) *graph.Node {
			return graph.ClipScalar(m.enlarger.Apply(s, m.draw(s, code)), 0, 1)
		},
		dynamics: m.motion.dynamics,
		unit:     m.motion.unit,
	}
}
