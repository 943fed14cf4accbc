// Package convae is the convolutional autoencoders with a flat code that Zhu, Pan and Li compare
// (arXiv:2502.00754). The autoencoder is trained first, on
//
//	‖x − decode(encode(x))‖² + λ·J
//
// where x is a frame and J the roughness of the large filters. Dynamics are learned once it is frozen.
package convae

import (
	"cmp"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/internal/nets/vision"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/footage"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/rollout"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// flatModel is a convolutional autoencoder with a flat code, and dynamics that are learned once it
// is frozen: the methods that Zhu, Pan and Li compare.
//
// Two frames side by side make a state. Each passes through the same layers and gives half of it,
// so that one frame has a code of its own, which a twin can draw and be corrected by.
type flatModel struct {
	options  Options
	header   format.Header
	footage  *footage.Set
	encoder  *vision.FlatEncoder
	decoder  *vision.FlatDecoder
	enlarger *vision.Enlarger
	// mean and spread are those of the encoder's results. A code has them taken out.
	mean, spread []float32
	motion       *rollout.Learner
}

// Together these take about two minutes of one core. Dynamics at a higher rate than these do best in
// a short trial, and then come apart in a long training.
var (
	autoencoderBudget = budget{work: 7e12, mostSteps: 12000, rates: []float64{3e-3, 1e-2, 3e-2}}
	motionBudget      = budget{work: 2e12, mostSteps: 12000, rates: []float64{1e-3, 3e-3, 1e-2}}
)

// The costs of the two stages, in seconds on two cores.
const flatAutoencoderCost, flatMotionCost = 45, 20

// Fit is the recipe for one of the flat encoders.
func Fit(j *recipe.Job, o Options) (*recipe.Model, error) {
	o.Dynamics = o.kind()
	if err := cmp.Or(footage.CheckTimes(j.Data), recipe.Within("latent", o.Latent, maxFlatCode)); err != nil {
		return nil, err
	}
	j.Expect(footage.Cost(j.Data) + flatAutoencoderCost + flatMotionCost)
	f, err := footage.Read(j)
	if err != nil {
		return nil, err
	}
	m, err := newFlatModel(j, f, o)
	if err != nil {
		return nil, err
	}
	if err := m.learnAutoencoder(j, autoencoderBudget); err != nil {
		return nil, err
	}
	train, validation, err := m.trace()
	if err != nil {
		return nil, err
	}
	if err := m.learnMotion(j, train, validation); err != nil {
		return nil, err
	}
	d := m.model()
	d.Codes = sequence.Codes(m.footage.Data, train, validation)
	if scheme, ok := m.motion.Dynamics.(*dynamics.Hybrid); ok {
		err := m.completeHybrid(j, d, scheme)
		return d.Sampled(), err
	}
	return d, d.Calibrate(train, validation, m.motion.Stride)
}

// Code is the published CpAE with no dynamics, for a contest: it trains on half the budget. It is
// [recipe.Unsuited] if its short trials do not draw the frames with less than the given misfit.
func Code(j *recipe.Job, f *footage.Set, toBeat float64) (*recipe.Model, error) {
	// The loss has two misfits in it, and full training takes at most two thirds off a trial's.
	const reach = 2 * 3
	j.Expect(flatAutoencoderCost)
	m, err := newFlatModel(j, f, Options{Encoder: CpAEName})
	if err != nil {
		return nil, err
	}
	b := autoencoderBudget
	b.work, b.hopeless = b.work/2, min(reach*toBeat, 1.5)
	if err := m.learnAutoencoder(j, b); err != nil {
		return nil, err
	}
	train, validation, err := m.trace()
	if err != nil {
		return nil, err
	}
	d := m.model()
	d.Codes = sequence.Codes(f.Data, train, validation)
	return d, nil
}

func newFlatModel(j *recipe.Job, f *footage.Set, o Options) (*flatModel, error) {
	const smallFilter, largeFilter, code, hybridCode = 4, 8, 6, 8
	header, err := f.Header(o.Encoder)
	if err != nil {
		return nil, err
	}
	m := &flatModel{options: o, header: header, footage: f}
	h := &m.header
	h.Dynamics, h.Code = o.Dynamics, cmp.Or(o.Latent, code)
	if h.Discrete = o.Dynamics == dynamics.HybridKind; h.Discrete {
		h.Code = cmp.Or(o.Latent, hybridCode)
	}
	sides, channels := slices.Repeat([]int{smallFilter}, halvings), o.Channels
	for i := range o.largeLayers() {
		sides[i] = cmp.Or(o.FilterSize, largeFilter)
	}
	if channels == nil {
		channels = []int{16, 16, 32}
	}
	m.encoder = vision.NewFlatEncoder(j.Rand, f.Backdrop, sides, channels, h.Code)
	m.decoder, m.enlarger = vision.NewFlatDecoder(j.Rand, f.Backdrop, h.Code), vision.NewEnlarger(j.Rand, f.Backdrop)
	m.mean, m.spread = make([]float32, h.Code), slices.Repeat([]float32{1}, h.Code)
	if h.Discrete {
		err = m.checkHybridSize(j)
	}
	return m, err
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
	backdrop := m.footage.Backdrop
	return backdrop.Foreground(s, vision.Pool(pictures, backdrop.Pooling()))
}

// embed maps pictures to codes.
func (m *flatModel) embed(s *nets.Scope, pictures *graph.Node) *graph.Node {
	return m.encode(s, m.foreground(s, pictures))
}

// trace encodes every frame, and sets the mean and the spread.
func (m *flatModel) trace() (train, validation *sequence.Paths, err error) {
	if train, validation, err = m.footage.Trace(m.embed, m.header); err != nil {
		return nil, nil, err
	}
	m.mean, m.spread = numeric.Moments(train.Rows)
	// A coordinate that the autoencoder hardly uses must not have its noise blown up.
	least := max(0.1*slices.Max(m.spread), sequence.LeastNoise)
	for i, spread := range m.spread {
		m.spread[i] = max(spread, least)
	}
	for _, t := range []*numeric.Table{train.Rows, validation.Rows} {
		for i, x := range t.Floats {
			t.Floats[i] = (x - m.mean[i%t.Width]) / m.spread[i%t.Width]
		}
	}
	return train, validation, nil
}

func (m *flatModel) learnMotion(j *recipe.Job, train, validation *sequence.Paths) error {
	const width, depth, horizon, batch = 128, 2, 32, 64
	r, err := rollout.New(j, train, validation, m.options.Dynamics, cmp.Or(m.options.Width, width), depth)
	if err != nil {
		return err
	}
	m.motion = r
	j.Preview(m.model)
	longest := cmp.Or(m.options.Horizon, horizon)
	task := fit.Task{
		Stage: "learning the motion", Cost: flatMotionCost, Weights: r.Dynamics.Weights(), Decay: 0.01,
		Phases: []fit.Phase{r.Phase(longest/16, 2*batch, 200), r.Phase(longest/4, batch, 150), r.Phase(longest, batch/2, 50)},
	}
	if task.HeldOut, err = r.HeldOut(task.Weights); err != nil {
		return err
	}
	_, err = spend(j, motionBudget, task)
	return err
}

func (m *flatModel) model() *recipe.Model {
	d := &recipe.Model{
		Header: m.header,
		Embed:  m.embed,
		Decode: func(s *nets.Scope, code *graph.Node) *graph.Node {
			return graph.ClipScalar(m.enlarger.Apply(s, m.draw(s, code)), 0, 1)
		},
	}
	if m.motion != nil {
		d.Dynamics, d.Unit = m.motion.Dynamics, m.motion.Unit
	}
	return d
}
