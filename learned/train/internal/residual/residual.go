// Package residual tests whether a model's errors still depend on its inputs (Ljung, System
// Identification: Theory for the User, on residual analysis). The errors are those of a twin that
// observes every row, in its forecast of the next.
package residual

import (
	"fmt"
	"image"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/account"
	"github.com/doppel/doppel/learned/internal/latent"
)

const (
	// The test takes up to mostRows rows, or fewer where each costs more than rowWork multiply-adds.
	fewestRows, mostRows, rowWork = 40, 2048, 20_000
	mostLags, mostColumns         = 48, 6
)

// Correlate gives the correlation of each of the first few outputs' errors with each of the first few
// inputs that vary within a run. For a field or a video, the outputs are the coordinates of its code.
// It is nil if the runs are too short.
func Correlate(model *learned.Model, set dataset.Set) (all []account.Residual) {
	info := model.Info()
	inputs, _ := dataset.SplitInputs(info.Inputs)
	if len(inputs) == 0 {
		return nil
	}
	f := follower{Twin: model.NewTwin(), info: info, coded: info.OutputLen != info.Code || len(info.Outputs) != info.Code || dataset.Reduced(info.Outputs)}
	left := max(mostRows/8, min(mostRows, mostRows*rowWork/(info.State*info.State+info.OutputLen)))
	var errors, drives [][]float64 // row by row
	for _, run := range set.Runs {
		first := max(info.MinHistory, min(info.History, run.Len()/2))
		if left <= 0 || first >= run.Len() || f.Follow(run.Slice(0, first)) != nil {
			continue
		}
		run = run.Slice(0, min(run.Len(), first+left))
		misses := f.misses(run, first)
		// Rows with no numbers keep a lag from reaching into the run before.
		for k := first - mostLags; k < first+len(misses); k++ {
			errors, drives = append(errors, nil), append(drives, nil)
			if k >= 0 {
				drives[len(drives)-1] = run.Inputs.Row(k)
			}
			if k >= first {
				errors[len(errors)-1] = misses[k-first]
			}
		}
		left -= len(misses)
	}
	for o := range min(info.Code, mostColumns) {
		name := fmt.Sprint("z", o)
		if !f.coded {
			name = info.Outputs[o].Name
		}
		e, count := standardised(errors, o)
		for j, input := range inputs[:min(len(inputs), mostColumns)] {
			if u, uCount := standardised(drives, j); min(count, uCount) >= fewestRows {
				all = append(all, correlate(name, input.Name, e, u, count, uCount))
			}
		}
	}
	return all
}

// correlate takes an error and an input that are 0 in their gaps, with how many values each has. By
// Bartlett's formula, a correlation of unrelated series has the variance Σₖ ρₑ(k)·ρᵤ(k)/count.
func correlate(output, input string, e, u []float64, count, uCount int) account.Residual {
	const onceInAHundred = 2.576
	lagged := func(a, b []float64, lag, count int) float64 {
		return floats.Dot(a[lag:], b[:len(b)-lag]) / float64(count)
	}
	r, variance := account.Residual{Output: output, Input: input}, 1.0
	for lag := range min(mostLags, count/4) + 1 {
		r.Correlations = append(r.Correlations, float32(math.Round(1000*lagged(e, u, lag, count))/1000))
		if lag > 0 {
			variance += 2 * lagged(e, e, lag, count) * lagged(u, u, lag, uCount)
		}
	}
	r.Chance = float32(min(1, onceInAHundred*math.Sqrt(max(1, variance)/float64(count))))
	return r
}

// standardised is a column with a mean of 0 and a spread of 1, and 0 in its gaps. It counts its
// values, or gives 0 if they do not vary.
func standardised(rows [][]float64, j int) (column []float64, count int) {
	column = make([]float64, len(rows))
	var known []int
	for k, row := range rows {
		if row != nil && latent.Finite(row[j]) {
			known = append(known, k)
			column[k] = row[j] - rows[known[0]][j]
		}
	}
	mean := floats.Sum(column) / float64(len(known))
	for _, k := range known {
		column[k] -= mean
	}
	spread := floats.Norm(column, 2) / math.Sqrt(float64(len(known)))
	if !(spread > 0) {
		return nil, 0
	}
	floats.Scale(1/spread, column)
	return column, len(known)
}

// follower is a twin that compares rows, or if coded their codes, with its own.
type follower struct {
	*learned.Twin
	info  learned.Info
	coded bool
}

// misses has a row for each from first on, as far as the twin can follow. It is nil for one with gaps.
func (f follower) misses(run dataset.Run, first int) (misses [][]float64) {
	advance := func(k int) bool {
		return f.Step(run.Times[k]-run.Times[k-1], run.Inputs.Row(k-1)) == nil && f.SetInput(run.Inputs.Row(k)) == nil
	}
	if run.Frames != nil {
		own := image.NewRGBA(image.Rectangle{Max: f.info.FrameSize})
		for frame, err := range run.Frames.Read(dataset.Range(first, run.Len())) {
			seen, expected := make([]float64, f.info.Code), make([]float64, f.info.Code)
			if err != nil || !advance(first+len(misses)) || f.OutputFrame(own) != nil || f.EmbedFrame(expected, own) != nil ||
				f.EmbedFrame(seen, frame) != nil || f.ObserveFrame(frame) != nil {
				break
			}
			misses = append(misses, floats.SubTo(seen, seen, expected))
		}
		return misses
	}
	own := make([]float64, f.info.OutputLen)
	for row, err := range run.Rows(dataset.Range(first, run.Len())) {
		k := first + len(misses)
		if err != nil || !advance(k) || f.Output(own) != nil {
			break
		}
		if f.Observe(slices.Concat(row, run.Inputs.Row(k))) != nil {
			misses = append(misses, nil)
		} else {
			misses = append(misses, f.miss(row, own))
		}
	}
	return misses
}

func (f follower) miss(row, own []float64) []float64 {
	seen, expected := make([]float64, f.info.Code), make([]float64, f.info.Code)
	if !f.coded {
		for o, c := range f.info.Outputs {
			seen[o] = latent.Wrap(row[o]-own[o], c.Period)
		}
	} else if f.Embed(seen, row) != nil || f.Embed(expected, own) != nil {
		return nil
	}
	return floats.SubTo(seen, seen, expected)
}
