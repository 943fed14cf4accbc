package cli

import (
	"fmt"
	"image"
	"image/draw"
	"io"
	"iter"
	"math"
	"text/tabwriter"

	"github.com/doppel/doppel/internal/plots"
	"github.com/doppel/doppel/internal/recording"
	"github.com/doppel/doppel/internal/score"
	"github.com/doppel/doppel/learned"
)

// checkBand reports why a model cannot give the band that a flag asks for. The flag is nil if it was not given.
func checkBand(model *learned.Model, name string, p *float64) error {
	if p == nil {
		return nil
	}
	if err := model.CheckBand(*p); err != nil {
		return fmt.Errorf("--band for %s: %w", name, err)
	}
	return nil
}

// band is that of a forecast. Its zero value is none.
type band struct {
	probability float64
	low, high   []float64
}

func newBand(info learned.Info, p *float64) band {
	if p == nil {
		return band{}
	}
	return band{*p, make([]float64, info.BandLen), make([]float64, info.BandLen)}
}

// update is to be called after each move, written or not, so that the band knows of each excursion.
func (b band) update(twin *learned.Twin) error {
	if b.low == nil {
		return nil
	}
	return twin.Band(b.low, b.high, b.probability)
}

// drawnOn is frames with a box round each keypoint, from its lower bounds to its upper ones.
func (b band) drawnOn(frames iter.Seq2[*image.RGBA, error]) iter.Seq2[*image.RGBA, error] {
	return func(yield func(*image.RGBA, error) bool) {
		for frame, err := range frames {
			for i := 0; i < len(b.low) && err == nil; i += 2 {
				pixel := func(v float64) int { return int(min(max(v, -1e6), 1e6)) }
				drawBox(frame, image.Rect(pixel(math.Floor(b.low[i])), pixel(math.Floor(b.low[i+1])), pixel(math.Ceil(b.high[i])), pixel(math.Ceil(b.high[i+1]))))
			}
			if !yield(frame, err) {
				return
			}
		}
	}
}

// drawBox draws a line round the outside of a rectangle, which is thicker on a larger frame.
func drawBox(frame *image.RGBA, inner image.Rectangle) {
	const sky, pixelsPerLine = 5, 400
	outer := inner.Inset(-1 - frame.Rect.Dy()/pixelsPerLine)
	for _, side := range []image.Rectangle{
		image.Rect(outer.Min.X, outer.Min.Y, outer.Max.X, inner.Min.Y), image.Rect(outer.Min.X, inner.Max.Y, outer.Max.X, outer.Max.Y),
		image.Rect(outer.Min.X, outer.Min.Y, inner.Min.X, outer.Max.Y), image.Rect(inner.Max.X, outer.Min.Y, outer.Max.X, outer.Max.Y),
	} {
		draw.Draw(frame, side, image.NewUniform(plots.Colour(sky)), image.Point{}, draw.Src)
	}
}

// writePoints writes a forecast of frames as a table of its keypoints, and then their bounds.
func (f *forecast) writePoints(path string) error {
	header := append([]string{"t"}, pointNames(f.info.Keypoints)...)
	for _, name := range header[1:] {
		header = append(header, name+recording.LowSuffix, name+recording.HighSuffix)
	}
	row, n := make([]float64, len(header)), f.info.BandLen
	return recording.WriteCSV(path, header, after(f.run(), func(int) ([]float64, error) {
		row[0] = f.time
		for i := range n {
			row[1+n+2*i], row[2+n+2*i] = f.band.low[i], f.band.high[i]
		}
		return row, f.rollout.Keypoints(row[1 : 1+n])
	}))
}

// bandName is as in "90% band".
func bandName(b *score.BandScore) string { return fmt.Sprintf("%.6g%% band", 100*b.Probability) }

// printBand writes how well the band held each column, if it was scored.
func printBand(w io.Writer, r *score.Report) error {
	if r.Band == nil {
		return nil
	}
	t := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintf(t, "\n%s\tholds\thalf-width\tover RMSE\n", bandName(r.Band))
	row := func(label string, fit score.BandFit) {
		if fit.Coverage.Finite() {
			fmt.Fprintf(t, "%s\t%.1f%%\t%s\t%s\n", label, 100*fit.Coverage, figure(&fit.HalfWidth), ratio(fit.OverRMSE))
		}
	}
	for _, name := range r.Columns {
		if fit, scored := r.Band.Columns[name]; scored {
			row(printable(name), fit)
		}
	}
	if pooled := r.Band.Pooled; pooled != nil && r.Kind == score.Frames {
		row("keypoints, pixels", *pooled)
	} else if pooled != nil {
		row("all values", *pooled)
	}
	return t.Flush()
}

func ratio(n score.Number) string {
	if !n.Finite() {
		return "-"
	} else if n >= 1000 {
		return "over 1000"
	}
	return fmt.Sprintf("%.1f", n)
}
