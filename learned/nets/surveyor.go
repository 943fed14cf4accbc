package nets

import (
	"math"
	"math/rand/v2"

	"github.com/gomlx/gomlx/core/graph"
)

// Surveyor finds the ends of a linkage's bars from the whole of a thumbnail at once, where a
// [Detector] looks at what is near each keypoint. It suits parts that look alike from close by.
//
// A bar looks the same turned half round, so a network that placed its ends freely would swap
// them in some poses. But every point of a planar linkage is a linear function of the links'
// centres, which cannot be swapped in that way. So only the centres come from the picture.
type Surveyor struct {
	Survey Survey
	// The bars' centres, as x, y pairs, are Linear plus Net of the survey's responses.
	Linear Dense
	Net    MLP
	// Half of each bar, as a vector, is Levers [bars, bars] times the centres, plus its Lean.
	Levers, Lean *Weight
}

// Survey is a bank of smooth filters as large as the picture: mixtures of wide Gaussians.
type Survey struct {
	Backdrop Backdrop
	// Mixtures maps [Blur] to responses that have mean 0 and deviation 1. Those that change most
	// slowly in time come first.
	Mixtures Dense
}

const (
	// blurCells is the number of Gaussians along the longer side of a picture.
	blurCells     = 12
	surveyorWidth = 128
)

// NewSurveyor starts with short bars near the centre, and with Net at zero.
func NewSurveyor(rng *rand.Rand, survey Survey, bars int) *Surveyor {
	responses := len(survey.Mixtures.Bias.Values)
	return &Surveyor{
		Survey: survey,
		Linear: NewDense(rng, responses, 2*bars, 0.05),
		Net:    NewMLP(rng, responses, surveyorWidth, surveyorWidth, 2*bars).Silent(),
		Levers: Normal(rng, 1, bars, bars),
		Lean:   Zeros(2 * bars),
	}
}

// Keypoints is how many the surveyor finds.
func (d *Surveyor) Keypoints() int { return len(d.Lean.Values) }

// Weights lists what training changes.
func (d *Surveyor) Weights() []*Weight { return append(d.Net.Weights(), d.Levers, d.Lean) }

// Apply maps thumbnails [B, height, width, 3] to keypoints [B, 2·keypoints].
func (d *Surveyor) Apply(s *Scope, thumbnails *graph.Node) *graph.Node {
	return d.Ends(s, d.Centres(s, d.Survey.Apply(s, thumbnails)))
}

// Centres maps responses to the bars' centres [B, 2·bars].
func (d *Surveyor) Centres(s *Scope, responses *graph.Node) *graph.Node {
	return graph.Add(d.Linear.Apply(s, responses), graph.MulScalar(d.Net.Apply(s, responses), 0.1))
}

// Ends maps centres to keypoints, as x, y pairs: one end of every bar, and then the other.
func (d *Surveyor) Ends(s *Scope, centres *graph.Node) *graph.Node {
	halves := graph.MatMul(s.Node(d.Levers), graph.Reshape(graph.Transpose(centres, 0, 1), d.Levers.Shape[0], -1))
	halves = graph.Transpose(graph.Reshape(halves, d.Keypoints(), -1), 0, 1)
	halves = graph.Add(halves, graph.Reshape(s.Node(d.Lean), 1, -1))
	return Join(graph.Sub(centres, halves), graph.Add(centres, halves))
}

// Apply maps thumbnails [B, height, width, 3] to the filters' responses [B, responses].
func (v Survey) Apply(s *Scope, thumbnails *graph.Node) *graph.Node {
	return v.Mixtures.Apply(s, Blur(s, v.Backdrop, thumbnails))
}

// Blur is the foreground of thumbnails [B, height, width, 3] under a coarse grid of overlapping
// Gaussians, as [B, cells·3].
func Blur(s *Scope, backdrop Backdrop, thumbnails *graph.Node) *graph.Node {
	const spacing = 2 * Span / blurCells
	const deviation = 0.7 * spacing
	gaussians := func(pixels []float32) *graph.Node {
		cells := int(math.Round(float64(len(pixels)*backdrop.Pooling())*backdrop.Pixel()/spacing)) + 1
		var weights []float32
		for i := range cells {
			for _, p := range pixels {
				d := (float64(p) - (float64(i)-float64(cells-1)/2)*spacing) / deviation
				weights = append(weights, float32(math.Exp(-min(d*d/2, 30))))
			}
		}
		return s.Const(weights, cells, len(pixels))
	}
	xs, ys := backdrop.Axes(backdrop.Pooling())
	batch := thumbnails.Shape().Dim(0)
	down := gaussians(ys)
	bands := graph.Einsum("bsy,byx->bsx", graph.BroadcastPrefix(down, batch), graph.Reshape(backdrop.Foreground(s, thumbnails), batch, len(ys), -1))
	columns := graph.Reshape(graph.Transpose(graph.Reshape(bands, -1, len(xs), 3), 1, 2), -1, len(xs))
	return graph.Reshape(graph.MatMul(columns, graph.Transpose(gaussians(xs), 0, 1)), batch, -1)
}
