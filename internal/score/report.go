// Package score measures how well a model forecasts recordings that it has not seen, beside
// the mean, the frozen last observation and a linear model.
package score

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/frame"
)

// Kind says which of a report's figures apply.
type Kind string

const (
	Table          Kind = "table"          // a few columns or named fields, each in its own unit
	Field          Kind = "field"          // many columns of one unit
	Frames         Kind = "frames"         // pictures
	Reconstruction Kind = "reconstruction" // a model with no dynamics
)

// Report is the result of [Evaluate].
type Report struct {
	Kind Kind `json:"kind"`
	// Data says, for people, what was scored. The caller sets it.
	Data string `json:"data"`
	Runs int    `json:"runs"`
	// Rows counts the rows or frames forecast, and History those seen before each forecast.
	Rows    int `json:"rows"`
	History int `json:"history,omitzero"`
	// Horizon is the mean length of a forecast in seconds.
	Horizon float64 `json:"horizon,omitzero"`
	// Epsilon is the mean squared error above which a forecast is no longer valid.
	Epsilon float64 `json:"epsilon,omitzero"`
	// Noise is the part of a frame's mean squared error that no forecast can remove.
	Noise   float64  `json:"noise,omitzero"`
	Columns []string `json:"columns,omitempty"`

	// A baseline is nil where the model carries none.
	Model  *Scores `json:"model"`
	Linear *Scores `json:"linear,omitempty"`
	Mean   *Scores `json:"mean,omitempty"`
	Frozen *Scores `json:"frozen,omitempty"`

	// Band is nil where the model has none, or it was not scored.
	Band *BandScore `json:"band,omitempty"`

	// Camera is how far the frames were from steady. They are scored once they are, and without what is LeftOut.
	Camera  frame.Movement    `json:"camera,omitzero"`
	LeftOut []frame.Bystander `json:"left_out,omitempty"`

	// Reconstruction is the mean squared error of true frames encoded and decoded again.
	Reconstruction *Number `json:"reconstruction,omitempty"`
	// Continuity is the largest step of a run's latent path over its median step, in the worst run.
	Continuity Number `json:"continuity,omitzero"`

	Outside    []Outside      `json:"outside,omitempty"`
	Departures []RunDeparture `json:"departures,omitempty"`
	Stopped    []Stop         `json:"stopped,omitempty"`
	// Skipped names the runs that were too short to forecast.
	Skipped []string `json:"skipped,omitempty"`

	// TrainedOn is the share of the rows that the model was trained on. The caller sets it from [TrainedOn].
	TrainedOn float64 `json:"trained_on,omitzero"`

	// Traces and Growth are for drawing, and are not stored.
	Traces []*Trace `json:"-"`
	Growth []Growth `json:"-"`
}

// Scores are the errors of one forecaster, pooled over all rows of all runs.
type Scores struct {
	// MSE is over pixels from 0 to 1 for frames. For tables and fields it is a share of the mean row's.
	MSE Number `json:"mse"`
	// Miss is the RMS pixels between the keypoints of the forecast and those of the true frame, if the model has any.
	Miss *Number `json:"miss,omitempty"`
	// RMSE is each column's error in its own unit, for tables.
	RMSE map[string]Number `json:"rmse,omitempty"`
	// PooledRMSE is over all columns of a field, and RelativeL1 is its Σ|error| / Σ|truth|.
	PooledRMSE *Number `json:"pooled_rmse,omitempty"`
	RelativeL1 *Number `json:"relative_l1,omitempty"`
	// RelativeError is mean‖x̂ − x‖ / mean‖x‖, for a model with no dynamics.
	RelativeError *Number `json:"relative_error,omitempty"`

	// Valid is at the report's Epsilon, and Thresholds at each of [ClipThresholds], if those were asked for.
	Valid      *Validity  `json:"valid,omitempty"`
	Thresholds []Validity `json:"thresholds,omitempty"`
}

// Outside is a run that starts outside what the model was trained on.
type Outside struct {
	Run      string `json:"run"`
	Distance Number `json:"distance"`
}

// RunDeparture is a run whose forecast leaves what the model knows, at its start or later.
type RunDeparture struct {
	Run string `json:"run"`
	Departure
	// Where says in words when and in which column.
	Where string `json:"where"`
	// Valid says that the forecast was valid to its end all the same.
	Valid bool `json:"valid"`
}

// Stop is a run whose forecast ceased to be finite. Steps count from 1.
type Stop struct {
	Run  string `json:"run"`
	Step int    `json:"step"`
}

func (s Stop) String() string {
	return fmt.Sprintf("the forecast of %s stopped being finite at step %d", s.Run, s.Step)
}

// Forecaster is a model or a baseline with its scores.
type Forecaster struct {
	Name string
	*Scores
}

// The forecasters, as indices.
const (
	ofModel = iota
	ofLinear
	ofMean
	ofFrozen
	forecasters
)

var forecasterNames = [forecasters]string{"model", "linear", "mean", "frozen"}

func (r *Report) slots() [forecasters]**Scores {
	return [forecasters]**Scores{&r.Model, &r.Linear, &r.Mean, &r.Frozen}
}

// Forecasters lists the model and then the baselines that were scored.
func (r *Report) Forecasters() []Forecaster {
	var list []Forecaster
	for i, slot := range r.slots() {
		if *slot != nil {
			list = append(list, Forecaster{forecasterNames[i], *slot})
		}
	}
	return list
}

// Number is a float64 that JSON holds as null when it is not finite.
type Number float64

// Finite reports whether n is neither NaN nor infinite.
func (n Number) Finite() bool { return math.Abs(float64(n)) <= math.MaxFloat64 }

func (n Number) MarshalJSON() ([]byte, error) {
	if !n.Finite() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

func (n *Number) UnmarshalJSON(text []byte) error {
	*n = Number(math.NaN()) // null leaves it so
	return json.Unmarshal(text, (*float64)(n))
}

const scoresNote = "scores"

// WithReport is model carrying report as its held-out scores.
func WithReport(model *learned.Model, report *Report) (*learned.Model, error) {
	text, err := json.Marshal(report)
	if err != nil {
		return nil, err
	}
	return model.WithNote(scoresNote, text), nil
}

// StoredReport is the report that model carries, or nil if it has none.
func StoredReport(model *learned.Model) (*Report, error) {
	text := model.Note(scoresNote)
	if text == nil {
		return nil, nil
	}
	report := new(Report)
	err := json.Unmarshal(text, report)
	if err == nil && !report.whole() {
		err = errors.New("some are missing")
	}
	if err != nil {
		return nil, fmt.Errorf("the model's stored scores are damaged: %w", err)
	}
	return report, nil
}

// whole reports whether each forecaster has the parts that [Evaluate] gives it.
func (r *Report) whole() bool {
	return r.Model != nil && !slices.ContainsFunc(r.Forecasters(), func(f Forecaster) bool {
		return f.Valid == nil && r.Kind != Reconstruction || len(f.Thresholds) != len(r.Model.Thresholds)
	})
}

// Epsilon is the threshold at which model was scored when it was trained, or else the default.
func Epsilon(model *learned.Model) float64 {
	if report, _ := StoredReport(model); report != nil && report.Epsilon > 0 {
		return report.Epsilon
	}
	if model.Info().HasFrames() {
		return ClipEpsilon
	}
	return RowEpsilon
}
