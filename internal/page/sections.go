package page

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/doppel/doppel/learned/explain"
)

func (p Page) summary() section {
	s := section{Title: "In short", Sentences: []string{p.subject()}}
	say := func(format string, args ...any) { s.Sentences = append(s.Sentences, fmt.Sprintf(format, args...)) }
	if p.Lyapunov > 0 {
		say("It is chaotic, so it can forecast only a limited time ahead.")
	}
	if c := p.Cycle; c != nil {
		say("Left to itself it keeps up a steady swing at %s Hz, with a period of %s, in which %s moves by ±%s.", number(c.Frequency), seconds(1/c.Frequency), p.label(c.Of), digits(c.Amplitude, 3))
	}
	if p.Linear == nil || p.Lyapunov > 0 {
		return s
	}
	if p.Linear.Exact {
		say("It is linear, so what follows holds for motions of any size.")
	} else if p.Linear.Fitted {
		say("It is not linear. The modes and the linear model describe motions of the size that the data have.")
	} else {
		say("It is not linear. The modes, gains and linear model are for small motions about %s operating point.", map[explain.Stability]string{
			explain.Stable: "a stable", explain.Unstable: "an unstable", explain.Neutral: "a neutral"}[p.Equilibria[0].Stability])
	}
	byWeight := func(a, b explain.Mode) int { return cmp.Compare(a.Weight, b.Weight) }
	if all := slices.Concat(p.Modes, p.TimeConstants); len(all) > 0 && p.Cycle == nil {
		switch m := slices.MaxFunc(all, byWeight); {
		case m.Swings() && math.Abs(m.Damping) > 0.7:
			say("Its main motion hardly swings, and %s.", fate(m))
		case m.Swings():
			say("Its main motion is a swing at %s Hz, with a period of %s, which %s.", number(imag(m.Pole)/(2*math.Pi)), seconds(2*math.Pi/imag(m.Pole)), fate(m))
		default:
			say("Its main motion does not swing, and %s.", fate(m))
		}
	}
	return s
}

// fate says what becomes of a mode.
func fate(m explain.Mode) string {
	switch {
	case m.TimeConstant == nil || m.Damping < 0 && m.Damping > -0.002:
		return "neither grows nor dies away measurably"
	case *m.TimeConstant < 0:
		return "doubles every " + seconds(-math.Ln2**m.TimeConstant)
	}
	return "halves every " + seconds(math.Ln2**m.TimeConstant)
}

// subject says what the model is of, and what its quantities are.
func (p Page) subject() string {
	var columns, own, inputs []string
	for _, c := range p.Info.Outputs {
		columns = append(columns, c.Name)
	}
	for _, f := range p.Info.Fields {
		columns = append(columns, fmt.Sprintf("the field %s (%s cells)", f.Name, strings.ReplaceAll(strings.Trim(fmt.Sprint(f.Shape), "[]"), " ", "×")))
	}
	for _, q := range p.Quantities {
		if q.Code {
			own = append(own, q.Name)
		}
	}
	for _, c := range p.Info.Inputs {
		inputs = append(inputs, c.Name)
	}
	text := "This model forecasts " + list(columns)
	if p.Info.HasFrames() {
		text = "This model forecasts a video"
	}
	if len(inputs) > 0 {
		text += ", driven by " + list(inputs)
	}
	switch text += fmt.Sprintf(". Training gave it dynamics of the kind %q.", p.Info.Dynamics); {
	case p.Info.Keypoints > 0:
		text += fmt.Sprintf(" It follows %s: x0 and y0 say where point 0 is, in pixels from the left and from the top.", counted(p.Info.Keypoints, "point", "points"))
	case len(own) > 0:
		text += fmt.Sprintf(" It sums each moment up in a few numbers of its own, with no unit: %s.", list(own))
	}
	return text
}

func (p Page) cautions() section { return section{Title: "Read with care", Sentences: p.Notes} }

func (p Page) equations() section {
	const mostInALine = 8
	s, law := section{Title: "Equations"}, p.Law
	if law == nil {
		return s
	}
	if len(law.Equations) > 0 {
		s.Guide = "Training chose these terms and fitted their coefficients. A coefficient is likely to be within two standard errors of the " +
			"truth, if the terms are the right ones. One that is smaller than that may well be 0."
		s.Sentences = []string{"A prime marks a rate of change per second."}
		if law.Step > 0 {
			s.Sentences = []string{fmt.Sprintf("This is a map from one step k to the next, %s later.", seconds(law.Step))}
		}
		if p.Info.OutputLen != len(p.Info.Outputs) || p.Info.OutputLen != p.Info.Code {
			s.Sentences[0] += " z0, z1 … are the model's own coordinates for what it sees."
		}
	}
	if law.Network > 0 && len(law.Equations) > 0 {
		s.Sentences = append(s.Sentences, fmt.Sprintf("A network adds to these terms, and carries %s of the motion. It may stand in for a part of any term, which the errors leave out.", percent(law.Network)))
	} else if law.Network > 0 {
		s.Sentences = append(s.Sentences, fmt.Sprintf("The model is a simple one with a network added, which carries %s of the motion. It has no short equations.", percent(law.Network)))
	}
	terms := table{Head: []string{"in", "term", "coefficient", "standard error"}}
	for _, e := range law.Equations {
		left := e.Of
		if law.Step == 0 {
			left += "'"
		}
		if len(e.Terms) == 1 && e.Terms[0].Name == left {
			continue // it only names a hidden rate
		}
		if len(e.Terms) <= mostInALine && len(s.Formulas) < mostRows {
			s.Formulas = append(s.Formulas, left+" = "+sum(e.Terms))
		}
		for _, t := range e.Terms {
			terms.add(left, t.Name, digits(t.Value, 6), standardError(t.Estimate))
		}
	}
	walls := table{Head: []string{"bounces off", "at", "standard error", "share of speed kept", "standard error"}}
	for _, w := range law.Walls {
		side := "a floor of "
		if w.Ceiling {
			side = "a ceiling of "
		}
		walls.add(side+w.Of, digits(w.Place.Value, 6), standardError(w.Place), number(w.Restitution.Value), standardError(w.Restitution))
	}
	s.Tables = tables(terms, walls)
	return s
}

func sum(terms []explain.Term) string {
	text := ""
	for i, t := range terms {
		switch {
		case i == 0 && t.Value < 0:
			text += "-"
		case t.Value < 0:
			text += " - "
		case i > 0:
			text += " + "
		}
		if text += digits(math.Abs(t.Value), 6); t.Name == "1" || strings.HasPrefix(t.Name, "1/") {
			text += t.Name[1:]
		} else {
			text += " " + t.Name
		}
	}
	return cmp.Or(text, "0")
}

func standardError(e explain.Estimate) string {
	if e.Error == 0 {
		return "-"
	}
	return "± " + digits(e.Error, 2)
}

func (p Page) equilibria() section {
	const most, mostOfCode = 16, 3
	t := table{Head: []string{"", "stability", "seen in training"}}
	var names []string
	for i, q := range p.Quantities {
		if i < most && (!q.Code || i < mostOfCode) {
			names = append(names, q.Name)
		}
	}
	for _, c := range p.Info.Inputs {
		names = append(names, c.Name)
	}
	for _, name := range names {
		t.Head = append(t.Head, p.label(name))
	}
	for i, e := range p.Equilibria {
		row := []string{"also", string(e.Stability), map[bool]string{true: "yes", false: "no"}[e.Distance <= 1]}
		if i == 0 {
			row[0] = "operating point"
		}
		for _, name := range names {
			row = append(row, digits(e.Point[name], 5))
		}
		t.add(row...)
	}
	return section{Title: "Equilibria", Tables: tables(t), Guide: "These are the points near the data where the model stays still while its inputs are held. " +
		"After a small push it returns to a stable one, leaves an unstable one, and may do neither at a neutral one. " +
		"To choose the operating point, run doppel explain with --point NAME=VALUE."}
}

func (p Page) modes() section {
	s := section{Title: "Modes and time constants", Guide: "Any small motion about the operating point is a sum of these. " +
		"A damping ratio of 0 rings for ever, one of 1 does not swing at all, and a negative one grows. " +
		"The natural frequency is what a swing would have with no damping, which lengthens its period. " +
		"In one time constant a motion shrinks to 37%. The share says how much of the motion in the data is of that kind; shares overlap, and need not add up."}
	swings := table{Head: []string{"mode", "natural frequency", "damped period", "damping ratio", "share"}}
	for i, m := range p.Modes {
		swings.add(fmt.Sprint(i+1), digits(m.Frequency, 5)+" Hz", digits(2*math.Pi/imag(m.Pole), 5)+" s", digits(m.Damping, 3), percent(m.Share))
	}
	others := table{Head: []string{"mode", "time constant", "", "share"}}
	for i, m := range p.TimeConstants {
		constant, kind := "-", "holds or drifts"
		if m.TimeConstant != nil {
			constant, kind = seconds(math.Abs(*m.TimeConstant)), map[bool]string{true: "dies away", false: "grows"}[*m.TimeConstant > 0]
		}
		others.add(fmt.Sprint(len(p.Modes)+i+1), constant, kind, percent(m.Share))
	}
	if s.Tables = tables(swings, others); len(p.Faint) > 0 {
		s.Sentences = []string{fmt.Sprintf("The model has %s that the data hardly show, or show only as a side effect of others.", counted(len(p.Faint), "further mode", "further modes"))}
	}
	return s
}

func (p Page) amplitudes() section {
	s := section{Title: "Frequency and amplitude", Guide: "The model was let go from states of the data, with its inputs held, and its next swings were timed. " +
		"A frequency that falls with amplitude is a softening spring or a pendulum, and one that rises is a hardening spring. " +
		"Damping that falls with amplitude points to dry friction, and damping that rises to drag."}
	for _, b := range p.Backbones {
		t := table{Head: []string{"amplitude of " + p.label(b.Of), "natural frequency", "damping ratio"}}
		for _, swing := range b.Swings {
			t.add(digits(swing.Amplitude, 3), number(swing.Frequency)+" Hz", digits(swing.Damping, 2))
		}
		s.Tables = append(s.Tables, t)
	}
	return s
}

// slightest is the least effect of a path whose dead time means anything.
const slightest = 0.01

func (p Page) gains() section {
	t := table{Head: []string{"input", "output", "steady gain", "dead time", "first 5% by"}}
	for _, path := range p.Paths {
		gain, wait, onset := "accelerates", seconds(path.DeadTime), seconds(path.Onset)
		if path.Gain != nil {
			gain = number(*path.Gain)
		} else if path.Ramp != 0 {
			gain = "ramps by " + number(path.Ramp) + " a second"
		}
		if path.Effect < slightest {
			wait, onset = "-", "-"
		}
		t.add(p.label(path.Input), p.label(path.Output), gain, wait, onset)
	}
	return section{Title: "Gains and dead times", Tables: tables(t), Guide: "Raise an input a little and hold it. The dead time passes before the output answers at all, and the last column is when it has made 5% of its answer. " +
		"The steady gain is how far the output has moved in the end, for each unit of the input."}
}

func (p Page) linear() section {
	const mostShown = 8
	s, l := section{Title: "Linear model"}, p.Linear
	if l == nil {
		return s
	}
	s.Guide = "This is the form that tools for control design take. The files linear.mat, linear.npz and linear.json beside this page hold it in full, " +
		"for MATLAB, python-control or your own code."
	s.Formulas = []string{"x' = A x + B u,  y = C x + D u"}
	if len(l.Inputs) == 0 {
		s.Formulas[0] = "x' = A x,  y = C x"
	}
	text := fmt.Sprintf("It has %s, and all its variables are changes from the operating point.", counted(len(l.States), "state", "states"))
	if l.Reach > 0 && !l.Exact {
		text += fmt.Sprintf(" It is within a tenth of the model for motions up to about %s of those in the data.", percent(l.Reach))
	}
	s.Sentences = []string{text}
	if len(l.States) > mostShown || len(l.Inputs) > mostShown || len(l.Outputs) > 2*mostShown {
		s.Sentences = append(s.Sentences, "Its matrices are too large to show here: see --json, or the files that -o writes.")
		return s
	}
	if slices.ContainsFunc(slices.Concat(l.D...), func(d float64) bool { return d != 0 }) {
		s.Sentences = append(s.Sentences, "A state that is named for an output is that output less its part in D u.")
	}
	inputs := slices.Clone(l.Inputs)
	for j, delay := range l.Delay {
		if delay > 0 {
			inputs[j] += fmt.Sprintf(", %s late", seconds(delay))
		}
	}
	matrix := func(name string, rows, columns []string, values [][]float64) (t table) {
		t.Head = append([]string{name}, columns...)
		for i := 0; i < len(rows) && len(columns) > 0; i++ {
			cells := []string{rows[i]}
			for _, v := range values[i] {
				cells = append(cells, digits(v, 5))
			}
			t.add(cells...)
		}
		return t
	}
	s.Tables = tables(matrix("A", l.States, l.States, l.A), matrix("B", l.States, inputs, l.B), matrix("C", l.Outputs, l.States, l.C), matrix("D", l.Outputs, inputs, l.D))
	return s
}

func (p Page) residuals() section {
	t := table{Head: []string{"error of", "input", "greatest correlation", "rows later", "greatest by chance", ""}}
	for _, r := range p.Residuals {
		greatest, lag := float32(0), 0
		for k, c := range r.Correlations {
			if c*c > greatest*greatest {
				greatest, lag = c, k
			}
		}
		// Among dozens of lags, one often passes what a single one does once in a hundred times.
		const allowance = 1.4
		finding, chance := "nothing is left", min(1, allowance*float64(r.Chance))
		if math.Abs(float64(greatest)) > chance {
			finding = "some effect is missed"
		}
		t.add(r.Output, r.Input, fmt.Sprintf("%.2f", greatest), fmt.Sprint(lag), fmt.Sprintf("± %.2f", chance), finding)
	}
	return section{Title: "Residuals and inputs", Tables: tables(t), Guide: "A residual is the error of a forecast of one row, on the rows held out in training. " +
		"If the model has all that an input does, its residuals have nothing to do with that input, and nearly all of the curve stays between the dashed lines of chance. " +
		"This says whether something is missed, and not how much: even tiny errors can be correlated."}
}
