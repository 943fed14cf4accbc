package train

import (
	"cmp"
	"errors"
	"fmt"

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

func fitCpAE(j *job) (*draft, error) {
	m := &cpae{header: j.header(cmp.Or(j.model.Encoder, defaultEncoder(j.model, j.data.Train)), cmp.Or(j.model.Dynamics, secondOrder))}
	if m.header.Interval == 0 {
		return nil, errors.New("frames need times to learn motion from: give their rate")
	}
	j.trainer.Expect(footageCost(j.data) + searchCost + steadyCost + planMotion(j, false).cost + decoderCost)
	f, err := readFootage(j)
	if err != nil {
		return nil, err
	}
	m.header.Framing = f.framing
	tracing := readingCost(f.framing.Size, j.data.Train.Len()+j.data.Validation.Len())
	if m.header.Inputs, err = standardise(j.data.Train.Inputs, j.data.Train.Runs, inputsOf); err != nil {
		return nil, err
	}
	if m.keypointModel, err = findKeypoints(j, f, steadyCost+tracing+planMotion(j, false).cost+decoderCost); err != nil {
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
	j.trainer.Expect(tracing + plan.cost + decoderCost)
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
