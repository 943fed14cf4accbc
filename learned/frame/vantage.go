package frame

import (
	"fmt"
	"image"
	"slices"

	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/learned/frame/internal/register"
	"github.com/doppel/doppel/learned/internal/quantile"
)

// A vantage is found from up to vantageFrames of a recording's last vantageSeconds.
const vantageSeconds, vantageFrames = 4, 120

// Vantage is a camera that stands still where a recording's camera was at its end, under the same light and before the
// same scenery. A forecast that is shown from it carries the recording on without a jump.
type Vantage struct {
	// Seen is how far the recording's camera was from the background's in its last second.
	Seen Movement

	steadier *steadier
	// back takes the background's view to this one.
	back    view
	scenery scenery
}

// Redraw gives a steady frame as a model draws it. The result need last only until the next call.
type Redraw func(Steady) (*image.RGBA, error)

// NewVantage finds the vantage at the end of a run of frames of the framing's size.
func (f *Framing) NewVantage(run dataset.Run, redraw Redraw) (*Vantage, error) {
	if err := checkTimes(run); err != nil {
		return nil, err
	}
	v := &Vantage{steadier: f.newSteadier(), back: sameView}
	indices, ages := lastFrames(run)
	watch := f.watchScenery(len(indices))
	// seconds has the views of each second, the last first.
	var seconds [vantageSeconds][]view
	i := 0
	for img, err := range run.Frames.Read(indices) {
		if err == nil {
			err = f.checkImage(img.Rect)
		}
		if err != nil {
			return nil, err
		}
		seen, age := v.steadier.look(img), int(ages[i])
		if age == 0 {
			v.Seen.Add(seen.movement(f.Size, v.steadier.colour))
		}
		if !seen.lost {
			seconds[age] = append(seconds[age], seen)
		}
		if !seen.lost && watch.wants(i) {
			steady := v.steadier.undo(img, v.steadier.steady.Rect, seen)
			drawn, err := redraw(Steady{steady})
			if err != nil {
				return nil, err
			}
			watch.add(steady, drawn)
		}
		i++
	}
	if v.scenery, v.steadier.repeatsEdges = watch.result(), true; seconds[0] != nil {
		// The mean of the last second is half a second behind a camera that creeps.
		last := meanView(seconds[0])
		last.pose.T += creep(seconds[:], f.Size) / 2
		v.back.pose = last.pose.Inverse()
		for c, e := range last.exposure {
			v.back.exposure[c].gain, v.back.exposure[c].offset = 1/e.gain, -e.offset/e.gain
		}
	}
	return v, nil
}

func checkTimes(run dataset.Run) error {
	if run.Times != nil && len(run.Times) != run.Len() {
		return fmt.Errorf("the run has %d frames, but %d times", run.Len(), len(run.Times))
	}
	for i := 1; i < len(run.Times); i++ {
		if !(run.Times[i] > run.Times[i-1]) {
			return fmt.Errorf("the run's times do not increase at frame %d", i)
		}
	}
	return nil
}

// lastFrames chooses those that show a run's vantage, and gives their seconds before its end.
func lastFrames(run dataset.Run) (indices []int, ages []float64) {
	age := func(i int) float64 {
		if run.Times == nil {
			return 0
		}
		return run.Times[run.Len()-1] - run.Times[i]
	}
	count := 0
	for count < run.Len() && age(run.Len()-1-count) < vantageSeconds {
		count++
	}
	for k := min(count, vantageFrames) - 1; k >= 0; k-- {
		i := run.Len() - 1 - k*count/min(count, vantageFrames)
		indices, ages = append(indices, i), append(ages, age(i))
	}
	return indices, ages
}

func meanView(views []view) (mean view) {
	for _, v := range views {
		mean.pose = register.Pose{M: mean.pose.M + v.pose.M, T: mean.pose.T + v.pose.T}
		for c, e := range v.exposure {
			mean.exposure[c].gain += e.gain
			mean.exposure[c].offset += e.offset
		}
	}
	count := complex(float64(len(views)), 0)
	mean.pose = register.Pose{M: mean.pose.M / count, T: mean.pose.T / count}
	for c := range mean.exposure {
		mean.exposure[c].gain /= float32(len(views))
		mean.exposure[c].offset /= float32(len(views))
	}
	return mean
}

// creep is the median shift of the view from one second to the next, so that a knock counts for nothing.
// It is 0 unless every second has views.
func creep(seconds [][]view, size image.Point) complex128 {
	if slices.ContainsFunc(seconds, func(views []view) bool { return views == nil }) {
		return 0
	}
	var right, down []float32
	for age, older := range seconds[1:] {
		shift := meanView(seconds[age]).pose.Shift(size) - meanView(older).pose.Shift(size)
		right, down = append(right, float32(real(shift))), append(down, float32(imag(shift)))
	}
	return complex128(complex(quantile.InPlace(right, 0.5), quantile.InPlace(down, 0.5)))
}

// Show is a steady frame, which must be of the framing's size, as seen from the vantage. It is valid until the next call.
func (v *Vantage) Show(steady *image.RGBA) *image.RGBA {
	s := v.steadier
	if v.scenery != nil {
		v.scenery.draw(s.converted, steady, s.framing)
		steady = s.converted
	}
	if v.back == sameView {
		return steady
	}
	s.warp(s.steady, steady, s.steady.Rect, v.back)
	return s.steady
}
