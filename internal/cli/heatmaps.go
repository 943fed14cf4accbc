package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/doppel/doppel/internal/plots"
	"github.com/doppel/doppel/internal/plots/heat"
	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

// A field is drawn in its first few runs, at a few moments of each.
const mappedRuns, mappedMoments = 3, 5

// fieldFigure gathers the picture of one field: heat maps of a slice or, if it has one axis, curves.
type fieldFigure struct {
	learned.Field
	quantity string
	// slice has no shape for curves.
	slice       heat.Slice
	comparisons []plots.Comparison
	curves      []*score.Trace
}

// newFieldFigures has a figure for each of a model's fields. A slice, unless it is empty, is for those of more than two axes.
func newFieldFigures(model *learned.Model, slice string) (figures []*fieldFigure, err error) {
	units, used := map[string]string{}, false
	if s, _ := storedScenario(model); s != nil && s.Simulation != nil {
		units = s.Simulation.Units()
	}
	for _, field := range model.Info().Fields {
		f := &fieldFigure{Field: field, quantity: field.Name + " (" + cmp.Or(units[field.Name], "as recorded") + ")"}
		if f.slice, _ = heat.NewSlice(field.Shape); slice != "" && len(field.Shape) > 2 {
			if f.slice, err = heat.ParseSlice(slice, field.Shape); err != nil {
				return nil, fmt.Errorf("--slice is %q, and %s has the shape %v: %w", slice, field.Name, field.Shape, err)
			}
			used = true
		}
		figures = append(figures, f)
	}
	if slice != "" && !used {
		return nil, errors.New("--slice cuts a field of three axes or more, and this model has none")
	}
	return figures, nil
}

// drawFields writes field-NAME.png for each figure.
func drawFields(c *console, folder string, figures []*fieldFigure, model *learned.Model, set dataset.Set, history int) error {
	drawn := 0
	for _, run := range set.Runs {
		if drawn == mappedRuns || len(figures) == 0 {
			break
		}
		// The report has already named the runs that are too short.
		if err := gatherMoments(c, figures, model, run, history); err == nil {
			drawn++
		} else if !errors.Is(err, learned.ErrHistory) {
			return err
		}
	}
	var taken []string
	for _, f := range figures {
		name := "field-" + strings.Map(plainRune, f.Name)
		// Some file systems cannot tell U from u.
		for slices.Contains(taken, strings.ToLower(name)) {
			name += "_"
		}
		taken = append(taken, strings.ToLower(name))
		if err := f.save(filepath.Join(folder, name+".png")); err != nil {
			return err
		}
	}
	return nil
}

// plainRune is r if it is safe in a file's name.
func plainRune(r rune) rune {
	if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' {
		return r
	}
	return '_'
}

// gatherMoments adds a run to each figure, at moments spread evenly over its forecast.
func gatherMoments(c *console, figures []*fieldFigure, model *learned.Model, run dataset.Run, history int) (err error) {
	info, rollout := model.Info(), score.NewRollout(model)
	seen, guessName := 0, "reconstruction"
	if info.HasDynamics() {
		guessName = "forecast"
		if seen, err = rollout.StartWithin(run, history); err != nil {
			return err
		}
	}
	var rows []int
	for k := range mappedMoments {
		rows = append(rows, seen+k*(run.Len()-1-seen)/(mappedMoments-1))
	}
	rows = slices.Compact(rows)
	for _, f := range figures {
		f.begin(run.Name, guessName)
	}
	guess, next := make([]float64, info.OutputLen), seen
	for truth, err := range run.Rows(rows) {
		if err := errors.Join(err, c.ctx.Err()); err != nil {
			return err
		}
		row, lead := rows[0], math.NaN()
		if rows = rows[1:]; info.HasDynamics() {
			for lead = run.Times[row] - run.Times[seen-1]; next <= row && err == nil; next++ {
				err = rollout.AdvanceTo(run, next)
			}
		} else {
			err = rollout.Reset(truth)
		}
		// The report has already named the runs that diverge.
		if errors.Is(err, learned.ErrDiverged) {
			return nil
		} else if err = cmp.Or(err, rollout.Output(guess)); err != nil {
			return err
		}
		for _, f := range figures {
			f.add(row, lead, f.In(truth), f.In(guess))
		}
	}
	return nil
}

func (f *fieldFigure) begin(run, guessName string) {
	trace := &score.Trace{Run: run}
	if f.slice.Shape == nil {
		f.curves = append(f.curves, trace)
		return
	}
	title := fmt.Sprintf("%s: %s%v", titleOf(trace), f.Name, f.slice)
	f.comparisons = append(f.comparisons, plots.Comparison{Title: title, Quantity: f.quantity, Guess: guessName})
}

// add takes in a row, which is lead seconds into a forecast. That is NaN for a reconstruction.
func (f *fieldFigure) add(row int, lead float64, truth, guess []float64) {
	if f.slice.Shape == nil {
		trace := f.curves[len(f.curves)-1]
		trace.Truth = dataset.Table{Columns: len(truth), Values: append(trace.Truth.Values, truth...)}
		trace.Forecast = dataset.Table{Columns: len(guess), Values: append(trace.Forecast.Values, guess...)}
		if !math.IsNaN(lead) {
			trace.Times = append(trace.Times, lead)
		}
		return
	}
	moment := plots.Moment{Name: fmt.Sprintf("after %.4g s", lead)}
	if math.IsNaN(lead) {
		moment.Name = fmt.Sprintf("row %d", row+1)
	}
	moment.Truth.Sample(truth, f.slice, plots.MapSize(f.slice))
	moment.Guess.Sample(guess, f.slice, plots.MapSize(f.slice))
	last := &f.comparisons[len(f.comparisons)-1]
	last.Moments = append(last.Moments, moment)
}

func (f *fieldFigure) save(path string) error {
	if f.slice.Shape != nil {
		return plots.SaveComparisons(path, f.slice, f.comparisons...)
	}
	var charts []plots.Chart
	for _, trace := range f.curves {
		chart := fieldChart(trace)
		chart.XLabel, chart.YLabel = "cell", f.quantity
		charts = append(charts, chart)
	}
	return plots.Save(path, len(charts), charts...)
}
