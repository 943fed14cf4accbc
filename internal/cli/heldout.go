package cli

import (
	"strings"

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
	// validation says that they are the validation part of the training data, and no test runs.
	validation bool
	// simulated says that they are a simulation's runs.
	simulated bool
	// cutFrom is the recordings of which the runs are pieces, if they are.
	cutFrom dataset.Set
	// history is the rows before each piece that have been added to it, if any.
	history int
}

// What validation data are to the model that is scored on them.
const (
	chosenOn    = "validation data, which also chose the model"
	beforeRefit = "validation data, which also chose the model, before it was fitted to them too"
	afterRefit  = "validation data, to which the model was also fitted"
)

// as is the same validation data in other words.
func (h heldOut) as(what string) heldOut {
	h.what = strings.Replace(h.what, chosenOn, what, 1)
	return h
}

// heldOutOf is a scenario's test runs or, if it has none, the validation part of its data.
// Its size is bounded, however long the recordings are.
func heldOutOf(c *console, s *scenario.Scenario, split func() (dataset.Split, error)) (heldOut, error) {
	h := heldOut{what: "unseen test runs", simulated: s.Simulation != nil, clips: s.Simulation != nil && s.Simulation.Rendered()}
	if s.HasTest() {
		test, err := unlessInterrupted(c, s.Test)
		h.set = test
		return h.bounded(), err
	}
	data, err := unlessInterrupted(c, split)
	h.set, h.what, h.validation = data.Validation, chosenOn, true
	h.cutFrom = data.Whole()
	return h.bounded(), err
}

// withLeadIn gives pieces that are short beside a model's history the rows before them to start from.
func (h heldOut) withLeadIn(model *learned.Model) heldOut {
	h.set, h.history = score.WithLeadIn(model, h.set, h.cutFrom)
	return h
}

// keeping is the data as a model with these inputs was trained, without the parameters that it left out.
func (h heldOut) keeping(inputs []dataset.Column) heldOut {
	whole := h.cutFrom.Keeping(inputs)
	if len(whole.Inputs) == len(h.cutFrom.Inputs) {
		h.set = h.set.Keeping(inputs)
		return h
	}
	h.set, h.cutFrom = dataset.HoldOut(whole).Validation, whole
	return h.bounded()
}

func (h heldOut) bounded() heldOut {
	if part := score.Affordable(h.set); part.Len() < h.set.Len() {
		h.set, h.what = part, "part of the "+strings.TrimPrefix(h.what, "part of the ")
	}
	return h
}

func (h heldOut) options(info learned.Info) score.Options {
	options := score.Options{History: h.history}
	if h.clips {
		options = score.ClipOptions(info)
	}
	options.Band = score.UsualBand
	return options
}
