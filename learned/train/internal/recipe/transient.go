package recipe

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
)

// IsOfField reports whether the table is the code of a field, which starts from one row.
func (t *Table) IsOfField() bool { return t.Series.OneUnit && t.Judge.ColdRows == 1 }

// isTransient reports whether no run swings often enough to show where the system goes in the long run.
func (t *Table) isTransient() bool {
	const crossings = 20
	for _, trace := range t.All.Traces {
		// The first coordinate has a spread of 1, and must go well past its mean.
		side, count := 0.0, 0
		for _, z := range trace.Outputs[0] {
			if z*z > 0.1 && z*side <= 0 {
				side, count = z, count+1
			}
		}
		if count > crossings {
			return false
		}
	}
	return true
}

// confined keeps the map of a field's transients near the range of the data. A simulation often ends
// with its shock still moving or its pulse still spreading. No row then says what comes after, and a map that is
// right on every row may blow up there.
func (t *Table) confined(narx dynamics.NARX) dynamics.NARX {
	if !t.IsOfField() || !t.isTransient() {
		return narx
	}
	// An input may be one range beyond its own, and take the code with it.
	margin := 0.5
	if drivers, _ := dataset.SplitInputs(t.data.Train.Inputs); len(drivers) > 0 {
		margin = 2
	}
	c := confinement{free: narx}
	for _, channel := range t.Series.Outputs {
		room := margin * (channel.High - channel.Low)
		c.low, c.high = append(c.low, float32(channel.Low-room)), append(c.high, float32(channel.High+room))
	}
	narx.Next = c
	return narx
}

type confinement struct {
	free      dynamics.NARX
	low, high []float32
}

func (c confinement) Weights() []*nets.Weight { return slices.Clip(c.free.Next.Weights()) }

func (c confinement) Apply(s *nets.Scope, lags *graph.Node) *graph.Node {
	return graph.Min(graph.Max(c.free.Next.Apply(s, lags), s.Row(c.low)), s.Row(c.high))
}
