package vision

import (
	"math/rand/v2"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/doppel/doppel/learned/internal/nets"
)

// FlatEncoder is a convolutional encoder whose last map is flattened and read out by dense layers.
// With large filters in its first layers, kept smooth by [Nonlocal], it is the encoder of Zhu, Pan
// and Li. With small ones it is the usual one.
type FlatEncoder struct {
	// Layers each halve the map, except the last.
	Layers  []Conv
	readOut nets.MLP
}

// NewFlatEncoder has a layer of stride 2 for each of sides, which are even, with the given channels.
// The backdrop's thumbnail must be large enough to halve so often.
func NewFlatEncoder(rng *rand.Rand, backdrop Backdrop, sides, channels []int, code int) *FlatEncoder {
	const flatChannels, width = 16, 64
	e, size, inputs := &FlatEncoder{}, backdrop.Thumbnail(), 3
	for i, side := range sides {
		e.Layers = append(e.Layers, newSteadyConv(rng, side, 2, inputs, channels[i]))
		size, inputs = size.Div(2), channels[i]
	}
	e.Layers = append(e.Layers, newSteadyConv(rng, 3, 1, inputs, flatChannels))
	e.readOut = nets.NewMLP(rng, size.X*size.Y*flatChannels, width, code)
	return e
}

// Weights lists what training changes.
func (e *FlatEncoder) Weights() []*nets.Weight {
	return append(nets.WeightsOf(e.Layers), e.readOut.Weights()...)
}

// Apply maps the [Backdrop.Foreground] of thumbnails to codes [B, code].
func (e *FlatEncoder) Apply(s *nets.Scope, x *graph.Node) *graph.Node {
	for _, layer := range e.Layers {
		x = activation.Swish(layer.Apply(s, x))
	}
	return e.readOut.Apply(s, graph.Reshape(x, x.Shape().Dim(0), -1))
}
