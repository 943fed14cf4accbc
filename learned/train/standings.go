package train

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/doppel/doppel/learned"
)

// Contest is the record of how a model was chosen.
type Contest struct {
	Contestants []Contestant `json:"contestants"`
	// Winner indexes Contestants, and Reason says why it won.
	Winner int    `json:"winner"`
	Reason string `json:"reason"`
	// Refitted says that the winner was then fitted to the held-out rows too.
	Refitted bool `json:"refitted"`
}

// Contestant is how one recipe did.
type Contestant struct {
	Encoder  string `json:"encoder"`
	Dynamics string `json:"dynamics"`
	// Detail is what the recipe found, such as an order.
	Detail string `json:"detail,omitempty"`
	// Error is the typical error of free runs on held-out rows, as a share of their spread, or that on
	// the rest of their recordings if it is greater. It is nil for a recipe that gave no model, and Absent then says why.
	Error  *float64 `json:"error"`
	Absent string   `json:"absent,omitempty"`
	// RunsAway names the output that left the range of the data in a long run, if one did.
	RunsAway string `json:"runs_away,omitempty"`
}

const contestNote = "contest"

// ContestOf is the record that a model carries, or nil if it has none.
func ContestOf(model *learned.Model) (*Contest, error) {
	text := model.Note(contestNote)
	if text == nil {
		return nil, nil
	}
	c := new(Contest)
	if err := json.Unmarshal(text, c); err != nil {
		return nil, fmt.Errorf("the model's record of its contest is damaged: %w", err)
	}
	return c, nil
}

func (c *contest) record(winner result) *Contest {
	record := &Contest{Reason: c.reason(winner)}
	for i, r := range c.results {
		one := Contestant{Encoder: c.encoder, Dynamics: r.name}
		if r.entry == nil {
			one.Absent = r.err.Error()
		} else {
			one.Detail, one.Error, one.RunsAway = r.entry.Detail, new(r.entry.Error()), r.entry.WholeRuns().RunsAway
		}
		if record.Contestants = append(record.Contestants, one); r.entry == winner.entry {
			record.Winner = i
		}
	}
	return record
}

func (c *contest) reason(winner result) string {
	if c.forced != nil || c.ownOnly {
		return "the model's settings chose it"
	}
	lower := func(r result) bool { return r.entry != nil && r.entry.Error() < winner.entry.Error() }
	switch i := slices.IndexFunc(c.results, func(r result) bool { return lower(r) && r.entry.WholeRuns().RunsAway == "" }); {
	case i >= 0 && c.results[i].entry.Overflows() && !winner.entry.Overflows():
		return fmt.Sprintf("it stays finite when the inputs are held at their extremes, and %s does not", c.results[i].name)
	case i >= 0 && c.leavesOnlyNoise(winner.entry) && !c.leavesOnlyNoise(c.results[i].entry):
		return fmt.Sprintf("it leaves only white noise over whole recordings, and %s does not", c.results[i].name)
	case i >= 0:
		return fmt.Sprintf("it is simpler than %s, whose error is not clearly lower", c.results[i].name)
	case slices.ContainsFunc(c.results, lower):
		return "it has the least held-out error of those whose long runs stay in range"
	}
	return "it has the least held-out error"
}
