// Package keypoints is the default model of frames: a continuity-preserving autoencoder (Zhu, Pan and
// Li, arXiv:2502.00754) whose code is read from keypoints.
//
//	picture ─detector→ keypoints ─coordinates→ code ─lift→ keypoints ─painter, textures→ picture
//
// The recipes for tables compete on that code. Dynamics of its own are trained with a refiner of the code.
// With a VAE in place of the principal components, it is the VAE of frames.
package keypoints

import (
	"cmp"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/internal/words"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/vision"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/reduction"
	"github.com/doppel/doppel/learned/train/internal/rollout"
	"github.com/doppel/doppel/learned/train/internal/sequence"
	"github.com/doppel/doppel/learned/train/internal/vae"
)

// Coder is an encoder and a decoder, with or without dynamics of their own.
type Coder struct {
	*keypointModel
	options Options
	header  format.Header
	// centroids, unless it is nil, gives the points that the code is made of, in place of the keypoints.
	centroids   *centroids
	coordinates coordinates
	// alongCurve says that the poses have one degree of freedom.
	alongCurve bool
	// clues sums up the points and the glimpses round them.
	clues nets.Mapping
	// refiner corrects a code from those, and gains bring each of its
	// inputs to a size of about 1. It is nil until the dynamics are learned.
	refiner nets.MLP
	gains   []float32
	// lift restores what the code leaves out of the keypoints.
	lift nets.MLP
	// marks are the points that the model reports.
	marks    []nets.Dense
	textures []vision.Texture
	// train and validation have the features of every frame.
	train, validation *sequence.Paths
	motion            *rollout.Learner
}

// Finish ends the search, and trains the encoder and the decoder of its best keypoints.
func (search *Search) Finish() (*Coder, error) {
	j, o, f := search.job, search.options, search.footage
	header, err := f.Header(Name)
	if err != nil {
		return nil, err
	}
	m := &Coder{options: o, header: header}
	if m.keypointModel, err = search.best(); err != nil {
		return nil, err
	}
	j.Expect(search.costAfter())
	if err := m.refitBackground(); err != nil {
		return nil, err
	}
	// With many frames, the refiner learns to measure more finely than a centroid does. And a centroid is biased
	// where parts before a background do not explain the frames, as when a part never leaves that background.
	if j.Data.Train.Len() < fewFrames && m.misfit < nearlyExplained && o.VAE == nil && o.FilterPenalty == nil && o.JitterPenalty == nil {
		m.centroids, err = m.tryCentroids(search.features.train.moving)
	}
	// A detector that only leads to the centroids is good enough as it is.
	if err == nil && m.centroids == nil {
		err = m.learnInFull(j, o)
	}
	if err != nil {
		return nil, err
	}
	if err := m.learnCode(j); err != nil {
		return nil, err
	}
	train, validation, err := m.codes()
	if err != nil {
		return nil, err
	}
	if err := m.learnDecoder(j, train.Rows, validation.Rows, search.features.train.moving); err != nil {
		return nil, err
	}
	j.Note("following " + words.Count(len(m.marks), "keypoint"))
	return m, nil
}

// codes are those of every frame.
func (m *Coder) codes() (train, validation *sequence.Paths, err error) {
	trainRows, err := fit.Map(m.refine, m.train.Rows)
	if err != nil {
		return nil, nil, err
	}
	validationRows, err := fit.Map(m.refine, m.validation.Rows)
	return m.train.With(trainRows), m.validation.With(validationRows), err
}

// Curved reports whether the code must stay on a manifold, which only the coder's own dynamics can do.
func (m *Coder) Curved() bool { return m.coordinates.space != nil && !m.coordinates.space.IsFlat() }

// Model is the coder with its codes, and with any dynamics calibrated.
func (m *Coder) Model() (*recipe.Model, error) {
	train, validation, err := m.codes()
	if err != nil {
		return nil, err
	}
	d := m.current()
	if d.Codes, d.Curved = sequence.Codes(m.footage.Data, train, validation), m.Curved(); m.motion == nil {
		return d, nil
	}
	return d, d.Calibrate(train, validation, m.motion.Stride)
}

// learnCode chooses the code, and measures the features of every frame.
func (m *Coder) learnCode(j *recipe.Job) error {
	f := m.footage
	var err error
	if m.train, m.validation, err = f.Trace(m.measure, m.header); err != nil {
		return err
	}
	train, err := fit.Map(m.points, m.train.Rows)
	if err != nil {
		return err
	}
	validation, err := fit.Map(m.points, m.validation.Rows)
	if err != nil {
		return err
	}
	train = f.Train.Pick(train)
	if err := m.chooseCoordinates(j, train, f.Validation.Pick(validation)); err != nil {
		return err
	}
	if unproject := m.coordinates.unproject; m.centroids != nil {
		keypoints, err := f.Train.Tabulate(m.detector.Apply)
		if err != nil {
			return err
		}
		spread := linearMap(train, keypoints)
		m.coordinates.unproject = func(s *nets.Scope, codes *graph.Node) *graph.Node { return spread.Apply(s, unproject(s, codes)) }
	}
	m.header.Code = m.coordinates.dimension
	m.lift = m.newLift(j)
	if err := m.learnClues(m.train.Rows); err != nil {
		return err
	}
	for _, p := range []*sequence.Paths{m.train, m.validation} {
		if p.Rows, err = fit.Map(m.features, p.Rows); err != nil {
			return err
		}
	}
	return nil
}

// chooseCoordinates chooses those of the code, given the points of the samples' frames.
func (m *Coder) chooseCoordinates(j *recipe.Job, train, validation *numeric.Table) error {
	principal, err := principalCoordinates(train, j.Data.Train.Len() < fewFrames && m.options.VAE == nil)
	if err != nil {
		return err
	}
	m.alongCurve = alongCurve(train)
	switch o := m.options.VAE; {
	case o != nil:
		m.coordinates, err = variationalCoordinates(j, *o, principal, train, validation)
		m.header.Encoder, m.header.Manifold = vae.Name, cmp.Or(o.Description(), reduction.FlatSpace(m.coordinates.dimension))
	case m.alongCurve:
		m.coordinates, err = arcCoordinates(train, principal)
		principal = m.coordinates
	default:
		m.coordinates, err = principal.squareToWalls(train, m.footage.Train.Bursts)
	}
	j.Note("the keypoints' poses fill " + words.Count(principal.dimension, "dimension"))
	return err
}

func (m *Coder) newLift(j *recipe.Job) nets.MLP {
	return nets.NewMLP(j.Rand, m.header.Code, 32, 32, 2*m.detector.Keypoints()).Silent()
}

// refine maps rows of features to codes.
func (m *Coder) refine(s *nets.Scope, rows *graph.Node) *graph.Node {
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
func (m *Coder) place(s *nets.Scope, codes *graph.Node) *graph.Node {
	return graph.Add(m.coordinates.unproject(s, codes), graph.MulScalar(m.lift.Apply(s, codes), 0.5))
}

// current is the model as it stands.
func (m *Coder) current() *recipe.Model {
	d := &recipe.Model{
		Header: m.header,
		Embed: func(s *nets.Scope, pictures *graph.Node) *graph.Node {
			return m.refine(s, m.features(s, m.measure(s, pictures)))
		},
		Decode: m.draw,
		Keypoints: func(s *nets.Scope, code *graph.Node) *graph.Node {
			return graph.DivScalar(beside(m.marks...).Apply(s, m.place(s, code)), vision.Span)
		},
	}
	if m.motion != nil {
		d.Dynamics, d.Unit = m.motion.Dynamics, m.motion.Unit
	}
	return d
}
