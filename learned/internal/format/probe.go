package format

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/doppel/doppel/learned/dataset"
)

// Probe is one value in a row of outputs: a column, or a cell of a field.
type Probe struct {
	// Channel has its name and its spread in training. What a tape would see of it is the sum of the
	// observation's numbers from First on, times Weights.
	Channel
	First   int
	Weights []float32
	// Rest is the root mean square of what no state shows of it, as a share of its scale.
	Rest float64
}

// Probe describes the value at a place in a row of outputs.
func (h *Header) Probe(place int) (Probe, error) {
	switch n := h.Columns() + h.Bases.Cells(); {
	case h.Framing != nil:
		return Probe{}, errors.New("a model of frames has no cells to probe: it has keypoints")
	case place < 0 || place >= n:
		return Probe{}, fmt.Errorf("a probe is at %d, and a row of outputs has the places 0 to %d", place, n-1)
	case place < h.Columns():
		return Probe{Channel: h.Outputs[place], First: place, Weights: []float32{1}}, nil
	}
	first, f := h.Columns(), 0
	for ; place >= h.Bases[f].Offset+h.Bases[f].Len(); f++ {
		first += h.Bases[f].Rank
	}
	b := h.Bases[f]
	cell := place - b.Offset
	p := Probe{Channel: Channel{Column: dataset.Column{Name: b.Name + strings.ReplaceAll(fmt.Sprint(b.Index(cell)), " ", ",")}, Offset: b.Mean[cell], Scale: b.Scale}, First: first}
	if math.IsNaN(p.Offset) {
		return p, fmt.Errorf("%s is masked: it had no value in training", p.Name)
	}
	for k, mode := range b.At(cell) {
		c := &h.Outputs[first+k]
		p.Offset, p.Weights = p.Offset+float64(mode)*c.Offset, append(p.Weights, float32(float64(mode)*c.Scale/b.Scale))
	}
	p.SetRange(b.Low, b.High)
	p.Rest = b.Rest / b.Scale
	return p, nil
}

// In is what a tape would see of the probe in an observation.
func (p *Probe) In(observation []float32) (sum float32) {
	for k, v := range observation[p.First:][:len(p.Weights)] {
		sum += p.Weights[k] * v
	}
	return sum
}

// Spread is about the standard deviation of what a tape saw of the channel in training.
func (c *Channel) Spread() float64 {
	const deviations = 4 // in its range
	if !c.HasRange() {
		return 1
	}
	return (c.High - c.Low) / deviations / math.Abs(c.Scale)
}
