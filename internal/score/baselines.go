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

// baselines are the means of a model's training data.
type baselines struct {
	MeanRow []float64 `json:"mean_row,omitempty"`
	// Spread is the mean row's root mean squared error in each column, which fixes the scale of ε.
	Spread []float64 `json:"spread,omitempty"`
	// Noise is the mean frame's squared error where nothing moves.
	Noise float64 `json:"noise,omitempty"`

	meanFrame *image.RGBA
}

// WithBaselines is model carrying the mean of data.Train, against which [Evaluate] compares it.
// The linear baseline comes with the model, from its training.
func WithBaselines(ctx context.Context, model *learned.Model, data dataset.Split) (*learned.Model, error) {
	train, err := model.Reduce(ctx, data.Train)
	if err != nil {
		return nil, err
	}
	info := model.Reduced().Info()
	var b baselines
	if info.HasFrames() {
		mean, err := meanFrameOf(ctx, Steadied(model, data.Train))
		if err != nil {
			return nil, err
		}
		var file bytes.Buffer
		if err := png.Encode(&file, mean.frame()); err != nil {
			return nil, err
		}
		model, b.Noise = model.WithNote(meanFrameNote, file.Bytes()), mean.noise(info.Crop)
	} else {
		periods := wrapPeriods(info.Outputs)
		b.MeanRow = meanRow(train.Runs, periods)
		b.Spread = spreadAbout(train.Runs, b.MeanRow, periods)
	}
	text, err := json.Marshal(b)
	if err != nil {
		return nil, err
	}
	return model.WithNote(baselinesNote, text), nil
}

// WithBaselinesOf is model carrying what [WithBaselines] gave another model of the same data.
func WithBaselinesOf(model, other *learned.Model) *learned.Model {
	return model.WithNote(baselinesNote, other.Note(baselinesNote)).WithNote(meanFrameNote, other.Note(meanFrameNote))
}

// meanFrameOf averages a sample of set's frames, in stretches, since a video is slow to seek in.
func meanFrameOf(ctx context.Context, set dataset.Set) (*meanFrame, error) {
	const mostFrames, stretch = 4000, 12
	mean, picked := newMeanFrame(set.Runs[0].Frames.Size()), stretches(set, min(mostFrames, affordable(set)), stretch)
	return mean, inParallel(ctx, len(picked), func(ctx context.Context, r int) error {
		if len(picked[r]) == 0 {
			return nil
		}
		for frame, err := range set.Runs[r].Frames.Read(picked[r]) {
			if err := errors.Join(err, ctx.Err()); err != nil {
				return err
			}
			mean.add(frame)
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
	info := model.Reduced().Info()
	columns := len(info.Outputs)
	if len(b.MeanRow) != columns {
		return errors.New("the mean row has the wrong length")
	}
	if b.Spread != nil && (len(b.Spread) != columns || slices.ContainsFunc(b.Spread, func(s float64) bool { return s < 0 })) {
		return errors.New("the spread is not a size for each column")
	}
	if info.HasFrames() {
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
	return nil
}
