package score

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/doppel/doppel/learned/dataset"
)

// Cause is the likely reason for which a model failed.
type Cause string

const (
	UnnamedInput      Cause = "unnamed_input"       // an output looks like an input
	NothingToForecast Cause = "nothing_to_forecast" // the data are noise, or a random walk, or do not move
	TooLittleData     Cause = "too_little_data"
	ConstantInput     Cause = "constant_input" // an input never varied
	Unknown           Cause = "unknown"
)

// fewRows is the number under which any failure is put down to too little data.
const fewRows = 100

// explain completes a verdict from the findings on recordings.
func (j *judge) explain(v *Verdict, f findings, recordings dataset.Set) {
	for c, e := range inputExtents(recordings) {
		if name := j.info.Inputs[c].Name; e.width() == 0 {
			v.ConstantInputs = append(v.ConstantInputs, name)
			v.Warnings = append(v.Warnings, fmt.Sprintf(
				"the input %q was always %.6g, so its effect cannot be learned, and the model holds only at that level: record runs in which it varies", name, e.low+0)) // adding 0 turns −0 into 0
		}
	}
	// A model that was fitted to every row may have them by heart, so the data are asked too.
	noise := j.isTable() && !j.driven && isNoise(j.recordings, j.turns)
	needsInput := false
	for part, g := range f.grades {
		if !j.isTable() || g == still {
			continue
		}
		name := j.info.Outputs[part].Name
		if g == unlearned || noise {
			v.Unlearned = append(v.Unlearned, name)
		}
		if (g != followed || isStepped(j.recordings, part)) && looksLikeInput(j.recordings, j.turns, part) {
			v.LikelyInputs = append(v.LikelyInputs, name)
			needsInput = needsInput || g == unlearned
		}
	}

	v.Fault = f.fault
	learnedAny := f.has(followed) || f.has(losesPhase)
	switch {
	case v.Fault != "":
	case !learnedAny && f.overfitted:
		v.Fault = "on held-out data the model is no better than the mean"
	case !learnedAny:
		v.Fault = "the model is no better than the mean or the frozen " + j.rowNoun() + ", beyond chance"
	case noise:
		v.Fault = "the model only repeats the rows that it was fitted to"
	case needsInput:
		v.Fault = "the model did not learn " + quoted(v.Unlearned)
	}
	if v.Passed = v.Fault == ""; v.Passed {
		j.warn(v, f)
	} else {
		v.Cause, v.Advice = j.diagnose(v, f, noise, recordings.Len())
	}
}

func (j *judge) rowNoun() string {
	if j.info.HasFrames() {
		return "frame"
	}
	return "row"
}

// warn gives the limits of a model that passed.
func (j *judge) warn(v *Verdict, f findings) {
	if len(v.Unlearned) > 0 {
		v.Warnings = append(v.Warnings, fmt.Sprintf(
			"the model did not learn %s, where it is no better than the mean or the frozen row: ignore that in forecasts, or leave it out with --outputs", quoted(v.Unlearned)))
	}
	if len(v.LikelyInputs) > 0 {
		v.Warnings = append(v.Warnings, j.inputAdvice(v.LikelyInputs))
	}
	var lost []string
	horizon := math.Inf(1)
	for part, g := range f.grades {
		if g == losesPhase {
			lost, horizon = append(lost, j.name(part)), min(horizon, f.skills[part].lastWin)
		}
	}
	if len(lost) > 0 {
		v.Horizon = horizon
		v.Warnings = append(v.Warnings, fmt.Sprintf(
			"forecasts of %s lose phase before a recording ends: they beat the mean and the frozen %s for about %.2g s", strings.Join(lost, ", "), j.rowNoun(), horizon))
	}
}

func (j *judge) diagnose(v *Verdict, f findings, noise bool, rows int) (Cause, string) {
	const more = "record more runs, from different starts"
	switch {
	case len(v.LikelyInputs) > 0:
		return UnnamedInput, j.inputAdvice(v.LikelyInputs)
	case !slices.ContainsFunc(f.grades, func(g grade) bool { return g != still }):
		return NothingToForecast, "nothing moves in the recordings, so there is nothing to forecast: record the system while it moves"
	case noise:
		return NothingToForecast, "there is nothing to forecast: as in noise or a random walk, no row says more of the next than the mean or its own value does; " +
			"log what drives the system and name it with --inputs, or log faster"
	case rows < max(fewRows, 4*j.history):
		return TooLittleData, fmt.Sprintf("%d %ss are likely too little data: %s", rows, j.rowNoun(), more)
	case f.flicker && !f.has(followed) && !f.has(losesPhase):
		return NothingToForecast, "there is nothing to forecast: the frames change at random, as a flame's flicker does, and never repeat; " +
			"film something whose past tells its future, or log what drives it and name that with --inputs"
	case f.overfitted:
		return TooLittleData, "it fits only the runs that it was trained on, so there is likely too little data: " + more
	case len(v.ConstantInputs) > 0 && !j.driven:
		return ConstantInput, fmt.Sprintf("the input %s never varied, so nothing shows how the system answers it: record runs in which it varies", quoted(v.ConstantInputs))
	case f.has(followed) || f.has(losesPhase):
		return TooLittleData, "short forecasts are good, so there is likely too little data where the long ones go: record longer runs, and some that start farther out"
	}
	return Unknown, "something that drives the system may be in no column, or the data may be too few: log it and name it with --inputs, or " + more
}

// inputAdvice gives the flag that makes inputs of these outputs too.
func (j *judge) inputAdvice(likely []string) string {
	var names []string
	drivers, _ := dataset.SplitInputs(j.info.Inputs)
	for _, column := range drivers {
		names = append(names, column.Name)
	}
	names = append(names, likely...)
	for i, name := range names {
		names[i] = strings.ReplaceAll(name, ",", `\,`)
	}
	subject := " looks like an input, since it drives other columns and none drives it"
	if len(likely) > 1 {
		subject = " look like inputs, since they drive other columns and none drives them"
	}
	return quoted(likely) + subject + ": train with --inputs " + shellWord(strings.Join(names, ","))
}

var plainWord = regexp.MustCompile(`^\w[\w,.-]*$`)

// shellWord is text as one word that a shell leaves as it is.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// inputExtents has each input's over set, without the parameters, which drive nothing.
func inputExtents(set dataset.Set) []extent {
	all := noExtents(len(set.Inputs))
	for _, run := range set.Runs {
		for i, v := range run.Inputs.Values {
			all[i%len(all)].include(v)
		}
	}
	drivers, _ := dataset.SplitInputs(set.Inputs)
	return all[:len(drivers)]
}
