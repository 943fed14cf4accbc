package score

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/doppel/doppel/internal/words"
	"github.com/doppel/doppel/learned/dataset"
)

// forecastRows scores the forecasts of run's rows from seen onwards.
func (e *evaluation) forecastRows(ctx context.Context, o *outcome, rollout *Rollout, run dataset.Run, seen int) error {
	columns, history := len(e.info.Outputs), run.Slice(0, seen)
	forecasts := [forecasters][]float64{
		ofModel: make([]float64, columns), ofMean: e.baselines.MeanRow, ofFrozen: slices.Clone(e.baselines.MeanRow),
	}
	hold(forecasts[ofFrozen], lastKnown(history.Outputs))
	linear := e.startLinear(history)
	if linear != nil {
		forecasts[ofLinear] = make([]float64, columns)
	}
	for f := range o.errors {
		o.errors[f], o.columns[f] = make(errorCurve, 0, o.rows()), newColumnErrors(len(e.ruler.periods))
	}

	var path latentPath
	unwrapped, code, state := make([]float64, columns), make([]float64, e.info.Code), make([]float64, e.info.State)
	copy(unwrapped, forecasts[ofFrozen])
	for i := seen; i < run.Len(); i++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		finite, err := o.advance(rollout, run, i)
		if finite {
			err = errors.Join(rollout.Output(forecasts[ofModel]), rollout.State(state))
		} else {
			fillWithGaps(forecasts[ofModel], state)
		}
		if err != nil {
			return err
		}
		if linear != nil {
			linear.forecast(forecasts[ofLinear], run, i)
		}
		truth := run.Outputs.Row(i)
		o.band.add(rollout.Twin, finite, truth, e.ruler.periods)
		for f, forecast := range forecasts {
			if forecast != nil {
				forecast, truth := withRests(forecast, run, i)
				o.errors[f] = append(o.errors[f], float32(e.ruler.measure(forecast, truth, o.columns[f])))
			}
		}

		fillWithGaps(code)
		if complete(truth) {
			// An angle that wraps in the recording is no tear in the latent path.
			for j, v := range truth {
				unwrapped[j] += difference(v, unwrapped[j], e.ruler.periods[j])
			}
			if err := rollout.Embed(code, unwrapped); err != nil {
				return err
			}
			path.add(run.Times[i], code)
		}
		if o.trace.wants(i - seen) {
			o.trace.Times = append(o.trace.Times, o.lead(i-seen+1))
			o.trace.addBand(o.band.bounds())
			o.trace.add(truth, forecasts[ofModel], code, state[:len(code)])
		}
	}
	o.continuity = path.continuity()
	return nil
}

// whyNoForecast is the error for a run in which no forecast from so many rows could start.
func whyNoForecast(set dataset.Set, run dataset.Run, history int) error {
	noun := "row"
	if set.HasFrames() {
		noun = "frame"
	}
	start := "a forecast starts from " + words.Count(history, noun)
	if run.Len() <= history {
		return fmt.Errorf("%s %w: it has %s, and %s and needs more to compare with", run.Name, ErrNoForecast, words.Count(run.Len(), noun), start)
	}
	for j, column := range set.Outputs {
		measured := 0
		for i := range run.Len() {
			if !math.IsNaN(run.Outputs.Row(i)[j]) {
				measured++
			}
		}
		if 2*measured < run.Len() {
			return fmt.Errorf("%s %w: %q has values in only %d of %s, and a start needs every output: record it, or leave it out of training with --outputs",
				run.Name, ErrNoForecast, column.Name, measured, words.Count(run.Len(), noun))
		}
	}
	return fmt.Errorf("%s %w: %s with no gaps, and needs more to compare with", run.Name, ErrNoForecast, start)
}

func fillWithGaps(rows ...[]float64) {
	for _, row := range rows {
		for j := range row {
			row[j] = math.NaN()
		}
	}
}

// kindOfRows also lists the names of a table's columns.
func kindOfRows(columns []dataset.Column) (Kind, []string) {
	if len(columns) > WidestTable {
		return Field, nil
	}
	names := make([]string, len(columns))
	for j, column := range columns {
		names[j] = column.Name
	}
	return Table, names
}

func pooledColumns(runs []*outcome, forecaster int) *columnErrors {
	pooled := newColumnErrors(len(runs[0].columns[forecaster].squares))
	for _, run := range runs {
		pooled.merge(run.columns[forecaster])
	}
	return pooled
}

func (s *Scores) setColumnErrors(r *Report, runs []*outcome, forecaster int, meanRow []float64, q *quantities) {
	pooled, mean := pooledColumns(runs, forecaster), pooledColumns(runs, ofMean)
	if q != nil {
		pooled, mean, meanRow = q.pool(pooled), q.pool(mean), slices.Concat(meanRow[:q.firstField], make([]float64, len(q.rests)))
	}
	if r.Kind == Field {
		s.MSE = Number(pooled.pooled() / mean.pooled())
		s.PooledRMSE, s.RelativeL1 = new(Number(math.Sqrt(pooled.pooled()))), new(Number(pooled.absolute/pooled.truth))
		return
	}
	s.RMSE = map[string]Number{}
	var shares average
	for j, name := range r.Columns {
		s.RMSE[name] = Number(math.Sqrt(pooled.squares[j].value()))
		if mse := mean.squares[j].value(); math.Sqrt(mse) > rounding*math.Abs(meanRow[j]) {
			shares.add(pooled.squares[j].value() / mse)
		}
	}
	s.MSE = Number(shares.value())
}
