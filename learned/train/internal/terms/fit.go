package terms

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/doppel/doppel/internal/words"
	"github.com/doppel/doppel/learned/internal/account"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/nets/dynamics"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/sequence"
	"github.com/doppel/doppel/learned/train/internal/shooting"
)

// states is a series with a column for each coordinate of a flow's state. A rate has gaps beside
// the walls, where an impact that is a little early or late would count as a large error.
func (c candidate) states(series *sequence.Series) *sequence.Series {
	if series = withRates(series, c.hidden, c.points()); c.constant != nil {
		series = c.constant.added(series)
	}
	for _, w := range c.walls {
		series = w.apart(series)
	}
	return series
}

// links are those that the candidate's sum must obey.
func (c candidate) links() []link {
	links := c.hidden
	for _, w := range c.walls {
		if !w.hidden {
			links = append(links, w.link)
		}
	}
	return links
}

// narx is the sum as a map.
func (c candidate) narx(series *sequence.Series) dynamics.NARX {
	return dynamics.NARX{Code: len(series.Outputs), Inputs: len(series.Inputs), Lags: max(1, c.lags), Next: c.sum, Direct: c.direct}
}

// motion is the candidate's dynamics. An implicit step is taken in one part.
func (c candidate) motion(series *sequence.Series) nets.Dynamics {
	f := flow{c.sum, series.Turns()}
	var d nets.Dynamics = f
	switch {
	case c.lags > 0:
		return c.narx(series)
	case c.walls != nil:
		d = boxed{f, c.walls}
	case c.pace != nil:
		return implicit{f, []float64{1}}
	}
	if c.hidden != nil {
		return secondOrder{d, c.sum, c.hidden, f.turns}
	}
	return d
}

// problem is the simulation of about so many rows by a copy of the candidate, whose weights it may change.
func (c candidate) problem(whole *sequence.Series, rows int) (candidate, shooting.Problem) {
	const leastSlip, mostSlip = 0.002, 0.2
	series := at(whole, c)
	c.sum, c.direct, c.walls = c.clone(), c.direct.Clone(), slices.Clone(c.walls)
	for i, w := range c.walls {
		c.walls[i] = w.clone()
	}
	c.slip = min(max(c.friction()/float64(max(c.substeps, c.points())), leastSlip), mostSlip)
	motion, lags := c.motion(series), max(1, c.lags)
	p := shooting.Problem{
		Step: motion.Step, Output: c.narx(series).Output, Weights: motion.Weights(),
		Substeps: c.substeps, Series: series, Free: lags * c.outputs, Earlier: c.errors,
	}
	p.Windows, p.Starts = c.states(series).LagWindows(lags, c.length*c.points(), rows, c.direct)
	for i := range p.Windows {
		// Hidden coordinates only give the starts.
		if p.Windows[i].Outputs = p.Windows[i].Outputs[:len(series.Outputs)]; c.pace != nil {
			p.Windows[i], p.Substeps = c.pace.divided(p.Windows[i], c.substeps), 0
		}
	}
	return c, p
}

// fit minimises a candidate's simulation error, and gives its model, or nil if it blows up.
func (s *search) fit(c candidate, whole *sequence.Series, e effort) (*recipe.Model, candidate) {
	c, p := c.problem(whole, e.rows)
	series, lags := p.Series, max(1, c.lags)
	result, err := p.Minimise(s.job.Context, e.steps)
	if err != nil || math.IsInf(result.Loss, 1) {
		s.err = cmp.Or(s.err, err)
		return nil, c
	}
	c.errors = result.Errors
	for _, w := range c.walls {
		w.makePassive()
	}

	var m *recipe.Model
	if c.lags == 0 {
		m = s.flowModel(c, series)
	} else {
		m = s.table.NewNARX(Name, series, c.narx(series), result.Noise)
		m.Detail = fmt.Sprintf("a map of %s on %s", words.Count(len(c.summands), "term"), words.Count(lags, "lag"))
	}
	// A correction that is added to each step would push through a wall, and needs even steps.
	if c.walls == nil && c.pace == nil && c.outputs == len(series.Outputs) {
		m.Cores = func() []recipe.Core { return []recipe.Core{c.core(whole)} }
	}
	m.Describe = func() *account.Law { return c.writer(series).Law(p.Weights, p.Covariance(result.Errors)) }
	m.Refit = func(all *sequence.Series) *recipe.Model {
		refitted, _ := s.fit(c, all, thorough)
		return refitted
	}
	return m, c
}

// flowModel is the model of a flow that has been fitted.
func (s *search) flowModel(c candidate, series *sequence.Series) *recipe.Model {
	motion, step := c.motion(series), 1/float64(c.substeps)
	detail := "a flow of " + words.Count(len(c.summands), "term")
	if c.hidden != nil {
		detail = "a second-order flow of " + words.Count(len(c.summands)-len(c.hidden), "term")
	}
	if c.constant != nil {
		detail += ", with a hidden constant"
	}
	// The slip was set for the steps of the fit, unless it is at one of its bounds.
	step = min(step, max(1.5*c.slip/c.friction(), 1/float64(max(c.substeps, c.points()))))
	if c.pace != nil {
		step *= c.pace.longest
		motion, detail = implicit{flow{c.sum, series.Turns()}, c.pace.shares(step)}, detail+", in implicit steps"
	} else if c.walls != nil {
		count := 0
		for _, w := range c.walls {
			count += len(w.sides)
		}
		detail += ", with " + words.Count(count, "wall")
	}
	// The model's part of the error builds up over a window.
	noise := c.errors.Noise
	drift := max(c.errors.Drift(), slices.Min(noise)/10) / math.Sqrt(float64(c.length))
	m := s.table.NewModel(Name, func(int) nets.Dynamics { return motion }, series.Unit, noise, recipe.Same(drift, len(noise)))
	// Two rows may be noisy or have an impact between them, so the rates that they give are only a guess.
	m.AddPart("rates", recipe.Same(1, len(c.hidden)), recipe.Same(1, len(c.hidden)), recipe.Same(drift, len(c.hidden)))
	m.Detail, m.Header.MaxStep, m.Header.History = detail, step*series.Unit, 2*shortWindow*c.stride
	if c.constant != nil {
		m.AddPart("constants", []float64{1}, []float64{1}, []float64{drift})
		m.Header.History *= 4
	}
	// A short step cannot be told from longer ones, which may hold an impact or a whole fast transient.
	m.Header.Clocked = c.walls != nil || c.pace != nil
	return m
}

// core is the candidate as a start for gradient descent.
func (c candidate) core(whole *sequence.Series) recipe.Core {
	c.grain = 0
	series := at(whole, c)
	motion := c.motion(series)
	core := shooting.LagCore(series, c.stride, c.narx(series), motion.Weights())
	core.Write = c.writer(series)
	if c.lags == 0 {
		core.Step = func(s *nets.Scope, y, input *graph.Node) *graph.Node {
			for range c.substeps {
				y = motion.Step(s, y, s.Row([]float32{1 / float32(c.substeps)}), input)
			}
			return y
		}
	}
	return core
}
