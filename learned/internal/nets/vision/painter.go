package vision

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/doppel/doppel/learned/internal/nets"
)

// Painter decodes keypoints. It colours each pixel, over a background, from the pixel's distance
// to the segment between each pair of keypoints and its place along that segment. Pixels do not
// depend on each other, so training needs only a few from each picture.
//
// Inside the painter the last axis counts pixels, which keeps every operation on long rows.
type Painter struct {
	// Backdrop's colours are the background. They may differ from those that an encoder subtracts.
	Backdrop Backdrop
	// Anchor is one more point that stays still, such as a pivot.
	Anchor *nets.Weight
	// Each segment has a wide and a narrow glow, 1/(1 + k·distance²), with k = exp(8·sharpness).
	Wide, Narrow *nets.Weight
	// Net maps the glows and the pixel's position to an opacity and a colour.
	Net nets.MLP
	// Cover says which part of a whole picture is worth painting.
	Cover Cover

	tails, heads []float32 // [segments, points]: each row picks one point
	segments     int
	tint         []float32 // the background's mean colour
}

const painterWidth = 32

// NewPainter starts a painter at random, with its anchor at the centre.
func NewPainter(rng *rand.Rand, backdrop Backdrop, keypoints int) *Painter {
	backdrop.Colours = slices.Clone(backdrop.Colours)
	p := &Painter{Backdrop: backdrop, Anchor: nets.Zeros(2), tint: make([]float32, 3)}
	points := keypoints + 1
	for tail := range points {
		for head := tail + 1; head < points; head++ {
			p.tails, p.heads = append(p.tails, oneHot(tail, points)...), append(p.heads, oneHot(head, points)...)
			p.segments++
		}
	}
	p.Wide, p.Narrow = nets.Zeros(p.segments), nets.Zeros(p.segments)
	for i := range p.Narrow.Values {
		p.Narrow.Values[i] = 0.4
	}
	gain := 1 / math.Sqrt(3)
	p.Net = nets.MLP{nets.NewDense(rng, 3*p.segments+2, painterWidth, gain), nets.NewDense(rng, painterWidth, painterWidth, gain), nets.NewDense(rng, painterWidth, 4, gain)}
	for i, c := range backdrop.Colours {
		p.tint[i%3] += 3 * c / float32(len(backdrop.Colours))
	}
	return p
}

// Clone is the same painter with weights of its own, which covers the whole picture.
func (p *Painter) Clone() *Painter {
	c := *p
	c.Anchor, c.Wide, c.Narrow, c.Net, c.Cover = p.Anchor.Clone(), p.Wide.Clone(), p.Narrow.Clone(), nil, Cover{}
	for _, layer := range p.Net {
		c.Net = append(c.Net, nets.Dense{Matrix: layer.Matrix.Clone(), Bias: layer.Bias.Clone()})
	}
	return &c
}

func oneHot(i, n int) []float32 {
	row := make([]float32, n)
	row[i] = 1
	return row
}

// Weights lists what training changes.
func (p *Painter) Weights() []*nets.Weight {
	return append([]*nets.Weight{p.Anchor, p.Wide, p.Narrow}, p.Net.Weights()...)
}

// Paint gives the colours [3, B, P] and opacities [1, B, P] of P pixels in each of B pictures,
// from their keypoints [B, 2·keypoints], their positions at [2, B, P] and their background [3, B, P].
func (p *Painter) Paint(s *nets.Scope, keypoints, at, background *graph.Node) (colours, opacity *graph.Node) {
	batch, pixels := at.Shape().Dim(1), at.Shape().Dim(2)
	x := graph.Concatenate(append(p.glows(s, keypoints, at), graph.DivScalar(at, 3)), 0)
	x = graph.Reshape(x, -1, batch*pixels)
	for i, layer := range p.Net {
		if i > 0 {
			x = activation.Swish(x)
		}
		x = graph.Add(graph.MatMul(graph.Transpose(s.Node(layer.Matrix), 0, 1), x), graph.Reshape(s.Node(layer.Bias), -1, 1))
	}
	x = graph.Reshape(x, 4, batch, pixels)
	opacity = graph.Sigmoid(graph.SubScalar(graph.MulScalar(nets.Planes(x, 0, 1), 3), 2))
	// In dim footage the paint starts as faint as the object is.
	paint := graph.Add(s.Const(p.tint, 3, 1, 1), graph.MulScalar(nets.Planes(x, 1, 4), min(1, 20*p.Backdrop.Contrast)))
	return graph.Add(background, graph.Mul(opacity, graph.Sub(paint, background))), opacity
}

// beside places each pixel beside each segment: by the share of the way along it to its nearest
// point, and the squared distance from that. Both are [segments, B, P].
func (p *Painter) beside(s *nets.Scope, keypoints, at *graph.Node) (along, distance2 *graph.Node) {
	batch := keypoints.Shape().Dim(0)
	anchor := graph.BroadcastToDims(graph.Reshape(s.Node(p.Anchor), 1, 2), batch, 2)
	points := graph.Reshape(graph.Transpose(nets.Join(keypoints, anchor), 0, 1), -1, 2*batch)
	ends := func(choice []float32) (x, y *graph.Node) {
		chosen := graph.Reshape(graph.MatMul(s.Const(choice, p.segments, len(choice)/p.segments), points), p.segments, 2, batch)
		return nets.Halves(graph.Transpose(chosen, 1, 2))
	}
	tailX, tailY := ends(p.tails)
	headX, headY := ends(p.heads)
	edgeX, edgeY := graph.Sub(headX, tailX), graph.Sub(headY, tailY)
	length2 := graph.AddScalar(graph.Add(graph.Square(edgeX), graph.Square(edgeY)), 0.01)

	x, y := graph.Sub(nets.Planes(at, 0, 1), tailX), graph.Sub(nets.Planes(at, 1, 2), tailY)
	along = graph.ClipScalar(graph.Add(graph.Mul(x, graph.Div(edgeX, length2)), graph.Mul(y, graph.Div(edgeY, length2))), 0, 1)
	return along, graph.Add(graph.Square(graph.Sub(x, graph.Mul(along, edgeX))), graph.Square(graph.Sub(y, graph.Mul(along, edgeY))))
}

// glows are three features [segments, B, P] of each pixel's place beside each segment.
func (p *Painter) glows(s *nets.Scope, keypoints, at *graph.Node) []*graph.Node {
	along, distance2 := p.beside(s, keypoints, at)
	glow := func(sharpness *nets.Weight, height float64) *graph.Node {
		reach2 := graph.Reshape(graph.Exp(graph.MulScalar(s.Node(sharpness), -8)), -1, 1, 1)
		return graph.Div(graph.MulScalar(reach2, height), graph.Add(reach2, distance2))
	}
	wide := glow(p.Wide, 2)
	return []*graph.Node{glow(p.Narrow, 4), wide, graph.Mul(wide, graph.SubScalar(graph.Add(along, along), 1))}
}
