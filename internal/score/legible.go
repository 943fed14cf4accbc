package score

import (
	"fmt"
	"image"
	"slices"

	"github.com/doppel/doppel/learned"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/frame"
)

// UnreadableError says that a model cannot reconstruct some frames, so it cannot tell their state.
type UnreadableError struct {
	// MSE is that of their reconstruction, and Usual that of held-out frames in training.
	MSE, Usual float64
}

func (e UnreadableError) Error() string {
	return fmt.Sprintf("the model cannot reconstruct its last frames: their error is %.2g, and that in training was %.2g; "+
		"the camera may have moved or turned, or the light or the scene changed", e.MSE, e.Usual)
}

// CheckReadable returns an [UnreadableError] if the last frames of a run, encoded and decoded, are
// much worse than held-out frames were in training, and have lost a fifth of what the model gained there
// over the mean frame. Harsh video compression loses about a twentieth.
//
// A model that carries no scores reads anything.
func CheckReadable(model *learned.Model, run dataset.Run) error {
	const framesTried, muchWorse, mostLost = 5, 3, 0.2
	report, _ := StoredReport(model) // a model is usable without its scores
	if run.Frames == nil || report == nil || report.Reconstruction == nil || report.Mean == nil {
		return nil
	}
	info, twin := model.Info(), model.NewTwin()
	code, decoded := make([]float64, info.Code), image.NewRGBA(image.Rectangle{Max: info.FrameSize})
	var errors []float64
	for img, err := range model.Steadied(run.Frames).Read(dataset.Range(max(0, run.Len()-framesTried), run.Len())) {
		if err == nil {
			err = twin.EmbedFrame(code, frame.Steady{RGBA: img})
		}
		if err == nil {
			err = twin.DecodeFrame(decoded, code)
		}
		if err != nil {
			return err
		}
		errors = append(errors, patternMSE(decoded, img))
	}
	slices.Sort(errors)
	typical, usual := errors[(len(errors)-1)/2], float64(*report.Reconstruction)
	if typical > max(muchWorse*usual, usual+mostLost*(float64(report.Mean.MSE)-usual)) {
		return UnreadableError{typical, usual}
	}
	return nil
}

// patternMSE is [PixelMSE] without a camera's noise, which an encoder averages away. It multiplies
// each difference by those to the right and below in place of itself, and noise differs between them.
func patternMSE(a, b *image.RGBA) float64 {
	size, sum := a.Rect.Size(), 0
	for y := range size.Y - 1 {
		p, q := a.Pix[y*a.Stride:], b.Pix[y*b.Stride:]
		for i := range 4 * (size.X - 1) {
			if i%4 < 3 {
				sum += (int(p[i]) - int(q[i])) * (int(p[i+4]) - int(q[i+4]) + int(p[i+a.Stride]) - int(q[i+b.Stride]))
			}
		}
	}
	return float64(sum) / (2 * 3 * 255 * 255 * float64(size.X) * float64(size.Y))
}
