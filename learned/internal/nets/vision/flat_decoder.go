package vision

import (
	"image"
	"math/rand/v2"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/doppel/doppel/learned/internal/nets"
)

// FlatDecoder is a convolutional decoder: dense layers make a small map of a code, and each
// convolution doubles its sides by a pixel shuffle.
type FlatDecoder struct {
	// size is a thumbnail's, and grid that of the first map.
	size, grid image.Point
	spread     nets.MLP
	layers     []Conv
}

const decoderChannels = 16

// NewFlatDecoder starts by drawing nothing.
func NewFlatDecoder(rng *rand.Rand, backdrop Backdrop, code int) *FlatDecoder {
	const growth, width = 8, 96
	d := &FlatDecoder{size: backdrop.Thumbnail()}
	d.grid = d.size.Add(image.Pt(growth-1, growth-1)).Div(growth)
	d.spread = nets.NewMLP(rng, code, width, width, d.grid.X*d.grid.Y*decoderChannels)
	for _, channels := range []int{decoderChannels, decoderChannels, 3} {
		d.layers = append(d.layers, newSteadyConv(rng, 3, 1, decoderChannels, 4*channels))
	}
	clear(d.layers[len(d.layers)-1].Filters.Values)
	return d
}

// Weights lists what training changes.
func (d *FlatDecoder) Weights() []*nets.Weight {
	return append(d.spread.Weights(), nets.WeightsOf(d.layers)...)
}

// Apply maps codes [B, code] to the [Backdrop.Foreground] of thumbnails.
func (d *FlatDecoder) Apply(s *nets.Scope, codes *graph.Node) *graph.Node {
	x := graph.Reshape(d.spread.Apply(s, codes), -1, d.grid.Y, d.grid.X, decoderChannels)
	for _, layer := range d.layers {
		x = shuffle(layer.Apply(s, activation.Swish(x)))
	}
	return graph.Slice(x, graph.AxisRange(), graph.AxisRange(0, d.size.Y), graph.AxisRange(0, d.size.X))
}

// shuffle maps [B, height, width, 4·channels] to [B, 2·height, 2·width, channels].
func shuffle(x *graph.Node) *graph.Node {
	shape := x.Shape().Dimensions
	x = graph.Transpose(graph.Reshape(x, shape[0]*shape[1], shape[2], 2, -1), 1, 2)
	return graph.Reshape(x, shape[0], 2*shape[1], 2*shape[2], -1)
}
