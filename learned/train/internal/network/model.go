package network

import (
	"fmt"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/internal/words"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/sequence"
	"github.com/doppel/doppel/learned/train/internal/shooting"
)

// model is a trainee as it stands.
func (r *training) model(one *trainee) *recipe.Model {
	// A history has at least so many steps. One that is most of a recording could not be judged.
	const settling, mostRows = 128, 1024
	series, errors := r.table.Series, one.problem.Earlier
	longestHistory := min(mostRows, max(settling, r.table.Rows(float64(r.table.All.Longest())*series.Unit)/4))
	s := twin{system: one.clone(), outputs: len(series.Outputs), inputs: len(series.Inputs)}
	s.settle = s.newSettling(one.problem.Starts, errors.Noise)
	unit := float64(s.Stride) * series.Unit

	// Where x is made of the outputs, the filter at first takes them as measured, as for any map of lags.
	shown, start, drift := recipe.Same(1, s.outputs), recipe.Same(0, s.Size), recipe.Same(0, s.Size)
	if s.Latent {
		shown, start = recipe.Same(0, s.outputs), recipe.Same(1, s.Size)
		floats.ScaleTo(drift, max(errors.Drift(), slices.Min(errors.Noise)/10), s.Paces)
	}
	m := r.table.NewModel(Name, func(rows int) nets.Dynamics {
		s := s
		s.rows = rows
		return s.sampled()
	}, unit, errors.Noise, shown)
	m.AddPart("states", recipe.Same(1, s.Size), start, drift)
	m.AddDelayLine(s.Line, s.sampled().ClockLen())
	if s.Direct {
		m.Direct = s.direct
	}
	rows := r.table.Rows(unit)
	means, _ := s.Line.Len()
	settled := max(settling*min(4, rows), rows*s.settle.memory(longestHistory/rows))
	if m.Header.History = min(int(float64(means)*s.Line.Tick)*rows+min(settled, longestHistory), mostRows); s.Recall != nil {
		m.Header.Recall, m.Header.History = s.RecallRows(rows), s.RecallRows(rows)
		m.Recall = func(scope *nets.Scope, codes, inputs *graph.Node) *graph.Node {
			x := s.Recall(s.bound(scope), codes, inputs)
			return s.sampled().OnTick(nets.Join(s.seen(scope, x, nil), x))
		}
	}
	if m.Detail = fmt.Sprintf("%s, with %s", s.Name, words.Count(s.units, s.shape.String())); s.lags > 0 {
		m.Detail += " and " + words.Count(s.lags, "more state")
	}
	m.Describe = s.describer(one.problem)
	m.Refit = func(all *sequence.Series) *recipe.Model {
		again := &trainee{system: s.clone(), problem: shooting.Problem{Series: series, Earlier: errors}}
		if again.cut(r.job, all, 2*fullRows) != nil {
			return nil
		}
		if ok, _ := r.fit(again, stintSteps); !ok {
			return nil
		}
		return r.model(again)
	}
	return m
}
