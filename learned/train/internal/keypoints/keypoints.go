// Package keypoints is the default model of frames: a continuity-preserving autoencoder (Zhu, Pan and
// Li, arXiv:2502.00754) whose code is read from keypoints.
//
//	picture ─detector→ keypoints ─principal components, refiner→ code ─lift→ keypoints ─painter→ picture
//
// With a VAE in place of the principal components, it is the VAE of frames.
package keypoints

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/vision"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/footage"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/reduction"
	"github.com/doppel/doppel/learned/train/internal/rollout"
	"github.com/doppel/doppel/learned/train/internal/sequence"
	"github.com/doppel/doppel/learned/train/internal/vae"
)

// cpae is the model while it is trained.
type cpae struct {
	*keypointModel
	options     Options
	header      format.Header
	coordinates coordinates
	// alongCurve says that the poses have one degree of freedom.
	alongCurve bool
	// refiner corrects a code from glimpses round the keypoints, and gains bring each of its
	// inputs to a size of about 1. It is nil until the dynamics are learned.
	refiner nets.MLP
	gains   []float32
	// lift restores what the code leaves out of the keypoints.
	lift   nets.MLP
	motion *rollout.Learner
}

// Fit is the recipe.
func Fit(j *recipe.Job, o Options) (*recipe.Model, error) {
	m := &cpae{options: o, header: j.Header(Name, o.kind())}
	if m.header.Interval == 0 {
		return nil, errors.New("frames need times to learn motion from: give their rate")
	}
	j.Expect(footage.Cost(j.Data) + searchCost + fullCost + planMotion(j, o, false).cost + decoderCost)
	f, err := footage.Read(j)
	if err != nil {
		return nil, err
	}
	m.header.Framing = f.Framing
	tracing := footage.ReadingCost(f.Framing.Size, j.Data.Train.Len()+j.Data.Validation.Len())
	if m.header.Inputs, err = sequence.Standardise(j.Data.Train.Inputs, j.Data.Train.Runs, sequence.InputsOf); err != nil {
		return nil, err
	}
	if m.keypointModel, err = findKeypoints(j, o, f, fullCost+tracing+planMotion(j, o, false).cost+decoderCost); err != nil {
		return nil, err
	}
	m.header.Keypoints = m.detector.Keypoints()
	if err := m.train(j, o); err != nil {
		return nil, err
	}
	if err := m.chooseCoordinates(j); err != nil {
		return nil, err
	}
	plan := planMotion(j, o, m.alongCurve)
	j.Expect(tracing + plan.cost + decoderCost)
	train, validation, err := m.trace()
	if err != nil {
		return nil, err
	}
	if err := m.learnMotion(j, plan, train, validation); err != nil {
		return nil, err
	}
	for _, p := range []*sequence.Paths{train, validation} {
		if p.Rows, err = fit.Map(m.refine, p.Rows); err != nil {
			return nil, err
		}
	}
	if err := m.learnDecoder(j, train.Rows, validation.Rows); err != nil {
		return nil, err
	}
	d := m.model()
	d.Codes, d.Curved = sequence.Codes(m.footage.Data, train, validation), m.coordinates.space != nil && !m.coordinates.space.IsFlat()
	return d, d.Calibrate(train, validation, m.motion.Stride)
}

// chooseCoordinates chooses the code's coordinates.
func (m *cpae) chooseCoordinates(j *recipe.Job) error {
	keypoints, err := m.footage.Train.Tabulate(m.detector.Apply)
	if err != nil {
		return err
	}
	m.alongCurve = alongCurve(keypoints)
	if m.coordinates, err = principalCoordinates(keypoints); err != nil {
		return err
	}
	j.Note(fmt.Sprintf("the keypoints' poses fill %d dimensions", m.coordinates.dimension))
	if o := m.options.VAE; o != nil {
		m.header.Encoder = vae.Name
		heldOut, err := m.footage.Validation.Tabulate(m.detector.Apply)
		if err != nil {
			return err
		}
		if m.coordinates, err = variationalCoordinates(j, *o, m.coordinates, keypoints, heldOut); err != nil {
			return err
		}
		m.header.Manifold = cmp.Or(o.Description(), reduction.FlatSpace(m.coordinates.dimension))
	}
	m.header.Code = m.coordinates.dimension
	m.lift = nets.NewMLP(j.Rand, m.header.Code, 32, 32, keypoints.Width).Silent()
	return nil
}

// features maps pictures to rows of the unrefined code, followed by the glimpses.
func (m *cpae) features(s *nets.Scope, pictures *graph.Node) *graph.Node {
	backdrop := m.footage.Backdrop
	keypoints := m.detector.Apply(s, vision.Pool(pictures, backdrop.Pooling()))
	return nets.Join(m.coordinates.project(s, keypoints), vision.Glimpses(s, backdrop, pictures, keypoints))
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
	if space := m.coordinates.space; space != nil {
		return space.Code(s, graph.Add(space.Standard(s, codes), change))
	}
	return graph.Add(codes, change)
}

// place maps codes to the painter's keypoints.
func (m *cpae) place(s *nets.Scope, codes *graph.Node) *graph.Node {
	return graph.Add(m.coordinates.unproject(s, codes), graph.MulScalar(m.lift.Apply(s, codes), 0.5))
}

// trace measures the features of every frame.
func (m *cpae) trace() (train, validation *sequence.Paths, err error) {
	trainRows, err := m.footage.Measure(m.footage.Data.Train, m.features)
	if err != nil {
		return nil, nil, err
	}
	validationRows, err := m.footage.Measure(m.footage.Data.Validation, m.features)
	if err != nil {
		return nil, nil, err
	}
	return sequence.NewPaths(m.footage.Data.Train, trainRows, m.header), sequence.NewPaths(m.footage.Data.Validation, validationRows, m.header), nil
}

func (m *cpae) model() *recipe.Model {
	return &recipe.Model{
		Header: m.header,
		Embed:  func(s *nets.Scope, pictures *graph.Node) *graph.Node { return m.refine(s, m.features(s, pictures)) },
		Decode: func(s *nets.Scope, code *graph.Node) *graph.Node { return m.painter.Picture(s, m.place(s, code)) },
		Keypoints: func(s *nets.Scope, code *graph.Node) *graph.Node {
			return graph.DivScalar(m.place(s, code), vision.Span)
		},
		Dynamics: m.motion.Dynamics,
		Unit:     m.motion.Unit,
	}
}
