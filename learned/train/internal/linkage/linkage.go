// Package linkage fits the law of a mechanism to the paths of its points: masses that rigid bars hold together,
// under forces that are linear in the places, the rates and the inputs. [dynamics.Linkage] has the equation.
//
// The bars are found from the poses alone. Levenberg–Marquardt then fits them again with the masses
// and the forces, by the simulation error over ever longer windows.
package linkage

import (
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/internal/words"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/sequence"
	"github.com/doppel/doppel/learned/train/internal/shooting"
)

// Name is the recipe's value of the key dynamics.
const Name = "linkage"

// FewestColumns is the fewest coordinates of points that a bar can hold, and leave any motion.
const FewestColumns = 2

const mostColumns = 6

// windows are the steps in those of each fit. Over the first, the error is nearly linear in the forces.
var windows = []int{6, 24, 96}

// Fit tries all the bars that it finds, and then fewer.
func Fit(j *recipe.Job, t *recipe.Table) (*recipe.Entry, error) {
	if n := len(t.Series.Outputs); n < FewestColumns || n > mostColumns {
		return nil, recipe.Unsuited(fmt.Sprintf("it takes %d to %d coordinates of points", FewestColumns, mostColumns))
	}
	j.Announce("fitting a linkage")
	series, ranking := steps(t.Series), recipe.NewSearch()
	bars := findBars(series)
	if bars == nil {
		return nil, recipe.Unsuited("no points keep their distance")
	}
	for count := len(bars); count > 0; count-- {
		f := fitted{Linkage: dynamics.NewLinkage(bars[:count], len(series.Outputs), len(series.Inputs), pace(series)), job: j, table: t}
		// The masses start equal in the outputs' own unit.
		for o, output := range series.Outputs {
			f.Root.Values[o*len(series.Outputs)+o] = float32(series.Outputs[0].Scale / output.Scale)
		}
		for i, length := range windows {
			f.length = length
			var err error
			if f, err = f.refit(series); err != nil {
				return nil, err
			}
			if f.lost {
				break
			}
			if i > 0 {
				entry := t.Enter(f.model(series))
				if !ranking.Add(entry) || !t.WithinReach(entry) {
					break
				}
			}
		}
	}
	return ranking.Result()
}

// steps is a series in steps that are short enough for RK4.
func steps(series *sequence.Series) *sequence.Series {
	if stride := (series.Stride + 1) / 2; stride > 1 {
		return series.Grid(stride)
	}
	return series
}

// pace is the typical change of all the outputs in a step.
func pace(series *sequence.Series) (typical float64) {
	places := series.Places(0, 1, 2000)
	for o := range series.Outputs {
		typical = math.Hypot(typical, floats.Norm(series.Change(places, o), 2))
	}
	return typical / math.Sqrt(float64(len(places)))
}

// fitted is a linkage, and how it followed windows of some length.
type fitted struct {
	dynamics.Linkage
	job    *recipe.Job
	table  *recipe.Table
	length int
	errors sequence.Errors
	// lost says that a window blew up.
	lost bool
}

// refit gives a copy whose simulation error on a series is least.
func (f fitted) refit(series *sequence.Series) (fitted, error) {
	const mostRows, mostSteps = 2000, 20
	n := len(series.Outputs)
	var bars []dynamics.Bar
	for range f.Bars {
		bars = append(bars, newBar(n))
	}
	weights := fit.Snapshot(f.Weights())
	f.Linkage = dynamics.NewLinkage(bars, n, len(series.Inputs), f.Pace)
	if err := fit.Restore(f.Weights(), weights); err != nil {
		return f, err
	}
	p := shooting.Problem{
		Step: f.Step, Output: func(_ *nets.Scope, state, _ *graph.Node) *graph.Node { return nets.Columns(state, 0, n) },
		Weights: f.Weights(), Substeps: 1, Series: series, Free: 2 * n, Earlier: f.errors,
	}
	p.Windows, p.Starts = series.LagWindows(1, f.length, mostRows, nil)
	for i, w := range p.Windows {
		for _, q := range w.Outputs {
			p.Starts[i] = append(p.Starts[i], (q[1]-q[0])/(w.Times[1]-w.Times[0])/f.Pace)
		}
	}
	result, err := p.Minimise(f.job.Context, mostSteps)
	f.errors, f.lost = result.Errors, math.IsInf(result.Loss, 1)
	return f, err
}

func (f fitted) model(series *sequence.Series) *recipe.Model {
	n := len(series.Outputs)
	drift := recipe.Same(max(f.errors.Drift(), slices.Min(f.errors.Noise)/10)/math.Sqrt(float64(f.length)), n)
	m := f.table.NewModel(Name, func(int) nets.Dynamics { return f.Linkage }, series.Unit, f.errors.Noise, drift)
	m.AddPart("rates", recipe.Same(1, n), recipe.Same(1, n), drift)
	m.Detail = words.Count(len(f.Bars), "bar")
	m.Header.MaxStep, m.Header.History = series.Unit, windows[1]*f.table.Rows(series.Unit)
	m.Refit = func(all *sequence.Series) *recipe.Model {
		all = steps(all)
		if again, err := f.refit(all); err == nil && !again.lost {
			return again.model(all)
		}
		return nil
	}
	return m
}
