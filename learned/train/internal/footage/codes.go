package footage

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/internal/format"
	"github.com/doppel/doppel/learned/internal/nets"
	"github.com/doppel/doppel/learned/internal/numeric"
	"github.com/doppel/doppel/learned/train/internal/fit"
	"github.com/doppel/doppel/learned/train/internal/recipe"
	"github.com/doppel/doppel/learned/train/internal/sequence"
)

// CheckTimes refuses frames from which no motion can be learned.
func CheckTimes(data dataset.Split) error {
	if data.Train.Interval() == 0 {
		return errors.New("frames need times to learn motion from: give their rate")
	}
	return nil
}

// Header starts that of a model of the frames.
func (f *Set) Header(encoder string) (h format.Header, err error) {
	h = f.job.Header(encoder, "")
	h.Framing = f.Framing
	h.Inputs, err = sequence.Standardise(f.Data.Train.Inputs, f.Data.Train.Runs, sequence.InputsOf)
	return h, err
}

// Trace lays out the runs with fn, a function of one picture, of each of their frames.
func (f *Set) Trace(fn nets.Mapping, header format.Header) (train, validation *sequence.Paths, err error) {
	trainRows, err := f.Measure(f.Train, f.Data.Train.Len(), fn)
	if err != nil {
		return nil, nil, err
	}
	validationRows, err := f.Measure(f.Validation, f.Data.Validation.Len(), fn)
	if err != nil {
		return nil, nil, err
	}
	return sequence.NewPaths(f.Data.Train, trainRows, header), sequence.NewPaths(f.Data.Validation, validationRows, header), nil
}

// Pick is the rows of the sample's frames, from a table that has one for every frame of its set.
func (a *Sample) Pick(all *numeric.Table) *numeric.Table {
	picked := &numeric.Table{Width: all.Width}
	for _, row := range a.Rows {
		picked.Floats = append(picked.Floats, all.Row(int(row))...)
	}
	return picked
}

// Score is the typical squared error of a model's pictures, as a share of the mean picture's. So it
// compares models whose codes differ.
type Score struct {
	// Drawn is that of frames drawn from their own codes, and Forecast that of free runs.
	Drawn, Forecast float64
}

// Score measures a coder, and a model of the table of its codes. As the judge of tables does, it
// takes the worse of the held-out and the training runs, and makes a start pay for a long history.
func (f *Set) Score(coder *recipe.Model, ofCodes *learned.Model) (worst Score, err error) {
	// The judge's cost of a long history, squared.
	const longHistoryCost, shortHistory = 2, 2
	decode, err := fit.Compile(nil, fit.Unary(coder.Decode), []int{1, coder.Header.Code})
	if err != nil {
		return worst, err
	}
	for a, codes := range map[*Sample]dataset.Set{f.Train: coder.Codes.Train, f.Validation: coder.Codes.Validation} {
		typical := func(codes []numbered) float64 { return f.typicalMisfit(decode, a, codes) }
		truth, cold := a.forecast(ofCodes, codes, shortHistory)
		drawn := typical(truth)
		lost := typical(cold) - drawn
		if history := ofCodes.Info().History; history > shortHistory {
			_, warm := a.forecast(ofCodes, codes, history)
			lost = min(lost, longHistoryCost*(typical(warm)-drawn))
		}
		worst = Score{max(worst.Drawn, drawn), max(worst.Forecast, drawn+max(0, lost))}
	}
	return worst, nil
}

// numbered is a code of one of a sample's frames. It is nil where a twin was lost.
type numbered struct {
	frame int
	code  []float64
}

// forecast runs a twin free over some of the runs, from a history of up to so many rows. For some of
// the sample's frames on the way, it gives their own codes and the twin's.
func (a *Sample) forecast(model *learned.Model, codes dataset.Set, history int) (truth, forecast []numbered) {
	const mostRuns, longest, mostFrames, latestStart = 24, 600, 64, 32
	twin, firsts := model.NewTwin(), []int{0}
	for _, run := range codes.Runs {
		firsts = append(firsts, firsts[len(firsts)-1]+run.Len())
	}
	for _, r := range numeric.Spaced(dataset.Range(0, len(codes.Runs)), mostRuns) {
		run := codes.Runs[r]
		start := max(2, min(latestStart, run.Len()/3))
		if start >= run.Len() {
			continue
		}
		err := twin.Follow(run.Slice(max(0, start-history), start))
		for k := start; k < min(run.Len(), start+longest) && !slices.ContainsFunc(run.Inputs.Row(k-1), math.IsNaN); k++ {
			code := make([]float64, run.Outputs.Columns)
			if err == nil {
				err = errors.Join(twin.Step(run.Times[k]-run.Times[k-1], run.Inputs.Row(k-1)), twin.Output(code))
			}
			if err != nil {
				code = nil
			}
			if frame, sampled := slices.BinarySearch(a.Rows, int32(firsts[r]+k)); sampled {
				truth, forecast = append(truth, numbered{frame, run.Outputs.Row(k)}), append(forecast, numbered{frame, code})
			}
		}
	}
	return numeric.Spaced(truth, mostFrames), numeric.Spaced(forecast, mostFrames)
}

// typicalMisfit is the square of the mean root of the misfits of some codes' pictures, or 0 for no codes.
// So a few lost forecasts count, but do not drown the rest.
func (f *Set) typicalMisfit(decode *fit.Function, a *Sample, codes []numbered) float64 {
	// An unrelated frame has twice the mean picture's error.
	const unrelated = 2
	if len(codes) == 0 {
		return 0
	}
	roots := make([]float64, len(codes))
	decode.Each(len(codes), func(own *fit.Function, i int) {
		misfit := float64(unrelated)
		if codes[i].code != nil {
			picture, squares := own.Call(numeric.Singles(codes[i].code)), float32(0)
			for _, p := range a.PixelsOf(codes[i].frame) {
				for c, level := range p.Colour {
					miss := picture[3*int(p.Index)+c] - float32(level)/255
					squares += p.Weight * miss * miss
				}
			}
			if share := float64(squares) / float64(3*a.PerFrame) / (f.Backdrop.Contrast * f.Backdrop.Contrast); share < misfit {
				misfit = share
			}
		}
		roots[i] = math.Sqrt(misfit)
	})
	return math.Pow(stat.Mean(roots, nil), 2)
}
