package page

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/internal/plots"
	"github.com/doppel/doppel/learned/explain"
)

// mostPaths is how many pairs of an input and an output are drawn.
const mostPaths = 6

var pale = color.Gray{Y: 0xb4}

func (p Page) portraits() section {
	s := section{Title: "Phase portrait", Guide: "Each point is one moment of the system. The curves are runs of the model with its inputs held: " +
		"a spiral inwards is a swing that dies away, and a loop is one that goes on. Trust the model where it has grey points from its training data."}
	for _, portrait := range p.Portraits {
		axis := func(q explain.Quantity) string {
			if q.Unit == "px" && q.Name[0] == 'y' && p.Info.HasFrames() {
				return q.Name + " (px from the top)"
			} else if q.Unit == "/s" {
				return q.Name + " (per second)"
			} else if p.unit(q.Name) == "" && q.Unit != "" {
				return fmt.Sprintf("%s (%s)", q.Name, q.Unit)
			}
			return p.label(q.Name)
		}
		c := plots.Chart{XLabel: axis(portrait.X), YLabel: axis(portrait.Y)}
		if len(portrait.Data.X) > 0 {
			c.Series = append(c.Series, plots.Series{Name: "training data", X: portrait.Data.X, Y: portrait.Data.Y, Style: plots.Points, Colour: pale})
		}
		for i, run := range portrait.Runs {
			series := plots.Series{Name: fmt.Sprint("run ", i+1), X: run.X, Y: run.Y, Colour: plots.Colour(i)}
			if leaps(run.X) {
				series.Style = plots.Points
			}
			c.Series = append(c.Series, series)
		}
		if rests := portrait.Equilibria; len(rests.X) > 0 {
			c.Series = append(c.Series, plots.Series{Name: "equilibrium", X: rests.X, Y: rests.Y, Style: plots.Crosses, Colour: plots.Ink})
		}
		s.Figures = append(s.Figures, figure{chart: c})
	}
	return s
}

// leaps reports whether a run moves by much of its range in each step, so that lines would hide its points.
func leaps(values []float64) bool {
	values = slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	return len(values) > 1 && floats.Distance(values[1:], values[:len(values)-1], 1)/float64(len(values)) > (slices.Max(values)-slices.Min(values))/4
}

func (p Page) poles() []figure {
	listed := slices.Concat(p.Modes, p.TimeConstants)
	if len(listed) == 0 {
		return nil
	}
	c := plots.Chart{Title: "Poles", XLabel: "real part: rate of growth (1/s)", YLabel: "imaginary part (rad/s)"}
	reach := 0.0
	for _, m := range listed {
		reach = max(reach, cmplx.Abs(m.Pole))
	}
	reach = cmp.Or(reach, 1)
	top, left, right := 0.0, 0.0, 0.0
	add := func(name string, modes []explain.Mode, colour color.Color) {
		series := plots.Series{Name: name, Style: plots.Crosses, Colour: colour}
		for _, m := range modes {
			if x, y := real(m.Pole), imag(m.Pole); cmplx.Abs(m.Pole) <= 3*reach {
				series.X, series.Y = append(series.X, x, x), append(series.Y, y, -y)
				top, left, right = max(top, y), min(left, x), max(right, x)
			}
		}
		if len(series.X) > 0 {
			c.Series = append(c.Series, series)
		}
	}
	add("listed", listed, plots.Colour(0))
	add("further", p.Faint, pale)
	top, margin := 1.15*cmp.Or(top, reach), 0.1*cmp.Or(right-left, reach)
	c.Series = append(c.Series, plots.Series{X: []float64{0, 0, math.NaN(), left - margin, right + margin}, Y: []float64{-top, top, 0, 0, 0}, Style: plots.Dashed, Colour: plots.Ink})
	return []figure{{chart: c, Caption: "Each mode is a pole, or a pair if it swings. Poles to the left of 0 die away, and those further from the middle line swing faster."}}
}

func (p Page) backbones() (figures []figure) {
	for _, b := range p.Backbones {
		var x, frequencies, dampings []float64
		for _, swing := range b.Swings {
			x, frequencies, dampings = append(x, swing.Amplitude), append(frequencies, swing.Frequency), append(dampings, swing.Damping)
		}
		chart := func(label string, y []float64, span float64) figure {
			// The range is at least the span, so that a slight change looks slight.
			frame := plots.Series{X: []float64{0, 0}, Y: []float64{y[0] - span, y[0] + span}, Colour: color.Transparent}
			return figure{chart: plots.Chart{XLabel: "amplitude of " + p.label(b.Of), YLabel: label, Series: []plots.Series{{X: x, Y: y}, {X: x, Y: y, Style: plots.Points, Colour: plots.Colour(0)}, frame}}}
		}
		if len(x) > 1 {
			figures = append(figures, chart("natural frequency (Hz)", frequencies, frequencies[0]/50), chart("damping ratio", dampings, math.Abs(dampings[0])/5))
		}
	}
	return figures
}

// strongest is the paths that are drawn, in their own order.
func (p Page) strongest() []explain.Path {
	if p.Linear == nil {
		return nil
	}
	byEffect := slices.SortedStableFunc(slices.Values(p.Paths), func(a, b explain.Path) int { return cmp.Compare(b.Effect, a.Effect) })
	byEffect = byEffect[:min(len(byEffect), mostPaths)]
	return slices.DeleteFunc(slices.Clone(p.Paths), func(path explain.Path) bool { return path.Effect < slightest || !slices.Contains(byEffect, path) })
}

func (p Page) fewerPaths(drawn int) []string {
	if drawn < mostPaths || len(p.Paths) == drawn {
		return nil
	}
	return []string{fmt.Sprintf("These are the %d strongest of the %d paths from an input to an output.", drawn, len(p.Paths))}
}

// duration is the seconds in which a step response shows what it does.
func (p Page) duration() float64 {
	const settled, grown, mostPeriods, fewestRows, forIntegrator = 5, 3, 20, 10, 100
	longest, limit := fewestRows*p.Info.Interval, math.Inf(1)
	for _, m := range slices.Concat(p.Modes, p.TimeConstants) {
		own := forIntegrator * p.Info.Interval
		if m.Swings() {
			own = mostPeriods / m.Frequency
		}
		switch t := m.TimeConstant; {
		case t != nil && *t < 0:
			limit = min(limit, -grown**t)
		case t != nil && (!m.Swings() || settled**t < own):
			own = settled * *t
		}
		longest = max(longest, own)
	}
	return min(longest, limit) + slices.Max(p.Linear.Delay)
}

func (p Page) stepResponses() section {
	const points = 1500
	s := section{Title: "Step response", Guide: "At time 0 an input rises by one unit, and stays there. The curve is the change of an output from the operating point, by the linear model."}
	for _, path := range p.strongest() {
		dt := p.duration() / points
		y := p.Linear.StepResponse(path.Input, dt, points+1)[slices.Index(p.Linear.Outputs, path.Output)]
		x := floats.Span(make([]float64, points+1), 0, points*dt)
		s.Figures = append(s.Figures, figure{chart: plots.Chart{
			Title: path.Input + " → " + path.Output, XLabel: "time (s)", YLabel: "change of " + p.label(path.Output),
			Series: []plots.Series{{X: append([]float64{0}, x...), Y: append([]float64{0}, y...)}},
		}})
	}
	s.Sentences = p.fewerPaths(len(s.Figures))
	return s
}

func (p Page) frequencyResponses() section {
	const points, mostLag = 400, -720
	s := section{Title: "Frequency response (Bode)", Guide: "Shake an input as a sine, and the output follows as a sine. The gain is the ratio of their sizes, " +
		"and peaks at a resonance. The phase is how far the output leads, so a negative one lags. The curves end at half the rate of the recording."}
	highest := 0.5 / p.Info.Interval
	lowest, frequencies := highest/100, []float64{}
	for _, m := range slices.Concat(p.Modes, p.TimeConstants) {
		if m.Frequency > 0 && m.Frequency < highest {
			lowest, frequencies = min(lowest, m.Frequency/10), append(frequencies, m.Frequency)
		}
	}
	frequencies = append(frequencies, floats.LogSpan(make([]float64, points), lowest, highest)...)
	slices.Sort(frequencies)
	for _, path := range p.strongest() {
		var gains, phases []float64
		for k, h := range p.Linear.FrequencyResponse(path.Input, frequencies)[slices.Index(p.Linear.Outputs, path.Output)] {
			phase := cmplx.Phase(h) * 180 / math.Pi
			if k > 0 {
				phase = phases[k-1] + math.Remainder(phase-phases[k-1], 360)
			}
			gains, phases = append(gains, cmplx.Abs(h)), append(phases, phase)
		}
		// A dead time's lag grows without end, and would flatten the rest of the curve.
		if end := slices.IndexFunc(phases, func(phase float64) bool { return phase < mostLag }); end > 0 && path.DeadTime > 0 {
			phases = phases[:end]
		}
		chart := plots.Chart{Title: path.Input + " → " + path.Output, XLabel: "frequency (Hz)", LogX: true}
		gain, phase := chart, chart
		gain.YLabel, gain.LogY, gain.Series = "gain", true, []plots.Series{{X: frequencies, Y: gains}}
		phase.YLabel, phase.Series = "phase (degrees)", []plots.Series{{X: frequencies, Y: phases}}
		s.Figures = append(s.Figures, figure{chart: gain}, figure{chart: phase})
	}
	s.Sentences = p.fewerPaths(len(s.Figures) / 2)
	return s
}

func (p Page) correlations() (figures []figure) {
	for _, r := range p.Residuals[:min(len(p.Residuals), mostPaths)] {
		var lags, values []float64
		for lag, c := range r.Correlations {
			lags, values = append(lags, float64(lag)*p.Info.Interval), append(values, float64(c))
		}
		end, chance := float64(len(lags)-1)*p.Info.Interval, float64(r.Chance)
		figures = append(figures, figure{chart: plots.Chart{
			Title: fmt.Sprintf("The error of %s, and %s", r.Output, r.Input), XLabel: "time from the input to the error (s)", YLabel: "correlation",
			Series: []plots.Series{
				{X: lags, Y: values},
				{X: []float64{0, end, math.NaN(), 0, end}, Y: []float64{chance, chance, 0, -chance, -chance}, Style: plots.Dashed, Colour: plots.Ink},
				{X: []float64{0, 0}, Y: []float64{-2 * chance, 2 * chance}, Colour: color.Transparent},
			},
		}})
	}
	return figures
}
