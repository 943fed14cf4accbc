package score

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

// Verdict says whether a model is of use, and if not, why and what to do.
type Verdict struct {
	Passed bool `json:"passed"`
	// Fault says in words what the model does wrong, and Advice the likely Cause and the next step.
	Fault  string `json:"fault,omitempty"`
	Cause  Cause  `json:"cause,omitempty"`
	Advice string `json:"advice,omitempty"`

	// Unlearned names the columns that are forecast no better than by the trivial baselines.
	Unlearned []string `json:"unlearned,omitempty"`
	// LikelyInputs names the outputs that look like inputs, and ConstantInputs the inputs that never varied.
	LikelyInputs   []string `json:"likely_inputs,omitempty"`
	ConstantInputs []string `json:"constant_inputs,omitempty"`
	// Horizon is set where forecasts lose phase: it is the seconds for which they are known to beat the baselines.
	Horizon float64 `json:"horizon,omitzero"`
	// Warnings put in words what a user of the model should know.
	Warnings []string `json:"warnings,omitempty"`
}

// Evidence is what a model is judged on.
type Evidence struct {
	// Recordings are whole, as a user would run the model on them. It may have been trained on all their rows.
	Recordings dataset.Set
	// HeldOut is the data that it was not fitted to. It is empty if that is true of all the Recordings.
	HeldOut dataset.Set
	// BeforeRefit, if the model's last fit took in HeldOut after all, is the model before that fit. It
	// stands in for the model on those data.
	BeforeRefit *learned.Model
	// Report has the scores on held-out data.
	Report *Report
}

// judge is what the steps of a verdict share.
type judge struct {
	*evaluation
	recordings dataset.Set
	// budget is the rows that one pass over them may forecast.
	budget int
	// driven says that some input varies.
	driven bool
	// turns is one turn for each column that is an angle, and 0 for others. A whole turn that a
	// forecast gains is lost phase, and no blow-up. mean is the mean row, taken the short way round.
	turns, mean []float64
	// known is each part's extent in the recordings.
	known []extent
}

// Judge decides whether model beats the mean and the frozen row on whole recordings, by more than
// chance, and stays in range when it runs for much longer. docs/scores.md gives the rules.
func Judge(ctx context.Context, model *learned.Model, evidence Evidence) (*Verdict, error) {
	report, v := evidence.Report, new(Verdict)
	if report.Kind == Reconstruction {
		if v.Passed = float64(report.Model.MSE)-report.Noise < weakShare*(float64(report.Mean.MSE)-report.Noise); !v.Passed {
			v.Fault, v.Cause = "on held-out data the model is no better than the mean", Unknown
			v.Advice = "the code may be too small for these data: raise model.latent, or choose another manifold"
		}
		return v, nil
	}
	sets, err := dataset.Split{Train: evidence.Recordings, Validation: evidence.HeldOut}.Mapped(func(set dataset.Set) (dataset.Set, error) { return model.Reduce(ctx, set) })
	if err != nil {
		return nil, err
	}
	evidence.Recordings, evidence.HeldOut = sets.Train, sets.Validation
	j, err := newJudge(model, evidence.Recordings, report.History)
	if err != nil {
		return nil, err
	}
	f, err := j.examine(ctx, evidence)
	if err != nil {
		return nil, err
	}
	j.explain(v, f, evidence.Recordings)
	return v, nil
}

func newJudge(model *learned.Model, recordings dataset.Set, history int) (*judge, error) {
	e, err := newEvaluation(model, recordings, Options{History: history})
	if err != nil {
		return nil, err
	}
	const mostRuns, mostRows, mostFrames, fewestFrames, mostPixels = 128, 200_000, 1500, 500, 100_000_000
	e.linear = nil
	j := &judge{evaluation: e, budget: min(mostRows, affordable(recordings))}
	if e.info.HasFrames() {
		size := recordings.Runs[0].Frames.Size()
		j.budget = min(j.budget, mostFrames, max(fewestFrames, mostPixels/(size.X*size.Y)))
	}
	j.recordings = leading(recordings, min(j.budget, max(1, mostRuns*recordings.Len()/len(recordings.Runs))))
	j.driven = slices.ContainsFunc(inputExtents(recordings), func(e extent) bool { return e.width() > 0 })
	if e.info.HasFrames() {
		return j, nil
	}
	for _, column := range e.info.Outputs {
		j.turns = append(j.turns, column.Period)
	}
	var tables []dataset.Table
	for _, run := range recordings.Runs {
		tables = append(tables, run.Outputs)
	}
	j.mean, j.known = meanRow(recordings.Runs, j.turns), j.extents(tables...)
	return j, nil
}

// isConstant reports whether a part has one value in all the recordings, so that there is nothing to judge.
func (j *judge) isConstant(part int) bool {
	known := j.known[part]
	return !(known.width() > rounding*math.Abs(known.high))
}

// goesRound reports whether a part is an angle that the recordings take through over half a turn.
func (j *judge) goesRound(part int) bool {
	return j.isTable() && j.turns[part] > 0 && j.known[part].width() > j.turns[part]/2
}

// grade is how well a part is forecast.
type grade int

const (
	unlearned  grade = iota
	losesPhase       // from restarts only
	followed         // through whole recordings
	still            // it does not move
)

// findings are what the trials came to.
type findings struct {
	skills []skill
	grades []grade
	// fault is what is wrong with the model beside its grades, if anything.
	fault string
	// overfitted says that the fault shows only on held-out data.
	overfitted bool
	// flicker says that the frames seem to change at random.
	flicker bool
}

func (f findings) has(g grade) bool { return slices.Contains(f.grades, g) }

func (j *judge) examine(ctx context.Context, evidence Evidence) (f findings, err error) {
	whole, err := j.try(ctx, j.recordings.Runs)
	if err != nil {
		return f, err
	}
	if len(whole) == 0 {
		return f, fmt.Errorf("the recordings %w: none is longer than the history of %d that a forecast starts from", ErrNoForecast, j.history)
	}
	if j.info.HasFrames() {
		var codes []dataset.Table
		for _, t := range whole {
			codes = append(codes, t.truth)
		}
		j.known, f.flicker = j.extents(codes...), flickers(codes)
	}
	if f.skills, err = j.skills(ctx, whole); err != nil {
		return f, err
	}
	oneWay := make([]bool, j.parts())
	for part, s := range f.skills {
		oneWay[part] = j.isOneWay(whole, part)
		g := unlearned
		switch {
		case j.isConstant(part) || s.isStill():
			g = still
		case s.isFollowed():
			g = followed
		case s.lastWin > 0 && !oneWay[part]:
			g = losesPhase
		}
		f.grades = append(f.grades, g)
	}

	if stopped := evidence.Report.Stopped; len(stopped) > 0 {
		f.fault = stopped[0].String()
	} else {
		f.fault = j.faultOnWhole(whole, f)
	}
	if f.fault != "" || !f.has(followed) && !f.has(losesPhase) {
		return f, nil
	}
	r, err := j.longRun(ctx, j.course(whole))
	if err != nil {
		return f, err
	}
	if r != nil {
		f.fault = "in a run longer than the recordings, " + j.describe(r)
		return f, nil
	}
	unseen := *j
	if evidence.BeforeRefit != nil {
		if unseen.evaluation, err = newEvaluation(evidence.BeforeRefit, evidence.HeldOut, Options{History: j.history}); err != nil {
			return f, err
		}
		unseen.linear = nil
	}
	holds, err := unseen.holdsUp(ctx, leading(evidence.HeldOut, j.budget), f.skills, oneWay)
	for part := range holds {
		if !holds[part] && f.grades[part] != still && f.grades[part] != unlearned {
			f.grades[part], f.overfitted = unlearned, true
		}
	}
	j.gradePositions(f, oneWay)
	return f, err
}

// gradePositions counts as learned a position whose rate is. A pendulum that is mostly held upright leaves
// the frozen row valid for longer than its motion can be followed, so the position has no hard horizon to win at.
func (j *judge) gradePositions(f findings, oneWay []bool) {
	if !j.isTable() {
		return
	}
	for rate, column := range j.info.Outputs {
		position := slices.IndexFunc(j.info.Outputs, func(c dataset.Column) bool { return c.Name == column.RateOf })
		if position >= 0 && f.grades[position] == unlearned && f.grades[rate] == losesPhase && f.skills[position].pastFrozen && !oneWay[position] {
			f.grades[position], f.skills[position].lastWin = losesPhase, f.skills[rate].lastWin
		}
	}
}

// faultOnWhole says how the forecasts of whole recordings blow up, if they do.
func (j *judge) faultOnWhole(whole []*trial, f findings) string {
	for _, t := range whole {
		if r := j.runawayIn(t.run, t.reach, 1); r != nil {
			return j.describe(r)
		}
	}
	for part, s := range f.skills {
		if s.isWorse() && !j.isConstant(part) {
			return fmt.Sprintf("over whole recordings, the model's RMSE in %s is %.3g times the mean's",
				j.name(part), math.Sqrt(s.whole.model/s.whole.mean))
		}
	}
	return ""
}

func (j *judge) describe(r *runaway) string {
	known := j.known[r.part]
	switch {
	case math.IsInf(r.value, 0):
		return fmt.Sprintf("the forecast from the start of %s stops being finite", r.run)
	case j.quantities != nil && r.part >= j.quantities.firstField:
		return fmt.Sprintf("the forecast from the start of %s runs far away from every recorded row of %s", r.run, j.name(r.part))
	case j.info.HasFrames():
		return fmt.Sprintf("the forecast from the start of %s runs far away from every recorded frame", r.run)
	}
	return fmt.Sprintf("the forecast from the start of %s runs away: %s reaches %.4g, and was recorded from %.4g to %.4g",
		r.run, j.name(r.part), r.value, known.low, known.high)
}

// name is what a message calls a part.
func (j *judge) name(part int) string {
	switch {
	case j.isTable():
		return strconv.Quote(j.info.Outputs[part].Name)
	case j.quantities != nil:
		return strconv.Quote(j.quantities.names[part])
	case j.info.HasFrames():
		return "the frames"
	}
	return "the field"
}

// quoted lists names for a message.
func quoted(names []string) string {
	names = slices.Clone(names)
	for i, name := range names {
		names[i] = strconv.Quote(name)
	}
	return strings.Join(names, ", ")
}

const verdictNote = "verdict"

// WithVerdict is model carrying its verdict.
func WithVerdict(model *learned.Model, v *Verdict) (*learned.Model, error) {
	text, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	return model.WithNote(verdictNote, text), nil
}

// StoredVerdict is the verdict that model carries, or nil if it has none.
func StoredVerdict(model *learned.Model) (*Verdict, error) {
	text := model.Note(verdictNote)
	if text == nil {
		return nil, nil
	}
	v := new(Verdict)
	if err := json.Unmarshal(text, v); err != nil {
		return nil, fmt.Errorf("the model's stored verdict is damaged: %w", err)
	}
	return v, nil
}
