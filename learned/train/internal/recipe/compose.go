package recipe

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/nets"
)

// Bare is an encoder's own dynamics as a model of the table of its codes.
func (t *Table) Bare(coder *Model) *Model {
	bare := *coder
	bare.Embed, bare.Decode, bare.Keypoints = nets.Unchanged, nets.Unchanged, nil
	bare.Header.Outputs, bare.Header.Framing, bare.Header.Keypoints = t.header.Outputs, nil, 0
	return &bare
}

// With is the model's encoder and decoder round a model of the table of its codes.
func (d *Model) With(inner *Model) *Model {
	var offsets, scales []float32
	for _, c := range inner.Header.Outputs {
		offsets, scales = append(offsets, float32(c.Offset)), append(scales, float32(c.Scale))
	}
	outer := func(f nets.Mapping) nets.Mapping {
		return func(s *nets.Scope, code *graph.Node) *graph.Node {
			return f(s, graph.Add(graph.Mul(inner.Decode(s, code), s.Row(scales)), s.Row(offsets)))
		}
	}
	whole := *inner
	whole.Codes, whole.inner = d.Codes, inner
	whole.Embed = func(s *nets.Scope, observations *graph.Node) *graph.Node {
		return inner.Embed(s, graph.Div(graph.Sub(d.Embed(s, observations), s.Row(offsets)), s.Row(scales)))
	}
	if whole.Decode = outer(d.Decode); d.Keypoints != nil {
		whole.Keypoints = outer(d.Keypoints)
	}
	h, own := &whole.Header, d.Header
	h.Encoder, h.Manifold, h.Outputs, h.Framing, h.Keypoints = own.Encoder, own.Manifold, own.Outputs, own.Framing, own.Keypoints
	return &whole
}

// Around is [Model.With] for a model that has an encoder of its own, whose name it keeps.
func (d *Model) Around(inner *Model) *Model {
	whole := d.With(inner)
	whole.Header.Encoder, whole.Header.Manifold = inner.Header.Encoder, inner.Header.Manifold
	return whole
}

// OfCodes is a model with an encoder as one of the table of its Codes. Both have the same states.
func (d *Model) OfCodes() *Model {
	if d.inner != nil {
		return d.inner
	}
	t := Table{header: format.Header{Outputs: slices.Repeat([]format.Channel{{Scale: 1}}, d.Header.Code)}}
	return t.Bare(d)
}

// OnCodeOf is a model of a table, made to take the rows as another model of that table scales them.
func (d *Model) OnCodeOf(other *Model) *Model {
	m := *d
	m.Header.Outputs = slices.Clone(d.Header.Outputs)
	for j, by := range other.Header.Outputs {
		c := &m.Header.Outputs[j]
		c.Offset, c.Scale = (c.Offset-by.Offset)/by.Scale, c.Scale/by.Scale
		c.SetRange((c.Low-by.Offset)/by.Scale, (c.High-by.Offset)/by.Scale)
	}
	return &m
}
