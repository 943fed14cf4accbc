package score

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"slices"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
)

// The notes in which baselines travel with a model: JSON, and a PNG file.
const (
	baselinesNote = "baselines"
	meanFrameNote = "mean_frame"
)

// baselines are the simple forecasters, fitted to a model's training data.
type baselines struct {
	MeanRow []float64 `json:"mean_row,omitempty"`
	// Spread is the mean row's root mean squared error in each column, which fixes the scale of ε.
	Spread []float64 `json:"spread,omitempty"`
	// Noise is the mean frame's squared error where nothing moves.
	Noise float64 `json:"noise,omitempty"`
	// Linear has the best linear model for the least history, and for the default, in that order.
	Linear []*linear `json:"linear,omitempty"`

	meanFrame *image.RGBA
}

// linearFor is the last linear model that can start from history rows, or nil.
func (b *baselines) linearFor(history int) *linear {
	for _, l := range slices.Backward(b.Linear) {
		if l.History <= history {
			return l
		}
	}
	return nil
}

// WithBaselines is model carrying the mean and the linear model of data.Train, against which
// [Evaluate] compares it. data.Validation chooses the linear model's order and stride.
func WithBaselines(ctx context.Context, model *learned.Model, data dataset.Split) (*learned.Model, error) {
	info := model.Info()
	if data.Validation.Len() == 0 {
		data.Validation = data.Train
	}
	var b baselines
	search := linearSearch{interval: info.Interval}
	if info.HasFrames() {
		mean := newMeanFrame(info.FrameSize)
		budget := min(4000, affordable(data.Train))
		var err error
		search.train, err = encodeRuns(ctx, model, data.Train, stretches(data.Train, budget, max(12, 2*info.History)), mean.add)
		if err != nil {
			return nil, err
		}
		if info.HasDynamics() {
			validation := leading(data.Validation, budget/3)
			search.validation, err = encodeRuns(ctx, model, validation, stretches(validation, validation.Len(), 1), func(*image.RGBA) {})
			if err != nil {
				return nil, err
			}
		}
		var file bytes.Buffer
		if err := png.Encode(&file, mean.frame()); err != nil {
			return nil, err
		}
		model, b.Noise = model.WithNote(meanFrameNote, file.Bytes()), mean.noise(info.Crop)
		search.periods, search.oneUnit = make([]float64, info.Code), true
	} else {
		search.periods, search.oneUnit = wrapPeriods(info.Outputs), len(info.Outputs) > WidestTable
		b.MeanRow = meanRow(data.Train.Runs, search.periods)
		b.Spread = spreadAbout(data.Train.Runs, b.MeanRow, search.periods)
		budget := affordable(data.Train)
		for r, indices := range stretches(data.Train, budget/10, min(2000, budget/20)) {
			search.train = append(search.train, pick(data.Train.Runs[r], indices))
		}
		search.validation = leading(data.Validation, max(400, budget/50)).Runs
	}
	if info.HasDynamics() {
		for _, history := range slices.Compact([]int{info.MinHistory, defaultHistory(info)}) {
			l, err := search.best(ctx, history)
			if err != nil {
				return nil, err
			}
			if l != nil {
				b.Linear = append(b.Linear, l)
			}
		}
	}
	text, err := json.Marshal(b)
	if err != nil {
		return nil, err
	}
	return model.WithNote(baselinesNote, text), nil
}

// encodeRuns is the picked frames of each run as a table of their codes. It shows each frame to
// visit, from several goroutines.
func encodeRuns(ctx context.Context, model *learned.Model, set dataset.Set, picked [][]int, visit func(*image.RGBA)) ([]dataset.Run, error) {
	runs := make([]dataset.Run, len(set.Runs))
	return runs, inParallel(ctx, len(runs), func(ctx context.Context, r int) error {
		if runs[r] = pick(set.Runs[r], picked[r]); len(picked[r]) == 0 {
			return nil
		}
		twin, code := model.NewTwin(), make([]float64, model.Info().Code)
		for frame, err := range set.Runs[r].Frames.Read(picked[r]) {
			if err := errors.Join(err, ctx.Err()); err != nil {
				return err
			}
			if err := twin.EmbedFrame(code, frame); err != nil {
				return err
			}
			appendRow(&runs[r].Outputs, code)
			visit(frame)
		}
		return nil
	})
}

// ErrNoBaselines is the error for a model that did not pass through [WithBaselines].
var ErrNoBaselines = errors.New("the model carries no baselines")

// baselinesOf reads a model's baselines, which like the rest of its file are not trusted.
func baselinesOf(model *learned.Model) (*baselines, error) {
	text := model.Note(baselinesNote)
	if text == nil {
		return nil, ErrNoBaselines
	}
	b := new(baselines)
	err := json.Unmarshal(text, b)
	if err == nil {
		err = b.complete(model)
	}
	if err != nil {
		return nil, fmt.Errorf("the model's baselines are damaged: %w", err)
	}
	return b, nil
}

// complete checks b against model, and decodes the mean frame.
func (b *baselines) complete(model *learned.Model) error {
	info := model.Info()
	columns := len(info.Outputs)
	if len(b.MeanRow) != columns {
		return errors.New("the mean row has the wrong length")
	}
	if b.Spread != nil && (len(b.Spread) != columns || slices.ContainsFunc(b.Spread, func(s float64) bool { return s < 0 })) {
		return errors.New("the spread is not a size for each column")
	}
	if info.HasFrames() {
		columns = info.Code
		file := model.Note(meanFrameNote)
		if config, err := png.DecodeConfig(bytes.NewReader(file)); err != nil || image.Pt(config.Width, config.Height) != info.FrameSize {
			return errors.New("the mean frame is not a picture of the model's size")
		}
		picture, err := png.Decode(bytes.NewReader(file))
		if err != nil {
			return err
		}
		b.meanFrame = image.NewRGBA(picture.Bounds())
		copyFrame(b.meanFrame, picture)
	}
	for _, l := range b.Linear {
		if !l.fits(columns, len(info.Inputs), info.Interval) {
			return errors.New("a linear model has the wrong shape")
		}
	}
	return nil
}
