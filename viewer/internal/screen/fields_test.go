package screen

import (
	"image"
	"image/color"
	"iter"
	"math"
	"slices"
	"testing"

	"github.com/doppel/doppel/internal/plots/heat"
	"github.com/doppel/doppel/learned/dataset"
	"github.com/doppel/doppel/viewer/internal/canvas"
	"github.com/doppel/doppel/viewer/internal/play"
	"github.com/doppel/doppel/viewer/internal/scenetest"
)

func (h hand) colourAt(p canvas.Point) color.RGBA {
	return h.canvas.Image.RGBAAt(int(2*p.X), int(2*p.Y))
}

// The field is 0 but for a 1 at [2, 0, 0], and has no value at [1, 0, 0]. A column and a line of cells stand beside it.
func TestTheWheelMovesASliceAndVTurnsThePages(t *testing.T) {
	set := dataset.Set{
		Outputs: []dataset.Column{{Name: "lift"}},
		Fields:  []dataset.Field{{Name: "u", Shape: []int{3, 4, 5}, Offset: 1}, {Name: "wall", Shape: []int{20}, Offset: 61}},
	}
	cells := make([]float64, 80)
	cells[20], cells[40] = math.NaN(), 1
	set.Runs = []dataset.Run{{
		Times: []float64{0, 1}, Outputs: dataset.Table{Columns: 1, Values: []float64{3, 4}},
		Cells: dataset.CellsOf(dataset.Table{Columns: 80, Values: slices.Repeat(cells, 2)}),
	}}
	h := handOn(t, play.Scene{Truth: play.Recordings(set)})
	pane := h.shownMaps().panes[0]
	corner := canvas.Pt(pane.X+20, pane.Y+40)
	if c := h.colourAt(corner); c.R != c.G || c.G != c.B {
		t.Errorf("a masked cell is %v, and not grey", c)
	}
	h.do(pane.Centre(), Input{WheelY: 5})
	if got := h.colourAt(corner); got != heat.Sequential[len(heat.Sequential)-1] || h.shownMaps().slice.String() != "[2, :, :]" {
		t.Errorf("the hot cell of %v is %v", h.shownMaps().slice, got)
	}
	for page, maps := range []bool{false, false, true} {
		if h.do(canvas.Point{}, Input{Keys: []string{"V"}}); (h.shownMaps() != nil) != maps {
			t.Errorf("page %d shows heat maps: %v", page+1, !maps)
		}
	}
}

func TestASliderTurnsThePlumeOfTruthAndTwin(t *testing.T) {
	h := handOn(t, scenetest.Scene(t, "plume", nil, "plume"))
	// A slider's track is the last zone that it makes.
	tracks := slices.DeleteFunc(h.zonesWith(Click), func(z zone) bool { return z.H != 28 || z.W < 150 })
	crosswind := tracks[len(tracks)-1]
	for _, upwards := range []bool{true, false} {
		x := crosswind.X + 0.1*crosswind.W
		if upwards {
			x += 0.8 * crosswind.W
		}
		h.drag(crosswind.Centre(), canvas.Pt(x, 0))
		h.Update(Input{}, 1.5)
		h.Paint()
		for _, p := range h.shownMaps().panes[:2] {
			above, below := h.colourAt(p.Centre().Add(p.W/4, -p.H/3)), h.colourAt(p.Centre().Add(p.W/4, p.H/3))
			if (above.G > below.G) != upwards {
				t.Errorf("at a crosswind of %v, view %d is %v above and %v below", h.session.Run.Input(h.session.Cursor)[1], p.view, above, below)
			}
		}
	}
}

// blank is a video of two black frames.
type blank struct{}

func (blank) Len() int          { return 2 }
func (blank) Size() image.Point { return image.Pt(200, 100) }

func (b blank) Read(indices []int) iter.Seq2[*image.RGBA, error] {
	return func(yield func(*image.RGBA, error) bool) {
		for range indices {
			if !yield(image.NewRGBA(image.Rectangle{Max: b.Size()}), nil) {
				return
			}
		}
	}
}

func TestABoxOverAVideoIsChosenByEnter(t *testing.T) {
	h := handOn(t, play.Scene{Truth: play.Recordings(dataset.Set{Runs: []dataset.Run{{Times: []float64{0, 1}, Frames: blank{}}}})})
	var chosen []image.Rectangle
	h.ChooseRegion = func(box image.Rectangle) { chosen = append(chosen, box) }
	h.Paint()
	pane, enter := h.zonesWith(Mark)[0], Input{Keys: []string{"Enter"}}
	h.do(canvas.Point{}, enter)
	if h.drag(pane.Centre(), canvas.Pt(pane.X+pane.W/10, pane.Y-500)); chosen != nil {
		t.Errorf("%v was chosen with no key", chosen)
	}
	h.do(canvas.Point{}, enter)
	h.drag(pane.Centre())
	h.do(canvas.Point{}, enter)
	if want := []image.Rectangle{image.Rect(20, 0, 100, 50), {}}; !slices.Equal(chosen, want) {
		t.Errorf("the boxes are %v, want %v", chosen, want)
	}
}
