package vision

import (
	"math/rand/v2"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"

	"github.com/doppel/doppel/learned/internal/nets"
)

// Enlarger makes pictures of thumbnails. It learns to restore the edges that pooling blurs, so that
// a decoder can be trained on a quarter of the pixels.
type Enlarger struct {
	backdrop Backdrop
	// layers is empty where a thumbnail is the whole picture.
	layers []Conv
}

// NewEnlarger starts by repeating each pixel.
func NewEnlarger(rng *rand.Rand, backdrop Backdrop) *Enlarger {
	e := &Enlarger{backdrop: backdrop}
	if backdrop.Pooling() > 1 {
		e.layers = []Conv{NewConv(rng, 3, 1, 3, decoderChannels), NewConv(rng, 1, 1, decoderChannels, 4*3)}
		clear(e.layers[1].Filters.Values)
	}
	return e
}

// Weights lists what training changes, which may be nothing.
func (e *Enlarger) Weights() []*nets.Weight { return nets.WeightsOf(e.layers) }

// Apply maps the [Backdrop.Foreground] of thumbnails to pictures, which may stray beyond 0 and 1.
func (e *Enlarger) Apply(s *nets.Scope, x *graph.Node) *graph.Node {
	if len(e.layers) > 0 {
		detail := e.layers[1].Apply(s, activation.Swish(e.layers[0].Apply(s, x)))
		x = shuffle(graph.Add(nets.Join(x, x, x, x), detail))
	}
	b := e.backdrop
	return graph.Add(s.Const(b.Colours, 1, b.Size.Y, b.Size.X, 3), graph.MulScalar(x, 3*b.Contrast))
}
