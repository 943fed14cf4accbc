package cli

import (
	"github.com/doppel/doppel/internal/scenario"
	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

// heldOut is data to score a model on.
type heldOut struct {
	set dataset.Set
	// what says where the data come from, for the report.
	what string
	// clips says that they are a simulation's frames, which have a protocol of their own.
	clips bool
}

// heldOutOf is a scenario's test runs or, if it has none, the validation part of its data.
// Its size is bounded, however long the recordings are.
func heldOutOf(c *console, s *scenario.Scenario, split func() (dataset.Split, error)) (heldOut, error) {
	h := heldOut{what: "unseen test runs", clips: s.Simulation != nil && s.Simulation.Rendered()}
	if s.HasTest() {
		test, err := unlessInterrupted(c, s.Test)
		h.set = test
		return h.bounded(), err
	}
	data, err := unlessInterrupted(c, split)
	h.set, h.what = data.Validation, "validation data, which also chose the checkpoint"
	return h.bounded(), err
}

func (h heldOut) bounded() heldOut {
	if part := score.Affordable(h.set); part.Len() < h.set.Len() {
		h.set, h.what = part, "part of the "+h.what
	}
	return h
}

func (h heldOut) options(info learned.Info) score.Options {
	if h.clips {
		return score.ClipOptions(info)
	}
	return score.Options{}
}
